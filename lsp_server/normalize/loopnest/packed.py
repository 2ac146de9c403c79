"""Tells the loops that only pack the statements of one iteration into vectors."""

from itertools import pairwise

from lsp_server.normalize.flow.algebra import Algebra
from lsp_server.normalize.flow.blocks import Cycle
from lsp_server.normalize.flow.values import Node, Terms, without_constant
from lsp_server.normalize.lift.architectures import POINTER_BYTES
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.merges import choices
from lsp_server.normalize.loopnest.statements import Loop, Read, Site, Statement, Store, each

_VECTOR_BYTES = 16


def stride_of(address: Node, loop: Loop, values: Algebra) -> int:
    stride = values.split(address, loop.index)[0]
    return 0 if stride.terms else stride.constant


def is_divided(loop: Loop) -> bool:
    return loop.trips is not None and loop.trips.op == "shr" and not loop.trips.args[1].terms


def factor_by_tail(read: Store | Read, loop: Loop, body: list[Statement], context: Context) -> int:
    """A sum of one field reads whole records. The iterations that are left over read the field."""
    array, line = context.base(read.address), context.line(read.site)
    tails: dict[object, set[int]] = {}
    reads = [s for s in each(body) if isinstance(s, Read) and not s.address.loops & loop.bit]
    narrower = {s.site for s in reads if s.size >= _VECTOR_BYTES}
    for other in (s for s in reads if s.site not in narrower):
        address = other.address
        starts = choices(without_constant(address), {}) if context.line(other.site) == line else ()
        is_rest = any(part.op == "and" for start in starts for part in start.args)
        if is_rest and array in map(context.base, starts):
            key = context.origin(other.site), address.terms
            tails.setdefault(key, set()).add(address.constant)
    gaps = {b - a for offsets in tails.values() for a, b in pairwise(sorted(offsets))}
    stride = abs(stride_of(read.address, loop, context.values))
    return stride // min(gaps) if len(gaps) == 1 and stride % min(gaps) == 0 else 0


def has_rows(own: list[Statement], loop: Loop, factor: int, least: int, values: Algebra) -> bool:
    """Whether a vector moves by an unknown step that cannot be that of so many iterations."""
    wide = (s for s in own if isinstance(s, Store | Read) and s.size >= least)
    steps = (values.split(access.address, loop.index)[0] for access in wide)
    return any(x.terms and not values.divide(x, values.integer(factor)) for x in steps)


def reads_once(own: list[Statement], loop: Loop, values: Algebra) -> bool:
    """Whether it takes a single element from an array, as no loop of several iterations can."""
    streams: dict[Terms, set[tuple[Site, int]]] = {}
    for read in (s for s in own if isinstance(s, Read) and stride_of(s.address, loop, values)):
        streams.setdefault(read.address.terms, set()).add((read.site, read.size))
    if loop.lanes <= 2 and any(_is_picked(s, loop) for s in own if isinstance(s, Read)):
        return True
    # A minimum of two integers may be taken in a vector register.
    few = max(loop.lanes // 2, 1) if not is_divided(loop) else 1
    return any(
        len(reads) <= few and {size for _, size in reads} == {loop.lane_bytes}
        for reads in streams.values()
    )


def _is_picked(read: Read, loop: Loop) -> bool:
    """Whether it takes one record, by a subscript that is looked up or that wraps round."""
    parts = (x for x in read.address.args if x.loops & loop.bit)
    return read.size >= 16 and not is_divided(loop) and any(x.op in ("load", "mod") for x in parts)


def copies_records(own: list[Statement], loop: Loop, values: Algebra) -> bool:
    """Whether it moves a vector whole between arrays of which it skips more in one."""
    reads = {s.address for s in own if isinstance(s, Read) and s.size == 16}
    for store in (s for s in own if isinstance(s, Store) and s.size == 16):
        lanes = store.value.args if store.value.op == "pair" else ()
        places = [lane.args[0] for lane in lanes if lane.op == "load"]
        if places[1:] and places[0] in reads and values.subtract(*places).constant == -8:
            steps = {abs(stride_of(x, loop, values)) for x in (places[0], store.address)}
            if len(steps - {0}) == 2 and not loop.lanes:
                return True
    return False


def lacks_lanes(
    own: list[Statement], tiles: list[Store | Read], loop: Loop, values: Algebra
) -> bool:
    """Whether it takes fewer elements from an array with gaps than a vector has lanes."""
    streams: dict[Terms, dict[int, int]] = {}
    for access in (s for s in own if isinstance(s, Store | Read) and s not in tiles):
        if stride_of(access.address, loop, values):
            sizes = streams.setdefault(access.address.terms, {})
            sizes[access.address.constant] = max(access.size // (loop.lane_bytes or 8), 1)
    return not is_divided(loop) and any(sum(x.values()) < loop.lanes for x in streams.values())


def branches_on_floats(loop: Loop) -> bool:
    """A vector loop has masks for its tests."""
    blocks = loop.index.data.blocks if isinstance(loop.index.data, Cycle) else []
    tests = (
        i for b in blocks if b.successors[1:] for _, i in b.code if "comis" in i.mnemonic.lower()
    )
    return any(tests)


def follows_few_pointers(loop: Loop, factor: int, context: Context) -> bool:
    """Whether it takes fewer pointers from a table than it would have iterations."""
    accesses = (s for s in each(loop.body) if isinstance(s, Store | Read))
    roots = {context.base(access.address).root for access in accesses}
    steps = (stride_of(x.args[0], loop, context.values) for x in roots if x.op == "load")
    return any(0 < abs(step) < POINTER_BYTES * factor for step in steps)
