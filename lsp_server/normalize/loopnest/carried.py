"""Variables that live across iterations and are memory in disguise, and the reverse."""

from functools import partial

from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS
from lsp_server.normalize.flow.values import Node, atoms, walk
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.merges import choices
from lsp_server.normalize.loopnest.statements import (
    Assign,
    Break,
    Carried,
    If,
    Loop,
    Read,
    Statement,
    Store,
    accumulates,
    assignments,
    bodies,
    duplicate,
    each,
    loops_in,
    replace,
    rewrite,
)

_EXTREMES = ("fmin", "fmax", "min", "max")
_UNREPEATABLE = ("phi", "join", "result", "after", "changed")


def restore_loads(body: list[Statement], context: Context) -> bool:
    """A variable that carries `a[i]` into the next iteration is `a[i - 1]` there.

    Returns whether there were any.
    """
    table: dict[Node, Node] = {}
    values = context.values
    stores = [s for s in each(body) if isinstance(s, Store)]
    for loop in loops_in(body):
        stored = {
            s.value: s
            for s in each(loop.body, into_loops=False)
            if isinstance(s, Store) and s.address.loops & loop.bit and s.size <= 8
        }
        progress = True
        while progress:
            progress = False
            for carried in list(loop.carried):
                following = values.substitute(carried.next, dict(table), loop.bit)
                sources = [following]
                if store := stored.get(carried.next):
                    address = values.substitute(store.address, dict(table), loop.bit)
                    sources.insert(0, values.load(address, store.size))
                previous = _previous(sources, carried, loop, context, was_stored=store is not None)
                previous = previous or _continued(sources, carried, loop, body, context)
                previous = previous or _read_back(carried, loop, stores)
                if previous := previous or _element_at(carried, loop, body, context):
                    table[carried.variable] = previous
                    loop.carried.remove(carried)
                    progress = True
    if table:
        rewrite(body, lambda value: values.substitute(value, table))
    return bool(table)


def _previous(
    sources: list[Node], carried: Carried, loop: Loop, context: Context, *, was_stored: bool
) -> Node | None:
    values = context.values
    starts = [x for x in choices(carried.initial, {}) if x.op == "load"]
    for choice in sources:
        if not is_repeatable(choice, loop):
            continue
        first = values.substitute(choice, {loop.index: values.integer(-1)}, loop.bit)
        is_folded = context.optimised and not carried.initial.terms and is_number(first)
        if (
            is_folded
            or first is carried.initial
            or (first.op == "load" and any(x.args == first.args for x in starts))
            or (
                # The first element may come from an outer register, or from the store just before.
                choice.op == "load" and not was_stored and carried.initial.op == "phi"
            )
        ):
            earlier = values.subtract(loop.index, values.one)
            return values.substitute(choice, {loop.index: earlier}, loop.bit)
    return None


def _read_back(carried: Carried, loop: Loop, stores: list[Store]) -> Node | None:
    """One that is loaded anew from a fixed place may start with what was just put there."""
    home = carried.next.args[0] if carried.next.op == "load" else None
    if home is None or home.loops & loop.bit:
        return None
    starts = {s.value for s in stores if s.address is home}
    is_set = carried.initial in starts or (bool(starts) and not carried.initial.terms)
    return carried.next if is_set else None


def is_number(value: Node) -> bool:
    """A formula in constants, which the compiler has worked out."""
    parts = walk([value])
    return value.op in FLOAT_OPERATIONS and all(
        x.op in FLOAT_OPERATIONS or x.op in ("int", "real") for x in parts
    )


def _continued(
    sources: list[Node], carried: Carried, loop: Loop, body: list[Statement], context: Context
) -> Node | None:
    """An epilogue starts with the element before its own, from whichever copy ran last."""
    values, load = context.values, sources[0]
    if not (load.op == "load" and carried.initial.op in ("select", "join", "after")):
        return None
    step, start = values.split(load.args[0], loop.index)
    merges = [atom for atom in atoms(start) if atom.op in ("select", "join")]
    if len(merges) != 1 or start.loops & loop.bit:
        return None
    known, before = assignments(body), values.subtract(start, step)
    places = {values.substitute(before, {merges[0]: x}) for x in choices(merges[0], known)}
    starts = choices(carried.initial, known)
    left = {x.args[0] for x in starts if x.op == "after"}
    starts += [c.initial for x in loops_in(body) for c in x.carried if c.variable in left]
    if not any(x.op == "load" and x.args[0] in places for x in starts):
        return None
    return values.load(values.subtract(load.args[0], step), load.data)


def _element_at(held: Carried, loop: Loop, body: list[Statement], context: Context) -> Node | None:
    """One that is loaded anew at another's next value is `a[best]`, as in a pivot search."""
    values = context.values
    is_element = held.next.op == "load"
    parts = list(walk(held.next.args, lambda x: x.op in ("sum", "load"))) if is_element else []
    for place in (c for c in loop.carried if c.next in parts and c.next.op == "select"):
        now, first = (
            values.substitute(held.next, {place.next: x}) for x in (place.variable, place.initial)
        )
        if first in choices(held.initial, assignments(body)):
            return now
    return None


def forward_locals(body: list[Statement], context: Context) -> None:
    """A pointer that outer loops hand on unchanged hides, until now, which local a store sets."""
    values = context.values
    for loop in reversed(loops_in(body)):
        stored: dict[Node, set[Node]] = {}
        for store in each(loop.body, into_loops=False):
            if isinstance(store, Store) and store.address.terms == values.stack.terms:
                stored.setdefault(values.load(store.address, store.size), set()).add(store.value)
        table = {load: value for load, (value, *others) in stored.items() if not others}
        table = {load: value for load, value in table.items() if value.loops & loop.bit}
        if table and table.keys().isdisjoint(walk(table.values())):
            starts = [carried.initial for carried in loop.carried]
            rewrite([loop], partial(values.substitute, table=table))
            for carried, start in zip(loop.carried, starts, strict=True):
                carried.initial = start


def is_repeatable(value: Node, loop: Loop) -> bool:
    """Whether only the loop's index and memory decide it."""
    inside = walk([value], lambda node: bool(node.loops & loop.bit))
    return not any(node.op in _UNREPEATABLE and node.loops & loop.bit for node in inside)


def promote_stores(body: list[Statement], context: Context) -> None:
    """Writes `c[i] += x`, in a loop over k, as a scalar that is stored after the loop.

    That is what the optimiser does where it can prove it safe, and it cannot always.
    """
    values = context.values

    def change(loop: Statement) -> list[Statement] | None:
        if not isinstance(loop, Loop):
            return None
        groups: dict[Node, list[Store]] = {}
        for store in each(loop.body):
            if isinstance(store, Store) and not store.atomic and not store.promoted:
                groups.setdefault(store.address, []).append(store)
        inner = sum(nested.bit for nested in loops_in(loop.body))
        sunk: list[Statement] = []
        for address, stores in groups.items():
            if address.loops & (loop.bit | inner):
                continue
            if _is_counter(address, stores, loop, context):
                carried = None
            elif not (carried := _variable_for(loop, address, stores, context)):
                continue
            for store in stores:
                store.promoted = True
            if carried:
                carried.home = address
                final = loop.final(carried.variable, values)
                sunk.append(Store(stores[-1].site, address, final, stores[-1].size))
        return [loop, *sunk]

    replace(body, change)
    forward_stores(body, context)


def promote_sums(body: list[Statement], context: Context) -> bool:
    """Does the same where several statements add to one element. Returns whether it did."""
    values, promoted = context.values, []

    def change(loop: Statement) -> list[Statement] | None:
        if not isinstance(loop, Loop):
            return None
        varying = sum(nested.bit for nested in loops_in([loop]))
        groups: dict[Node, list[Store]] = {}
        for store in each(loop.body):
            if isinstance(store, Store) and not (store.promoted or store.address.loops & varying):
                groups.setdefault(store.address, []).append(store)
        sunk: list[Statement] = []
        for address, stores in groups.items():
            old = values.load(address, stores[0].size)
            if any(c.home is address for c in loop.carried) or any(s.atomic for s in stores):
                continue
            # A subscript may be a global that the loop steps.
            moves = any(x.op == "load" and x.args[0] in groups for x in walk([address]))
            counts = _only_counts(address, stores, loop, context)
            if moves or counts or not _is_reread(address, loop, context):
                continue
            variable = values.node("phi", (), (loop.index, address), loop.mask | address.loops)
            trial = duplicate(loop.body)
            rewrite(trial, partial(values.substitute, table={values.load(address, 8): old}))
            following = _follow(trial, address, old, variable, context)
            sources = {c.variable: [c.initial, c.next] for x in loops_in(trial) for c in x.carried}
            if accumulates(variable, following, sources.get):
                loop.body = trial
                loop.carried.append(Carried(variable, old, following, home=address))
                _stand_in(loop, old, variable, context)
                final = loop.final(variable, values)
                sunk.append(Store(stores[-1].site, address, final, stores[-1].size))
        promoted.extend(sunk)
        return [loop, *sunk]

    replace(body, change)
    return bool(promoted)


def _follow(body: list[Statement], home: Node, old: Node, value: Node, context: Context) -> Node:
    """What `home` holds after these statements, whose stores to it are marked as promoted."""
    values, last = context.values, None
    for statement in body:
        if isinstance(statement, Store) and statement.address is home and not statement.promoted:
            # Within a block, a store's value was handed on to the next load.
            table = {old: value} | ({last: value} if last else {})
            value, statement.promoted = values.substitute(statement.value, table), True
            last = statement.value
        elif isinstance(statement, If):
            arms = [_follow(arm, home, old, value, context) for arm in bodies(statement)]
            condition = values.substitute(statement.condition, {old: value})
            values.address = statement.site.address
            value = values.select(condition, *arms)
        elif isinstance(statement, Loop):
            for carried in statement.carried:
                carried.initial = values.substitute(carried.initial, {old: value})
    return value


def forward_stores(body: list[Statement], context: Context) -> None:
    for statements in [body, *(inner for statement in each(body) for inner in bodies(statement))]:
        for number, loop in enumerate(statements):
            for carried in loop.carried if isinstance(loop, Loop) else ():
                if carried.home:
                    _forward(statements[:number], carried, statements[number + 1 :], context)


def _forward(
    before: list[Statement], carried: Carried, after: list[Statement], context: Context
) -> None:
    """Keeps a promoted value in its variable, from the store before the loop to the last one."""
    for statement in filter(_does_work, reversed(before)):
        if isinstance(statement, Store) and statement.address is carried.home:
            carried.initial, statement.promoted = statement.value, True
        if not isinstance(statement, Store | Read) or (
            statement.address is carried.home and isinstance(statement, Store)
        ):
            break
    sunk = None
    for statement in filter(_does_work, after):
        if not isinstance(statement, Store | Read):
            break
        if isinstance(statement, Store):
            if sunk:
                table = {context.values.load(sunk.address, sunk.size): sunk.value}
                statement.value = context.values.substitute(statement.value, table)
            if statement.address is carried.home:
                if sunk:
                    sunk.promoted = True
                sunk = statement


def _does_work(statement: Statement) -> bool:
    return not all(isinstance(s, If | Break | Assign) for s in each([statement]))


def _is_cell(variable: Node, address: Node) -> bool:
    return bool(variable.data[1] == (address.terms, address.constant))


def _only_counts(address: Node, stores: list[Store], loop: Loop, context: Context) -> bool:
    """A counter in memory has been given as its first value plus the index."""
    first = context.values.load(address, stores[0].size)
    return all({*atoms(s.value)} == {first, loop.index} for s in stores)


def _is_counter(address: Node, stores: list[Store], loop: Loop, context: Context) -> bool:
    """The optimiser may count in a register, and only keep memory up to date."""
    values = context.values
    reads = (s for s in each(loop.body) if isinstance(s, Read))
    if _only_counts(address, stores, loop, context) and not any(_holds(s, address) for s in reads):
        return True
    for variable, start, step in loop.counters:
        if _is_cell(variable, address):
            return True
        if start.op == "load" and start.args[0] is address:
            count = values.add(start, values.multiply(step, loop.index))
            if all(store.value.terms == count.terms for store in stores):
                return True
    return False


def _variable_for(
    loop: Loop, address: Node, stores: list[Store], context: Context
) -> Carried | None:
    values = context.values
    old = values.load(address, stores[0].size)
    if old.op == "load" and old.data == 8 and context.optimised:  # two fields may share the store
        parts = walk([stores[0].value], lambda node: node.op != "load")
        old = next((x for x in parts if x.op == "load" and x.args[0] is address), old)
    for carried in loop.carried:
        if _is_cell(carried.variable, address):
            return carried
        is_its_start = carried.initial.args == (address,) or carried.initial.op == "phi"
        is_extreme = carried.next.op in _EXTREMES and is_its_start and context.optimised
        is_extreme = is_extreme and any(store.value in carried.next.args for store in stores)
        last = stores[-1].value
        if is_extreme or carried.next is last or _is_one_branch(last, carried):
            if _is_reread(address, loop, context):
                _stand_in(loop, old, carried.variable, context)
            return carried
    conditions = _conditions(loop.body, stores[0])
    if stores[1:] or conditions is None or not _is_reread(address, loop, context):
        return None
    following, values.address = stores[0].value, stores[0].site.address
    if stores[0].conditional and not conditions:  # several tests lead to it
        conditions = [(values.node("result", (), stores[0].site, loop.mask), True)]
    for condition, taken in reversed(conditions):
        following = values.select(condition, *((following, old) if taken else (old, following)))
    used = set(walk([stores[0].value, *(condition for condition, _ in conditions)]))
    # An inner loop may hold it in a register, from its start to its end.
    used |= {c.initial for x in loops_in(loop.body) for c in x.carried if c.variable in used}
    if old not in used:
        return None
    variable = values.node("phi", (), (loop.index, address), loop.mask | address.loops)
    loop.carried.append(carried := Carried(variable, old, following))
    _stand_in(loop, old, variable, context)
    return carried


def _is_reread(address: Node, loop: Loop, context: Context) -> bool:
    """`*p = first + i`, with `first` read from `*p` before the loop, adds nothing up."""
    reads = (s for s in each(loop.body) if isinstance(s, Read))
    nested = loops_in([loop])
    sunk = any(c.home is address for inner in nested for c in inner.carried)
    starts = [c.initial for inner in nested[1:] for c in inner.carried]
    sunk |= any(start.op == "load" and start.args[0] is address for start in starts)
    return (
        sunk
        or any(inner.factor > 1 or inner.merged for inner in nested)
        or any(_holds(read, address) for read in reads)
        or address.terms == context.values.stack.terms
    )


def _holds(read: Read, address: Node) -> bool:
    gap = address.constant - read.address.constant
    return read.address.terms == address.terms and 0 <= gap < read.size


def _is_one_branch(value: Node, carried: Carried) -> bool:
    """Of a sum that only some iterations add to."""
    arms = set(walk([carried.next], lambda node: node.op == "select"))
    return {carried.variable, value} <= arms and accumulates(carried.variable, value)


def _stand_in(loop: Loop, load: Node, variable: Node, context: Context) -> None:
    table = {load: variable}
    rewrite(loop.body, lambda value: context.values.substitute(value, table))
    for carried in loop.carried:
        carried.next = context.values.substitute(carried.next, table)


def _conditions(body: list[Statement], store: Store) -> list[tuple[Node, bool]] | None:
    """The tests above a store, or None if it is not directly in this body."""
    for statement in body:
        if statement is store:
            return []
        if isinstance(statement, If):
            for arm, taken in ((statement.then, True), (statement.otherwise, False)):
                if (inner := _conditions(arm, store)) is not None:
                    return [(statement.condition, taken), *inner]
    return None
