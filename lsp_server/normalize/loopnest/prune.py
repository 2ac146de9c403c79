"""Removes the tests that only guard a loop, and whatever no longer has a use."""

from itertools import chain

from lsp_server.binary.program import Variable
from lsp_server.normalize.flow.blocks import Cycle
from lsp_server.normalize.flow.values import Node, walk
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.statements import (
    Assign,
    Break,
    Call,
    Carried,
    If,
    Loop,
    Opaque,
    Read,
    Statement,
    Store,
    Switch,
    accumulates,
    bodies,
    definitions,
    drop,
    each,
    loops_in,
    operands,
    replace,
)

_TESTS = (If, Switch)


def remove_guards(body: list[Statement], context: Context) -> None:
    def in_loops(statement: Statement) -> list[Statement] | None:
        if not isinstance(statement, If):
            return None
        loops = loops_in(statement.then + statement.otherwise, into_loops=False)
        if not loops or not _is_guard(statement, loops, context):
            return None
        for loop in loops:
            loop.conditional = False
        return statement.then + statement.otherwise

    def outside_loops(statement: Statement) -> list[Statement] | None:
        """Argument checks and quick returns would otherwise bury the whole function."""
        if not isinstance(statement, If):
            return None
        hoisted: list[Statement] = []
        for arm in bodies(statement):
            if any(isinstance(inner, Loop) for inner in arm):
                hoisted += arm
                arm.clear()
        return [statement, *hoisted]

    for loop in loops_in(body, into_loops=False):
        replace(loop.body, in_loops)
    replace(body, outside_loops, into_loops=False)


def _is_guard(test: If, loops: list[Loop], context: Context) -> bool:
    position = context.position(test.site)
    nested = loops_in(list(loops))
    if position and any(context.position(loop.site) == position for loop in nested):
        return not _tests_data(test.condition, loops)
    if test.condition.op == "compare" and test.condition.data[1]:
        return False
    return leaves([test.condition]) <= _governing(loops)


def _tests_data(condition: Node, loops: list[Loop]) -> bool:
    """A test of an element, which was taken out of a counted loop, may have that loop's line."""
    if any(loop.early_exit or not (loop.counted and loop.trips) for loop in loops):
        return False
    moving = {node for node in leaves([condition]) if node.loops}
    if not moving or any(node.op != "load" for node in moving):
        return False
    lengths = leaves([loop.trips for loop in loops if loop.trips])
    return not any(x.loops and x.op != "index" for x in lengths) and not moving & _governing(loops)


def _governing(loops: list[Loop]) -> set[Node]:
    values = [value for loop in loops_in(list(loops)) for value in operands(loop)]
    return leaves(values + [s.address for s in each(list(loops)) if isinstance(s, Store | Read)])


def leaves(values: list[Node]) -> set[Node]:
    """The loads and the variables that they are made from."""
    nodes = walk(values, lambda node: node.op != "load")
    return {node for node in nodes if node.op == "load" or (not node.args and node.op != "int")}


def shows(statement: Statement) -> bool:
    """Whether a statement leaves any trace in the C."""
    if type(statement) in _TESTS:
        tests: list[Statement] = [statement]
        for test in tests:  # by level, so as not to go down a chain of them
            for inner in chain(*bodies(test)):
                if type(inner) in _TESTS:
                    tests.append(inner)
                elif shows(inner):
                    return True
        return False
    if isinstance(statement, Store):
        return not statement.promoted
    return not isinstance(statement, Read)


def remove_idle_loops(body: list[Statement]) -> None:
    """The optimiser keeps a copy of an outer loop for when its inner one has no iterations."""

    def change(loop: Statement) -> list[Statement] | None:
        if not isinstance(loop, Loop) or not loop.counted or loop.carried:
            return None
        own = each(loop.body)
        tests = [s.condition for s in own if isinstance(s, If)]
        looks = loop.leaves_values or not all(only_counts(test, loop) for test in tests)
        searches = looks and any(isinstance(s, Break) for s in own)
        return None if searches or not all(isinstance(s, If | Break) for s in own) else []

    replace(body, change)


def remove_fixed_exits(body: list[Statement]) -> bool:
    """A test that cannot change guards a loop, and does not end it. Returns if there were any."""
    found = False
    for loop in loops_in(body):
        varying = sum(inner.bit for inner in loops_in([loop]))
        tests = [s for s in loop.body if isinstance(s, If) and not s.condition.loops & varying]
        exits = [s for test in tests for arm in bodies(test) for s in arm if isinstance(s, Break)]
        if exits and loop.counted:
            found = True
            drop(loop.body, exits)
            loop.body = [s for s in loop.body if s not in tests or any(bodies(s))]
            if not any(isinstance(s, Break) for s in each(loop.body, into_loops=False)):
                loop.early_exit = None
    return found


def remove_copied_exits(body: list[Statement], context: Context) -> None:
    """Those that lead to another version of a loop, or that repeat the test of its counter."""
    for loop in (loop for loop in loops_in(body) if loop.early_exit and loop.counted):
        own = each(loop.body, into_loops=False)
        head, varying = context.origin(loop.site), sum(x.bit for x in loops_in([loop]))
        tests = {
            test.site
            for test in own
            if isinstance(test, If)
            if (loop.merged and not test.condition.loops & varying)
            or (head and context.origin(test.site) == head and only_counts(test.condition, loop))
        }
        exits = [s for s in own if isinstance(s, Break)]
        if exits and all(s.site in tests for s in exits) and not _is_left_from_inside(loop):
            drop(loop.body, exits)
            loop.early_exit = None


def only_counts(condition: Node, loop: Loop) -> bool:
    parts = [x for x in walk([condition], lambda x: bool(x.loops & loop.bit)) if x.loops & loop.bit]
    return all(part is loop.index or part.op in ("compare", "sum", "select") for part in parts)


def remove_shortcuts(body: list[Statement], context: Context) -> None:
    """The optimiser leaves a whole nest on finding that its inner loop is empty or short."""
    for loop in (loop for loop in loops_in(body) if loop.early_exit and loop.counted):
        heads = {context.origin(inner.site) for inner in loops_in(loop.body)} - {None}
        own = each(loop.body, into_loops=False) if heads else []
        fixed = _fixed_tests(loop.body, loop.bit)
        guards = {
            test.site
            for test in own
            if isinstance(test, If) and _is_empty_test(test.condition)
            if context.origin(test.site) in heads or test in fixed
        }
        exits = [s for s in own if isinstance(s, Break)]
        if exits and all(s.site in guards for s in exits) and not _is_left_from_inside(loop):
            drop(loop.body, exits)
            loop.early_exit = None


def _fixed_tests(body: list[Statement], bit: int) -> list[If]:
    """Those that every iteration of a loop makes, or none, and with one outcome."""
    tests = [s for s in body if isinstance(s, If) and not s.condition.loops & bit]
    return tests + [x for test in tests for arm in bodies(test) for x in _fixed_tests(arm, bit)]


def _is_empty_test(condition: Node) -> bool:
    """Whether it compares an integer with a number, and reads no element of an array."""
    is_bound = condition.op == "compare" and not (condition.data[1] or condition.args[1].terms)
    return is_bound and not any(node.op in ("index", "result") for node in walk([condition]))


def _is_left_from_inside(loop: Loop) -> bool:
    return any(inner.early_exit or not inner.counted for inner in loops_in(loop.body))


def remove_idle_stores(body: list[Statement]) -> bool:
    """Removes `x = x`, as of the real part in a conjugate. Returns whether there were any."""
    stores = [s for s in each(body) if isinstance(s, Store)]
    same = {s for s in stores if s.value.op == "load" and s.value.args[0] is s.address}
    for loop in loops_in(body) if same else ():
        own = {s for s in loop.body if isinstance(s, Store)}
        if loop.factor > 1 and own <= same:  # it shuffles, as in swapping bytes
            same -= own
    # An element that was changed may be put back.
    changed = {store.address for store in stores if store not in same}
    idle = {store for store in same if not (store.promoted or store.address in changed)}
    if idle:
        replace(body, lambda statement: [] if statement in idle else None)
    return bool(idle)


def remove_dead_work(body: list[Statement], context: Context) -> bool:
    """Removes the sums and the loops that an optimiser would. Returns whether there were any."""
    before = [len(loop.carried) for loop in loops_in(body)]

    def change(loop: Statement) -> list[Statement] | None:
        if not isinstance(loop, Loop):
            return None
        if not context.optimised:
            loop.carried = [c for c in loop.carried if not _is_dead(c, context)]
            if loop.is_dead and loop.counted and not loop.carried:
                return []
        # What the optimiser kept has a use, if only as an argument that is already in place.
        counts = any(isinstance(s, Store) and s.promoted for s in each(loop.body))
        has_use = context.optimised or loop.early_exit or loop.leaves_values or counts
        searches = has_use and _varies(loop)
        if loop.carried or (loop.early_exit if loop.counted else searches):
            return None
        if unseen_reads(loop, context):
            return None
        if loop.counted and not loop.leaves_values and _only_repeats(loop):
            return loop.body
        does = any(shows(s) and not isinstance(s, If | Break | Assign) for s in each(loop.body))
        return None if does else []

    replace(body, change)
    if before == [len(loop.carried) for loop in loops_in(body)]:
        return False
    remove_unused(body, context)
    return True


def _only_repeats(loop: Loop) -> bool:
    """Whether each iteration puts the same numbers in the same places."""
    stores = [s for s in loop.body if isinstance(s, Store) and not (s.promoted or s.atomic)]
    if not stores or _varies(loop) or not all(s in stores or type(s) is Read for s in loop.body):
        return False
    read = {x.args[0] for x in walk(v for s in stores for v in operands(s)) if x.op == "load"}
    return read.isdisjoint(store.address for store in stores)


def unseen_reads(loop: Loop, context: Context) -> list[Read]:
    """Those of an optimised loop that seems to have no result. It is an argument of a call."""
    own = each(loop.body) if context.optimised and not loop.carried else []
    if not own or any(isinstance(s, Store | Call | Loop) for s in own) or _only_checks(loop):
        return []
    return [s for s in own if isinstance(s, Read) and loop.index in s.address.args]


def _only_checks(loop: Loop) -> bool:
    """The branch of a failed assertion was taken out of the graph."""
    blocks = loop.index.data.blocks if isinstance(loop.index.data, Cycle) else []
    return any(b.ending == "next" and b.code and b.code[-1][1].condition for b in blocks)


def _varies(loop: Loop) -> bool:
    """Otherwise it ends in its first iteration, as EISPACK's search for the precision does."""
    values = [value for statement in each(loop.body) for value in operands(statement)]
    return any(value.loops & loop.bit for value in values)


def _is_dead(carried: Carried, context: Context) -> bool:
    """A callee may read a part of a structure unseen."""
    key, stack = carried.variable.data[1], context.values.stack
    found = isinstance(key, tuple) and key[0] == stack.terms and context.variable_at(stack, key[1])
    return carried.is_dead and isinstance(found, Variable) and found.kind != "aggregate"


def remove_unused(body: list[Statement], context: Context) -> None:
    sources = definitions(body)
    roots: list[Node] = []
    sums: list[Carried] = []
    for statement in each(body):
        if isinstance(statement, Assign):
            continue
        if isinstance(statement, Loop):
            roots += statement.inputs
            sums += statement.carried
            # They are all that the loop is for, or an inlined kernel's results.
            if context.function.inlined_into or not any(
                isinstance(s, Store | Call) for s in each(statement.body)
            ):
                roots += [c.variable for c in statement.carried if c.used]
        elif not isinstance(statement, If | Switch) or _has_effect(statement):
            roots += operands(statement)
    # A sum's use may lie in a caller, or in an epilogue that was dropped.
    roots += [c.variable for c in sums if accumulates(c.variable, c.next, sources.get)]
    used: set[Node] = set()
    while roots:
        found = [node for node in walk(roots, lambda n: n not in used) if node not in used]
        used.update(found)
        roots = [value for node in found for value in sources.get(node, ())]
        if not roots:
            roots = [
                s.condition
                for s in each(body)
                if isinstance(s, If | Switch) and s.condition not in used
                if any(isinstance(a, Assign) and a.variable in used for a in each([s]))
            ]

    def change(statement: Statement) -> list[Statement] | None:
        if isinstance(statement, Assign):
            return None if statement.variable in used else []
        if isinstance(statement, Loop):
            kept = [c for c in statement.carried if c.variable in used]
            if context.steady and len(kept) < len(statement.carried):
                _keep_steady(statement.carried, kept, context)
            statement.carried = kept
        elif isinstance(statement, If | Switch) and not any(bodies(statement)):
            return []
        return None

    replace(body, change)


def _keep_steady(carried: list[Carried], kept: list[Carried], context: Context) -> None:
    """A guess may name a variable that is being removed, and whose twin is kept."""
    twins = {c.next: c.variable for c in kept if c.next.loops}
    lost = (c for c in carried if c not in kept)
    if table := {c.variable: twin for c in lost if (twin := twins.get(c.next))}:
        substitute = context.values.substitute
        context.steady = {x: substitute(value, table) for x, value in context.steady.items()}


def _has_effect(test: If | Switch) -> bool:
    return any(not isinstance(s, If | Switch | Assign | Read | Opaque) for s in each([test]))
