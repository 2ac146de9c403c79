"""Learns from a loop's copies which fields of a record it touches."""

from lsp_server.normalize.flow.values import Values, walk
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.extents import lines_of
from lsp_server.normalize.loopnest.statements import Loop, Read, Statement, Store, each, operands

_LOST_LINES = 2  # its last statements may be in lanes that are not followed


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
    lines = lines_of(loop, context)
    reads = [
        s
        for s in each(level, into_loops=False)
        if isinstance(s, Read) and (at := context.position(s.site))
        if lines.start - 1 <= at.line < max(lines.start, lines.stop) + _LOST_LINES
    ]
    wide = {read.site for read in reads if read.size > 8}
    scalars = [read for read in reads if read.site not in wide]
    # It may take two fields at once.
    places = {read.address.terms for read in scalars} if loop.lanes > 2 else set()
    pairs = [read for read in reads if read.size == 16 and read.address.terms in places]
    if not scalars:
        return
    own = [loop, *each(loop.body, into_loops=False)]
    for load in walk(value for statement in own for value in operands(statement)):
        if load.op != "load" or not load.loops & loop.bit:
            continue
        (address,) = load.args
        stride, base = context.values.split(address, loop.index)[0], context.base(address)
        alike = [read for read in scalars if context.base(read.address) == base]
        field = min((read.size for read in alike), default=0)
        if stride.terms or not alike or (size := abs(stride.constant)) <= field:
            continue
        fields = {
            (read.address.constant + offset) % size
            for read in (*alike, *pairs)
            if read.address.terms == alike[0].address.terms
            for offset in range(0, read.size, field)
        }
        if len(fields) * field == size:
            loop.body.insert(0, Read(alike[0].site, address, size))
