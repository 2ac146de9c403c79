"""Notes the loops whose machine code reads what another of their iterations writes.

Rolling a loop up and merging its copies keep one lane and one copy, and may keep the wrong one.
What was noted before that stops such a loop from being called parallel.
"""

from collections.abc import Iterator

from lsp_server.normalize.flow.values import Node, Terms, walk
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.statements import Loop, Read, Statement, Store, each, loops_in

_MAX_GAP = 512
"""In bytes. Further off lies another row, which a loop of unknown length may not reach."""


def note_recurrences(body: list[Statement], context: Context) -> None:
    for loop in loops_in(body):
        own = each(loop.body, into_loops=False)
        stores = [s for s in own if isinstance(s, Store) and loop.index in s.address.args]
        if stores:
            inputs = list(_varying([*loop.hidden, *(store.value for store in stores)], loop))
            reads = [s for s in own if isinstance(s, Read)]
            # Only the first byte is surely needed. A load that the optimiser carried in a
            # register has no read on record.
            firsts = [(read.address, 1) for read in reads]
            firsts += [(node.args[0], 1) for node in inputs if node.op == "load"]
            wholes = [(read.address, read.size) for read in reads if _has_hidden_lanes(read, loop)]
            loop.recurs |= _reads_back(stores, firsts, loop, context) or _hands_on(inputs, loop)
            loop.may_recur |= _reads_back(stores, wholes, loop, context)


def _has_hidden_lanes(read: Read, loop: Loop) -> bool:
    """Two elements of eight bytes are both followed."""
    return read.size > (16 if loop.lane_bytes == 8 else 4)


def _varying(values: list[Node], loop: Loop) -> Iterator[Node]:
    return (x for x in walk(values, lambda x: bool(x.loops & loop.bit)) if x.loops & loop.bit)


def _hands_on(inputs: list[Node], loop: Loop) -> bool:
    """Whether it stores data that an earlier iteration loaded."""
    nexts = [carried.next for carried in loop.carried if carried.variable in inputs]
    return any(node.op == "load" for node in _varying(nexts, loop))


def _reads_back(
    stores: list[Store], reads: list[tuple[Node, int]], loop: Loop, context: Context
) -> bool:
    alike: dict[Terms, set[tuple[Node, int]]] = {}
    for address, size in reads:
        alike.setdefault(address.terms, set()).add((address, size))
    return any(
        _covers(store, address, size, loop, context)
        for store in stores
        for address, size in alike.get(store.address.terms, ())
        if address is not store.address or size > store.size
    )


def _covers(store: Store, address: Node, size: int, loop: Loop, context: Context) -> bool:
    """Whether it sets, in another iteration, one of `size` bytes from an address."""
    gap = address.constant - store.address.constant
    if abs(gap) > _MAX_GAP:
        return False
    step, rest = context.values.split(store.address, loop.index)
    length = abs(step.constant)
    if step.terms or rest.loops & loop.bit or length < store.size:
        return False
    apart = range((gap - store.size) // length + 1, (gap + size - 1) // length + 1)
    trips = loop.trips.constant if loop.trips and not loop.trips.terms else _MAX_GAP
    is_same_array = context.base(address) == context.base(store.address)
    return is_same_array and any(0 < abs(iterations) < trips for iterations in apart)
