"""Notes the loops whose machine code reads what another of their iterations writes.

Rolling a loop up and merging its copies keep one lane and one copy, and may keep the wrong one.
What was noted before that stops such a loop from being called parallel.
"""

from collections.abc import Iterator

from lsp_server.normalize.flow.values import Node, Terms, atoms, by_age, walk
from lsp_server.normalize.loopnest.context import Base, Context
from lsp_server.normalize.loopnest.extents import lines_of
from lsp_server.normalize.loopnest.merges import choices
from lsp_server.normalize.loopnest.prune import leaves
from lsp_server.normalize.loopnest.statements import (
    If,
    Loop,
    Read,
    Statement,
    Store,
    each,
    loops_in,
)

_MAX_LINES_PAST = 12
_MAX_GAP = 512
"""In bytes. Further off lies another row, which a loop of unknown length may not reach."""


def note_recurrences(body: list[Statement], context: Context) -> None:
    for loop in loops_in(body):
        own = each(loop.body, into_loops=False)
        stores = [s for s in own if isinstance(s, Store) and loop.index in s.address.args]
        if stores:
            inputs = list(_varying([*loop.hidden, *(store.value for store in stores)], loop))
            tests = _varying([s.condition for s in own if isinstance(s, If)], loop)
            reads = [s for s in own if isinstance(s, Read)]
            # Only the first byte is surely needed. A load that the optimiser carried in a
            # register has no read on record.
            firsts = [(read.address, 1) for read in reads]
            firsts += [(node.args[0], 1) for node in inputs if node.op == "load"]
            wholes = [(read.address, read.size) for read in reads if _has_hidden_lanes(read, loop)]
            loop.recurs |= _reads_back(stores, firsts, loop, context) or _hands_on(inputs, loop)
            loop.recurs |= _hands_on([x for x in tests if _is_replaced(x, loop)], loop)
            loop.may_recur |= _reads_back(stores, wholes, loop, context)


def crossings(loop: Loop, context: Context) -> set[Base]:
    """The arrays that it writes, and also reads at places that are not plainly its own."""
    stores = [s for s in each(loop.body) if isinstance(s, Store) and loop.index in s.address.args]
    if not stores or loop.library:
        return set()
    written = {context.base(store.address): store for store in stores}
    own = {store.address for store in stores}
    places = {s.address for s in each(loop.body) if isinstance(s, Read)}
    places.update(x.args[0] for x in _varying([s.value for s in stores], loop) if x.op == "load")
    return {
        base
        for address in places - own
        if (store := written.get(base := context.base(address)))
        if _may_reach(store, address, loop, context) or _may_cross(store, address, loop, context)
    }


def _may_reach(store: Store, address: Node, loop: Loop, context: Context) -> bool:
    """Whether it is a fixed place, and not one that the stores move away from, as a pivot is."""
    step, first = context.values.split(store.address, loop.index)
    gap = context.values.subtract(address, first)
    is_behind = not (gap.terms or step.terms) and gap.constant * step.constant < 0
    return not (address.loops & loop.bit or is_behind)


def note_split_off(body: list[Statement], context: Context) -> None:
    """Each part of a loop may be parallel only since a statement left it for memset or memcpy."""
    for level in [body, *(loop.body for loop in loops_in(body))]:
        loops = loops_in(level, into_loops=False)
        for part in (x for x in loops if x.library):
            for nest in (x for x in loops if _was_part_of(part, x, loops, context)):
                if _depend(part, nest, context):
                    part.is_split = nest.is_split = True


def _was_part_of(part: Loop, nest: Loop, order: list[Loop], context: Context) -> bool:
    """If it was the last statement, its line lies past those that the loop has left."""
    here, there = context.line(part.site), context.line(nest.site)
    if nest.library or not (nest.counted and here and there and here[0] == there[0]):
        return False
    stop = lines_of(nest, context).stop
    past = here[1] - stop
    # A loop on one line, such as an array assignment, has no statement on another.
    if not there[1] < min(here[1], stop - 1) or past > _MAX_LINES_PAST:
        return False
    is_next = past == 0 or order.index(part) < order.index(nest)
    return past < 0 or (is_next and _length(nest, part) is part.trips)


def _length(nest: Loop, part: Loop) -> Node | None:
    """That of a vector loop is rounded down."""
    lengths = [leaves([x.trips] if x.trips else []) for x in (nest, part)]
    return part.trips if nest.factor > 1 and lengths[0] == lengths[1] else nest.trips


def _depend(part: Loop, nest: Loop, context: Context) -> bool:
    values, moves = context.values, [s for s in part.body if isinstance(s, Store)]
    if not (moves and part.trips and (trips := _length(nest, part))):
        return False
    step = values.divide(values.scale(part.trips, moves[0].size), trips)
    stores = [s for s in each(nest.body) if isinstance(s, Store)]
    places = {s.address for s in each(nest.body) if isinstance(s, Read | Store)}
    places.update(x.args[0] for x in _varying([s.value for s in stores], nest) if x.op == "load")
    if step is None or not places:
        return False
    # The call starts at the lowest address, whichever way the loop goes.
    steps = {values.split(place, nest.index)[0] for place in by_age(places)}
    is_down = step not in steps and values.scale(step, -1) in steps
    row = values.subtract(values.add(trips, values.one, -1), nest.index)
    table = {part.index: values.zero}
    offset = values.multiply(step, row if is_down else nest.index)
    target = values.add(values.substitute(moves[0].address, table), offset)
    size = moves[0].size if step.terms else step.constant
    pairs = [(Store(part.site, target, values.zero, size), place) for place in by_age(places)]
    for source in moves[0].value.args if moves[0].value.op == "load" else ():
        pairs += [(s, values.add(values.substitute(source, table), offset)) for s in stores]
    return any(
        context.base(store.address) == context.base(place)
        and _may_cross(store, place, nest, context)
        for store, place in pairs
    )


def _may_cross(store: Store, address: Node, loop: Loop, context: Context) -> bool:
    """Places an unknown distance apart, and those that do not move, are left to the compiler."""
    values = context.values
    gap, step = values.subtract(address, store.address), values.split(store.address, loop.index)[0]
    if not address.loops & loop.bit:
        return False
    if gap.loops & loop.bit:
        return any(x is loop.index or x.op == "load" for x in atoms(gap) if x.loops & loop.bit)
    if step.terms:
        own = values.polynomial(step.terms, 0)
        rows = values.divide(values.polynomial(gap.terms, 0), own)
        return rows is not None and not rows.terms and rows is not values.zero
    # The lanes of records are not all followed.
    is_exact = not (loop.factor > 1 and loop.lane_bytes) or abs(step.constant) == store.size
    return is_exact and not gap.terms and _covers(store, address, 1, loop, context)


def _has_hidden_lanes(read: Read, loop: Loop) -> bool:
    """Two elements of eight bytes are both followed."""
    return read.size > (16 if loop.lane_bytes == 8 else 4)


def _varying(values: list[Node], loop: Loop) -> Iterator[Node]:
    return (x for x in walk(values, lambda x: bool(x.loops & loop.bit)) if x.loops & loop.bit)


def _is_replaced(variable: Node, loop: Loop) -> bool:
    """Whether it is a variable that every iteration sets to an element."""
    ends = [x for c in loop.carried if c.variable is variable for x in choices(c.next, {})]
    return bool(ends) and all(end.op == "load" for end in ends)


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
