"""Learns from a loop's copies which fields of a record it touches."""

from itertools import dropwhile, takewhile

from lsp_server.normalize.flow.values import Values, atoms, walk
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.extents import lines_of
from lsp_server.normalize.loopnest.records import is_filled
from lsp_server.normalize.loopnest.short_vectors import ends_vectors
from lsp_server.normalize.loopnest.statements import (
    Loop,
    Read,
    Statement,
    Store,
    each,
    loops_in,
    operands,
)


def is_new_field(store: Statement, copy: Loop, twin: Loop, values: Values) -> bool:
    """An unrolled statement sets several fields, and an unswitched copy may lack some."""
    if not isinstance(store, Store) or twin.factor > 1 or max(twin.lanes, copy.lanes) > 2:
        return False
    stride, start = values.split(store.address, copy.index)
    others = [s.address for s in each(twin.body, into_loops=False) if isinstance(s, Store)]
    gaps = [
        other.constant - start.constant
        for step, other in (values.split(address, twin.index) for address in others)
        if step is stride and other.terms == start.terms
    ]
    is_record = not stride.terms and abs(stride.constant) > store.size
    return is_record and bool(gaps) and all(gap % stride.constant for gap in gaps)


def restore_fields(loop: Loop, level: list[Statement], context: Context) -> None:
    """Vector code loads whole records, whichever fields it needs. Its scalar tail does not."""
    lines, tail = lines_of(loop, context), _tail(loop, level)
    others = (x for x in loops_in(level, into_loops=False) if x is not loop)
    taken = {at.line for x in others if (at := context.position(x.site))}
    reads = [
        s
        for s in each(level, into_loops=False)
        if isinstance(s, Read) and (at := context.position(s.site))
        if lines.start - 1 <= at.line < max(lines.start, lines.stop)
        or (s in tail and at.line not in taken)
    ]
    wide = {read.site for read in reads if read.size > 8}
    scalars = [read for read in reads if read.site not in wide]
    # It may take two fields at once.
    rows = {read.address.terms for read in scalars} if loop.lanes > 2 else set()
    pairs = [read for read in reads if read.size == 16 and read.address.terms in rows]
    if not scalars:
        return
    own = [loop, *each(loop.body, into_loops=False)]
    loads = walk(value for statement in own for value in operands(statement))
    addresses = [x.args[0] for x in loads if x.op == "load" and x.loops & loop.bit]
    steps = {x: (context.values.split(x, loop.index)[0], context.base(x)) for x in addresses}
    for address, (stride, base) in steps.items():
        # The tail's neighbouring elements may be those of a shorter step through the array.
        if any(x == base and 0 < abs(y.constant) < abs(stride.constant) for y, x in steps.values()):
            continue
        alike = [read for read in scalars if context.base(read.address) == base]
        size = 0 if stride.terms else abs(stride.constant)
        starts = {read.address.terms for read in alike if read.size < size}
        if any(_fill([x for x in (*alike, *pairs) if x.address.terms == s], size) for s in starts):
            # From a later field on, it would reach into the next iteration's record.
            places = [address, *(s.address for s in own if isinstance(s, Store))]
            first = min((x for x in places if x.terms == address.terms), key=lambda x: x.constant)
            loop.body.insert(0, Read(alike[0].site, first, size))
        elif size == 8 == loop.lane_bytes and {read.size for read in alike} == {4}:
            loop.body.insert(0, Read(alike[0].site, address, 4))  # a lane is taken for 8 bytes


def _fill(reads: list[Read], size: int) -> bool:
    """Whether they take every byte of a record, but its padding."""
    first = min(read.address.constant for read in reads)
    return is_filled(size, {((x.address.constant - first) % size, x.size) for x in reads})


def _tail(loop: Loop, level: list[Statement]) -> set[Read]:
    """The reads that start where its vectors ended. The loop itself may have lost their lines."""
    rest = list(dropwhile(lambda s: s is not loop, each(level, into_loops=False)))[1:]
    reads = (s for s in takewhile(lambda s: not isinstance(s, Loop), rest) if isinstance(s, Read))
    return {read for read in reads if any(map(ends_vectors, atoms(read.address)))}
