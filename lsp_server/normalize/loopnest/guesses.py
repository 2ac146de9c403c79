"""Simplifications that are nearly always true, and that only some builds make.

Only the C and the model's facts rest on them. Verdicts and costs do not.
"""

from lsp_server.normalize.flow.algebra import widened
from lsp_server.normalize.flow.values import Node, atoms, by_age, walk
from lsp_server.normalize.library import FIRST_STRIDE
from lsp_server.normalize.loopnest.carried import is_repeatable
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.merges import choices
from lsp_server.normalize.loopnest.statements import (
    Assign,
    Call,
    Carried,
    If,
    Loop,
    Read,
    Statement,
    Store,
    assignments,
    each,
    loops_in,
    operands,
    replace,
    rewrite,
)

_SHORT = 0xFFFF


def assume_steady(body: list[Statement], context: Context) -> bool:
    """Takes out the variables that only hide how an address moves. Returns whether it did."""
    table = dict(context.steady)
    if context.values.fortran:
        table |= dict.fromkeys(_first_strides(body, context), context.values.one)
    lengths = {loop: loop.trips for loop in loops_in(body) if loop.trips and loop.trips.terms}
    replace_variables(body, table, context)
    for loop, trips in lengths.items():  # a container that has been filled is not empty
        loop.trips = loop.trips if loop.trips and loop.trips.terms else trips
    carried = [c for loop in loops_in(body) for c in loop.carried]
    merges = assignments(body) if any(c.next.op == "join" for c in carried) else {}
    reloaded = {c.variable: c.initial for c in carried if _is_reloaded(c, merges)}
    replace_variables(body, reloaded, context)
    kept = _drop_keepers(body, context) if context.optimised else False
    moved = {k: v for loop in loops_in(body) for k, v in _reallocated(loop, context).items()}
    replace_variables(body, moved, context)
    return bool(table or reloaded or kept or moved)


def _reallocated(loop: Loop, context: Context) -> dict[Node, Node]:
    """An array that grows gets other memory now and then, and is still the same array."""
    pointers = [c for c in loop.carried if c.next.op in ("select", "join")]
    if not pointers:
        return {}
    own, merges, table = each(loop.body), assignments(loop.body), dict[Node, Node]()
    addresses = [s.address for s in own if isinstance(s, Store | Read) and s.address.terms[1:]]
    roots = {context.base(address).root for address in addresses}
    allocations = [s for s in own if isinstance(s, Call) and _allocates(s)]
    fresh = {result for call in allocations for result in call.results}
    shown = {result for s in own if isinstance(s, Call) for result in s.results}
    for carried in (c for c in pointers if c.variable in roots or c.next in roots):
        arms = choices(carried.next, merges)
        others = [arm for arm in arms if arm is not carried.variable]
        is_new = all(x in fresh or (x.op in ("result", "join") and x not in shown) for x in others)
        if others and is_new and carried.variable in arms:
            table |= dict.fromkeys((carried.variable, carried.next), carried.initial)
    return table


def _allocates(call: Call) -> bool:
    return call.known is not None and call.known.effect == "memory"


def assume_indexed(body: list[Statement], context: Context) -> bool:
    """Replaces the variables that only the index decides. Returns whether there were any."""
    table = {k: v for loop in loops_in(body) for k, v in _by_index(loop, context).items()}
    replace_variables(body, table, context)
    return bool(table)


def assume_wide(body: list[Statement], context: Context) -> bool:
    """Takes it that arithmetic on 16 bits does not overflow. Returns whether there was any."""
    roots = [value for statement in each(body) for value in operands(statement)]
    masked = [x for x in walk(roots) if x.op == "and" and x.args[1].constant == _SHORT and x.loops]
    table: dict[Node, Node] = {}
    for node in by_age(masked):
        table[node] = context.values.substitute(node.args[0], table)
    if table:
        rewrite(body, lambda value: context.values.substitute(value, table))
    return bool(table)


def _drop_keepers(body: list[Statement], context: Context) -> bool:
    """An inner loop may only hand an outer one's counter back. Returns whether one did."""
    values, table = context.values, dict[Node, Node]()
    for loop in reversed(loops_in(body)):
        for carried in loop.carried:
            following = values.substitute(carried.next, dict(table))
            if following.op in ("phi", "index") and not following.loops & loop.bit:
                table[loop.final(carried.variable, values)] = following
    if table:
        rewrite(body, lambda value: values.substitute(value, table))
    return bool(table)


def _is_reloaded(carried: Carried, merges: dict[Node, list[Node]]) -> bool:
    """From memory or an outer loop's counter, on the paths where a call spoiled its register."""
    others = {*choices(carried.next, merges)}
    starts = others - {carried.variable}
    return starts < others and starts in (set(), {*choices(carried.initial, merges)})


def replace_variables(body: list[Statement], table: dict[Node, Node], context: Context) -> None:
    if table:
        for loop in loops_in(body):
            loop.carried = [c for c in loop.carried if c.variable not in table]
        replace(body, lambda s: [] if isinstance(s, Assign) and s.variable in table else None)
        memo = dict(table)
        rewrite(body, lambda value: context.values.substitute(value, memo))


def _first_strides(body: list[Statement], context: Context) -> set[Node]:
    """Those of assumed-shape arrays. The optimiser makes a copy of a loop for when they are 1."""
    values = context.values
    factors = {
        values.nodes[number]
        for access in each(body)
        if isinstance(access, Store | Read)
        for numbers, _ in access.address.terms
        for number in (numbers if numbers[1:] else ())
    }
    merges = assignments(body) if any(factor.op == "join" for factor in factors) else {}
    # A stride of 0 is replaced by 1, and an absent array has none.
    arms = {x: {*choices(x, merges)} - {values.one, values.zero} for x in factors if not x.loops}
    unset = {arm for found in arms.values() for arm in found if arm.op == "argument"}
    return {
        factor
        for factor, found in arms.items()
        if found - unset or (found and values.one in choices(factor, merges))
        if all(is_first_stride(arm, context) for arm in found - unset)
    }


def is_first_stride(value: Node, context: Context) -> bool:
    if value.op != "load" or value.data != 8:
        return False
    (address,), own = value.args, (context.values.stack.terms, context.values.origin.terms)
    return address.constant == FIRST_STRIDE and len(address.terms) == 1 and address.terms not in own


def _by_index(loop: Loop, context: Context) -> dict[Node, Node]:
    """Counters, and subscripts that the last iteration set from its index and from memory."""
    values, table = context.values, {}
    addresses = [s.address for s in each(loop.body) if isinstance(s, Store | Read)]
    used = {atom for address in addresses for atom in atoms(address)} if loop.carried else set()
    earlier = {loop.index: values.subtract(loop.index, values.one)}
    for carried in loop.carried:
        following = widened(carried.next)
        step = values.subtract(following, carried.variable)
        counts = carried.home is None or carried.variable in used
        if following.op == "sum" and not step.loops & loop.bit and counts:
            table[carried.variable] = values.add(carried.initial, values.multiply(step, loop.index))
        elif carried.variable in used and _counts_to_two(carried, loop):
            step = values.subtract(following, carried.initial)
            table[carried.variable] = values.add(carried.initial, values.multiply(step, loop.index))
        elif carried.variable in used and is_repeatable(value := _row(carried, loop), loop):
            table[carried.variable] = values.substitute(value, earlier, loop.bit)
    # One may follow another, as in `before = last; last = &a[i]`.
    known = {c.variable: c.next for c in loop.carried if is_repeatable(c.next, loop)}
    twice = {loop.index: values.add(loop.index, values.integer(-2))}
    for carried in (c for c in loop.carried if c.variable in used and c.next in known):
        table[carried.variable] = values.substitute(known[carried.next], twice, loop.bit)
    return table


def _row(carried: Carried, loop: Loop) -> Node:
    """Its next value. Each path through an epilogue may read the next row's address for itself."""
    if not (carried.next.op == "join" and loop.merged):
        return carried.next
    moving = [x for x in choices(carried.next, assignments(loop.body)) if x.loops & loop.bit]
    return moving[0] if len(moving) == 1 and moving[0].op == "load" else carried.next


def _counts_to_two(carried: Carried, loop: Loop) -> bool:
    """An array of two elements tells the optimiser what a counter's next value has to be."""
    if loop.counted or carried.initial.terms or carried.next.terms:
        return False
    tests = (s.condition for s in loop.body if isinstance(s, If))
    return any(carried.variable in atoms(side) for test in tests for side in test.args)


def drop_counters(body: list[Statement], context: Context) -> bool:
    """Old Fortran keeps its counters in a module or a host procedure. Returns whether it did."""
    keys = [variable.data[1] for loop in loops_in(body) for variable, _, _ in loop.counters[:1]]
    homes = {context.values.polynomial(*key) for key in keys if isinstance(key, tuple)}
    stores = [s for s in each(body) if isinstance(s, Store) and s.address in homes]
    for store in stores:
        store.promoted = True
    return bool(stores)
