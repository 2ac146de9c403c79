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
            # A load that the optimiser carried in a register has no read on record.
            reads = [s.address for s in own if isinstance(s, Read)]
            reads += [node.args[0] for node in inputs if node.op == "load"]
            loop.recurs |= _reads_back(stores, reads, loop, context) or _hands_on(inputs, loop)


def _varying(values: list[Node], loop: Loop) -> Iterator[Node]:
    return (x for x in walk(values, lambda x: bool(x.loops & loop.bit)) if x.loops & loop.bit)


def _hands_on(inputs: list[Node], loop: Loop) -> bool:
    """Whether it stores data that an earlier iteration loaded."""
    nexts = [carried.next for carried in loop.carried if carried.variable in inputs]
    return any(node.op == "load" for node in _varying(nexts, loop))


def _reads_back(stores: list[Store], reads: list[Node], loop: Loop, context: Context) -> bool:
    alike: dict[Terms, set[Node]] = {}
    for address in reads:
        alike.setdefault(address.terms, set()).add(address)
    return any(
        _covers(store, address, loop, context)
        for store in stores
        for address in alike.get(store.address.terms, ())
        if address is not store.address
    )


def _covers(store: Store, address: Node, loop: Loop, context: Context) -> bool:
    """Whether it sets, in another iteration, a read's first byte. The rest may be unneeded."""
    gap = address.constant - store.address.constant
    if abs(gap) > _MAX_GAP:
        return False
    step, rest = context.values.split(store.address, loop.index)
    if step.terms or rest.loops & loop.bit or abs(step.constant) < store.size:
        return False
    apart, within = divmod(gap, abs(step.constant))
    trips = loop.trips.constant if loop.trips and not loop.trips.terms else _MAX_GAP
    is_same_array = context.base(address) == context.base(store.address)
    return 0 < abs(apart) < trips and within < store.size and is_same_array
