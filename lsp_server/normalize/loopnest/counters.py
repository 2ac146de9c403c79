"""Takes a variable that every path moves the same way for the loop's counter.

Jump threading gives some paths a part of the next iteration, so that the counter no longer has one
step. Only the C and the model's facts rest on this. Verdicts and costs do not.
"""

from lsp_server.normalize.flow.algebra import is_condition
from lsp_server.normalize.flow.values import Node, atoms, by_age, walk
from lsp_server.normalize.lift.instruction import EQUAL, GREATER, LESS
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.equalities import known_index
from lsp_server.normalize.loopnest.guesses import replace_variables
from lsp_server.normalize.loopnest.merges import below, choices, paths
from lsp_server.normalize.loopnest.prune import only_counts, remove_unused
from lsp_server.normalize.loopnest.statements import (
    Assign,
    Break,
    Carried,
    If,
    Loop,
    Read,
    Statement,
    Store,
    assignments,
    bodies,
    drop,
    each,
    loops_in,
    operands,
)


def assume_counters(body: list[Statement], context: Context) -> bool:
    """Returns whether it found any."""
    values, table = context.values, {}
    skipped = _skip_dropped(body, context)
    loops = [loop for loop in loops_in(body) if loop.carried]
    merges = assignments(body) if loops else {}
    for loop in loops:
        addresses = [s.address for s in each(loop.body) if isinstance(s, Store | Read)]
        if loops_in(loop.body):  # the source of a copy may have no read on record
            copied = [s.value for s in each(loop.body) if isinstance(s, Store)]
            addresses += [value.args[0] for value in copied if value.op == "load"]
        used = set(walk(addresses, lambda node: node.op in ("sum", "select")))
        used.update(arm for node in used & merges.keys() for arm in choices(node, merges))
        movers = [c for c in loop.carried if c.variable in used or not loop.counted]
        steps = {c: _step(c, loop, merges, context) for c in movers}
        steps |= {
            c: values.substitute(c.next, {c.variable: values.zero})
            for c in movers
            if not steps[c] and c.variable in used and _takes_one_path(c, loop, context)
        }
        steps |= {
            c: _usual_step(c, loop, context) for c in movers if not steps[c] and c.variable in used
        }
        for carried, step in steps.items():
            if step:
                moved = values.multiply(step, loop.index)
                table[carried.variable] = values.add(carried.initial, moved)
    replace_variables(body, table, context)
    return skipped or bool(table)


def settle_paths(body: list[Statement], context: Context) -> None:
    """Where no test that varies chooses a path, every iteration takes the same one.

    So these counters have a fixed step, though it may not be the shortest. Verdicts rest on that.
    """
    values, table = context.values, {}
    loops = [x for x in loops_in(body) if x.counted and any(c.next.op == "join" for c in x.carried)]
    merges = assignments(body) if loops else {}
    for loop in loops:
        assigns = [s for s in each(loop.body) if isinstance(s, Assign)]
        varying = {assign.variable for assign in assigns if assign.tested & loop.bit}
        for carried in (c for c in loop.carried if c.next.op == "join"):
            parts = below([carried.next], merges)
            tests = [part.args[0] for part in parts if part.op == "select"]
            if not varying.isdisjoint(parts) or any(test.loops & loop.bit for test in tests):
                continue
            ends = paths(carried.next, loop, merges, values)
            if carried.variable not in ends and (step := _step(carried, loop, merges, context)):
                moved = values.multiply(step, loop.index)
                table[carried.variable] = values.add(carried.initial, moved)
            elif all(
                end.op == "load" and end.args[0].terms == ends[0].args[0].terms for end in ends
            ):
                carried.next = min(ends, key=lambda end: end.id)
    replace_variables(body, table, context)


def assume_counted(body: list[Statement], context: Context) -> bool:
    """A nest whose every way out only tests its counter is counted. Returns if there were any."""
    found = False
    for loop in loops_in(body) if context.optimised else ():
        own = each(loop.body, into_loops=False)
        if loop.counted or not any(isinstance(s, Loop) for s in own):
            continue
        exits: list[Statement] = [s for s in own if isinstance(s, Break)]
        tests = [s for s in own if isinstance(s, If) and {*each([s], into_loops=False)} & {*exits}]
        moving = [test.condition for test in tests if test.condition.loops & loop.bit]
        if moving and all(only_counts(condition, loop) for condition in moving):
            drop(loop.body, exits)
            loop.counted, loop.early_exit, found = True, None, True
    if found:
        remove_unused(body, context)
    return found


def _skip_dropped(body: list[Statement], context: Context) -> bool:
    """A counter may go on from where a copy of its loop stopped."""
    if not context.dropped:
        return False
    nodes = walk(value for statement in each(body) for value in operands(statement))
    values, table = context.values, dict[Node, Node]()
    starts = dict.fromkeys(context.dropped, values.zero)
    bits = sum(index.loops for index in context.dropped)
    for end in (node for node in nodes if node.op == "after" and node.data[0] & bits):
        first = values.substitute(end.args[0], dict(starts))
        is_subscript = first.op == "load" and first.data < 8 and not first.loops & bits
        if end.args[0] in starts or is_subscript:
            table[end] = first
    replace_variables(body, table, context)
    return bool(table)


def _usual_step(carried: Carried, loop: Loop, context: Context) -> Node | None:
    """That of all iterations but those which a test picks by their number, as `i == 0` does."""
    values = context.values
    if step := _step_in_range(carried, loop, context):
        return step
    if carried.next.op == "join":
        own = each(loop.body, into_loops=False)
        picks = [s for s in own if isinstance(s, If) and _picks(s.condition, loop, context)]
        unusual = {s for test in picks for s in each(test.then)}
        assigns = (s for s in own if isinstance(s, Assign) and s.variable is carried.next)
        steps = {values.subtract(s.value, carried.variable) for s in assigns if s not in unusual}
        is_one = unusual and len(steps) == 1 and not any(step.loops & loop.bit for step in steps)
        return steps.pop() if is_one and values.zero not in steps else None
    tests = (x for x in walk([carried.next], lambda x: x.op != "load") if x.op == "compare")
    table = {x: values.integer(x.data[0] != EQUAL) for x in tests if _is_once(x, loop, context)}
    step = values.subtract(values.substitute(carried.next, table), carried.variable)
    return None if not table or step.loops & loop.bit else step


def _step_in_range(carried: Carried, loop: Loop, context: Context) -> Node | None:
    """That under a test such as `j <= i`, at which the optimiser may split the loop."""
    if carried.next.op != "select" or carried.variable not in carried.next.args[1:]:
        return None
    test, *arms = carried.next.args
    is_range = test.op == "compare" and test.data[0] not in (EQUAL, LESS | GREATER)
    step = context.values.subtract(arms[arms[0] is carried.variable], carried.variable)
    if not is_range or step.loops & loop.bit or not only_counts(test, loop):
        return None
    slope, bound = context.values.split(context.values.subtract(*test.args), loop.index)
    # After `if (j > 0)` one pointer lags behind another, and is not the same.
    return step if bound.terms and not slope.terms and abs(slope.constant) == 1 else None


def _is_once(test: Node, loop: Loop, context: Context) -> bool:
    """Whether its sides are equal in one iteration at most, as in `(i | j | k) == 0`."""
    values, (left, right) = context.values, test.args
    parts = walk([left], lambda x: x.op == "or") if right is values.zero else [left]
    tests = (values.node("compare", (part, right), test.data) for part in parts)
    return any(known_index(x, loop, context) for x in tests)


def _picks(condition: Node, loop: Loop, context: Context) -> bool:
    if condition.op == "or":
        return all(_picks(part, loop, context) for part in condition.args)
    return known_index(condition, loop, context) is not None and condition.data[0] == EQUAL


def _takes_one_path(carried: Carried, loop: Loop, context: Context) -> bool:
    """As a pointer does that an inner loop moves, if that loop runs at all."""
    parts = list(walk([carried.next], lambda node: node.op in ("sum", "select")))
    tests = [part.args[0] for part in parts if part.op == "select"]
    found = paths(carried.next, loop, {}, context.values)
    steps = [context.values.subtract(path, carried.variable) for path in found]
    return bool(tests) and not any(value.loops & loop.bit for value in (*tests, *steps))


def _step(
    carried: Carried, loop: Loop, merges: dict[Node, list[Node]], context: Context
) -> Node | None:
    """The shortest, if the others go the same way."""
    values = context.values
    found = paths(carried.next, loop, merges, values)
    # Another register may hold the counter too, or the counter and a constant.
    twins = {
        c.variable: c.initial.constant - carried.initial.constant
        for c in loop.carried
        if c.initial is carried.initial or _runs_beside(c, carried, loop, merges, context)
    }
    steps = set()
    for path in found:
        moving = [atom for atom in atoms(path) if atom.loops & loop.bit]
        if not moving and _is_reloaded(path, carried, loop):
            return None
        if not moving:
            continue  # it wraps round, or the optimiser knew its value on this path
        if tests := [atom for atom in moving if is_condition(atom)]:  # `p += 1 + (c == x)`
            factors = [values.split(path, test)[0] for test in tests]
            if any(factor.terms or factor.constant * path.constant <= 0 for factor in factors):
                return None
            path = values.substitute(path, dict.fromkeys(tests, values.zero))
            moving = [atom for atom in moving if atom not in tests]
        if len(moving) != 1 or moving[0] not in twins:
            return None
        steps.add(values.add(values.subtract(path, moving[0]), values.integer(twins[moving[0]])))
    if steps > {values.zero} and _stays_by_fixed_tests(carried, loop, merges):
        steps.remove(values.zero)
    signs = {(step.constant > 0) - (step.constant < 0) for step in steps}
    if not any(step.terms for step in steps) and signs in ({1}, {-1}):
        return min(steps, key=lambda step: abs(step.constant))
    for step in by_age(steps):
        ratios = [values.divide(other, step) for other in by_age(steps)]
        if all(ratio and not ratio.terms and ratio.constant > 0 for ratio in ratios):
            return None if step.loops & loop.bit else step
    return None


def _stays_by_fixed_tests(carried: Carried, loop: Loop, merges: dict[Node, list[Node]]) -> bool:
    """As the pointer to an optional array does: `if (weights) weights++`."""
    parts = below([carried.next], merges)
    choosing = [x for x in parts if x.op == "select" and carried.variable in x.args[1:]]
    own = each(loop.body)
    assigns = {s for s in own if isinstance(s, Assign) and s.variable in parts}
    stays = {assign for assign in assigns if assign.value is carried.variable}
    tests = [s for s in own if isinstance(s, If) and not s.condition.loops & loop.bit]
    arms = [assigns.intersection(each(arm)) for test in tests for arm in bodies(test)]
    fixed = {assign for arm in arms if arm <= stays for assign in arm}
    return bool(stays) and stays <= fixed and not any(x.args[0].loops & loop.bit for x in choosing)


def _is_reloaded(value: Node, carried: Carried, loop: Loop) -> bool:
    """From the variable's own place in memory, as after a call. Then it has not moved."""
    stores = (s for s in each(loop.body) if isinstance(s, Store)) if value.op == "load" else ()
    return any(
        s.address is value.args[0] and s.value.terms == carried.variable.terms for s in stores
    )


def _runs_beside(
    other: Carried, counter: Carried, loop: Loop, merges: dict[Node, list[Node]], context: Context
) -> bool:
    if not other.initial.terms or other.initial.terms != counter.initial.terms:
        return False
    own = other.variable.terms, counter.variable.terms
    return all(path.terms in own for path in paths(other.next, loop, merges, context.values))
