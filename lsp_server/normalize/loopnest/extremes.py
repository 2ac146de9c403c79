"""Finds the running minima and maxima whose tests are entangled, or narrower than a register.

In `if (x < low) low = x; else if (x > high) high = x;` each seems to depend on the other. Only the
C and the model's facts rest on this. A verdict may only take it as an assumption.
"""

from lsp_server.normalize.flow.algebra import is_condition, widened
from lsp_server.normalize.flow.values import Node, walk, without_constant
from lsp_server.normalize.lift.instruction import EQUAL, GREATER, LESS
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.guesses import replace_variables
from lsp_server.normalize.loopnest.merges import above, below, choices
from lsp_server.normalize.loopnest.prune import shows
from lsp_server.normalize.loopnest.reductions import family
from lsp_server.normalize.loopnest.statements import (
    Assign,
    Carried,
    If,
    Loop,
    Statement,
    Store,
    assignments,
    each,
    loops_in,
    operands,
)

_SATURATED = (0xFF, 0x7FFF, 0x7FFFFFFF)  # the optimiser knows that nothing beats these


def mark_extremes(body: list[Statement], context: Context) -> bool:
    """Returns whether it found any."""
    marked = False
    for loop in loops_in(body):
        if not any(c.next.op in ("select", "join") for c in loop.carried):
            continue
        merges = assignments(loop.body)
        _skip_first(loop, merges, context)
        found = {
            c: operator for c in loop.carried if (operator := _operator(c, loop, merges, context))
        }
        # To note where an extreme was found is no use of it.
        merges |= {c.next.args[0]: [loop.index] for c in found if c.next.op == "select"}
        extremes = [carried for carried, operator in found.items() if operator != "^"]
        merges |= {test: [loop.index] for test in _contests(extremes, loop, merges)}
        branches = [x for c in found for x in _branches(c, loop, merges, context)]
        merges |= {branch.args[0]: [loop.index] for branch in branches}
        tests = {c.next.args[0] for c in found if c.next.op == "select"}
        others = [c for c in loop.carried if c not in found and not _goes_with(c, tests)]
        used = _used(loop, others, merges) if found else set()
        for carried, operator in found.items():
            if carried.variable not in used:
                carried.operator, marked = operator, True
    return marked


def lift_extremes(body: list[Statement]) -> bool:
    """An extreme that only inner loops change is the outer one's too. Returns whether any was."""
    marked = False
    for loop in (x for x in reversed(loops_in(body)) if x.carried):
        children = loops_in(loop.body, into_loops=False)
        inner = {c.variable: c for x in children for c in x.carried if c.operator in ("min", "max")}
        merges = assignments(loop.body) if inner else {}
        for carried in (c for c in loop.carried if inner and not c.operator):
            ends = {*choices(carried.next, merges)} - {carried.variable}
            chain = [inner[x.args[0]] for x in ends if x.op == "after" and x.args[0] in inner]
            starts = {x for c in chain for x in choices(c.initial, merges)}
            operators = {c.operator for c in chain}
            if len(chain) < len(ends) or len(operators) != 1 or starts - ends != {carried.variable}:
                continue
            own = [s for s in each(loop.body) if not isinstance(s, Assign | Loop) and shows(s)]
            roots = [x for s in own if not _is_home(s, carried) for x in operands(s)]
            roots += [c.next for c in loop.carried if c is not carried]
            if below(roots, merges).isdisjoint({carried.variable, *ends}):
                carried.operator, marked = operators.pop(), True
    return marked


def _is_home(statement: Statement, carried: Carried) -> bool:
    return isinstance(statement, Store) and statement.address is carried.home


def _skip_first(loop: Loop, merges: dict[Node, list[Node]], context: Context) -> None:
    """`if (i == 0 || x > most)` only spares an extreme its first value."""
    values, table = context.values, {}
    for test in (x for x in walk(c.next for c in loop.carried) if x.op == "compare"):
        is_first = values.subtract(*test.args) in (loop.index, values.scale(loop.index, -1))
        if is_first and test.data[0] in (EQUAL, LESS | GREATER):
            table[test] = values.zero if test.data[0] == EQUAL else values.one
    for carried in loop.carried if table else ():
        later = Carried(carried.variable, carried.initial, values.substitute(carried.next, table))
        if family(later.next) in ("min", "max") or _operator(later, loop, merges, context):
            carried.next = later.next


def _goes_with(carried: Carried, tests: set[Node]) -> bool:
    """The optimiser may keep the address or the size of the best element beside that one."""
    if family(carried.next) in ("min", "max"):
        return any({*test.args} == {*carried.next.args} - {carried.variable} for test in tests)
    return carried.next.op == "select" and carried.next.args[0] in tests


def drop_shadows(body: list[Statement], context: Context, *, exact: bool = False) -> bool:
    """The optimiser may keep an extreme twice, once for memory. Returns whether it did.

    If `exact`, only where both start from one value.
    """
    table = {}
    for loop in loops_in(body):
        firsts: dict[Node, Carried] = {}
        for carried in sorted(loop.carried, key=lambda c: (c.next.op == "sum", c.home is None)):
            choice = without_constant(carried.next)  # a position may be kept from 0 and from 1
            first = firsts.setdefault(choice, carried)
            if first is not carried and choice.op == "select" and not exact:
                gap = context.values.subtract(carried.next, first.next)
                table[carried.variable] = context.values.add(first.variable, gap)
        for best in (c for c in loop.carried if family(c.next) in ("min", "max")):
            rivals = {*best.next.args} - {best.variable}
            for other in loop.carried:
                is_set_with = other.next.op == "select" and {*other.next.args[0].args} == {
                    *best.next.args
                }
                is_set_with &= not exact or other.initial is best.initial
                if is_set_with and {*other.next.args[1:]} == {*rivals, other.variable}:
                    table[other.variable] = best.variable
    replace_variables(body, table, context)
    return bool(table)


def _branches(
    carried: Carried, loop: Loop, merges: dict[Node, list[Node]], context: Context
) -> list[Node]:
    """As choices, the tests under which a merge takes the value that it was compared with."""
    variable, found = carried.variable, []
    own = below([carried.next], merges) & merges.keys()
    for test in each(loop.body, into_loops=False) if own else ():
        if isinstance(test, If) and test.condition.op == "compare":
            rivals = {*test.condition.args} - {variable} if variable in test.condition.args else ()
            for arm, order in ((test.then, 1), (test.otherwise, -1)):
                taken = (s.value for s in arm if isinstance(s, Assign) and s.variable in own)
                sides = [(x, variable)[::order] for x in taken if x in rivals]
                found += [context.values.node("select", (test.condition, *x)) for x in sides]
    return found


def _contested(
    carried: Carried, merges: dict[Node, list[Node]], branches: list[Node]
) -> str | None:
    """It only ever takes a value that it was compared with, in however many steps."""
    variable, web = carried.variable, [carried.next]
    dependent = above(variable, carried.next, merges)
    for node in web:
        arms = merges.get(node) or (node.args[1:] if node.op == "select" else ())
        if node in dependent and family(node) in ("min", "max"):
            arms = node.args
        web += [arm for arm in dict.fromkeys(arms) if arm not in web]
    held = dependent.intersection(web)
    if any(x.op not in ("select", "join", "phi") and family(x) not in ("min", "max") for x in held):
        return None
    selects = [node for node in web if node.op == "select"] + branches
    tests = [x for x in walk([s.args[0] for s in selects], is_condition) if x.op == "compare"]
    extremes = [node for node in held if family(node)]
    pairs = [x.args for x in (*extremes, *tests) if not held.isdisjoint(x.args)]
    rivals = {y for pair in pairs for x in pair if x not in held for y in choices(x, merges)}
    taken = {x for x in web if x not in held and x.op != "select" and x not in merges}
    taken = {x for x in taken if not (extremes and not x.terms and x.constant in _SATURATED)}
    operators = {family(node) for node in extremes}
    operators = operators or {_direction(node, variable, merges) for node in selects} - {None}
    return operators.pop() if len(operators) == 1 and taken <= rivals else None


def _direction(choice: Node, variable: Node, merges: dict[Node, list[Node]]) -> str | None:
    """Of `v < x ? x : ...`, where the other arm may keep `v`."""
    test, *arms = choice.args
    parts = walk([test], lambda node: node.op == ("or" if arms[0] is variable else "and"))
    test = next((x for x in parts if x.op == "compare" and variable in x.args), test)
    order = test.data[0] & (LESS | GREATER) if test.op == "compare" else 0
    if order not in (LESS, GREATER) or variable not in test.args:
        return None
    keeps = [variable in choices(arm, merges) for arm in arms]
    if all(keeps):  # further tests may turn the value down
        keeps = [arm is variable for arm in arms]
    if keeps[0] == keeps[1]:
        return None
    is_lower = (test.args[0] is variable) == (order == LESS)
    return "min" if is_lower == keeps[0] else "max"


def _operator(
    carried: Carried, loop: Loop, merges: dict[Node, list[Node]], context: Context
) -> str | None:
    variable = carried.variable
    if operator := _contested(carried, merges, _branches(carried, loop, merges, context)):
        return operator
    arms = set(choices(carried.next, merges)) - {variable}
    if arms == {context.values.compare(EQUAL, 0, variable, context.values.zero)}:
        return "^"  # the optimiser knows that `inside = !inside` only flips one bit
    if carried.next.op != "select" or len(arms) != 1 or carried.next.args[0].op != "compare":
        return None
    test, taken, other = carried.next.args
    compared = tuple(map(widened, test.args))
    if variable not in compared:  # it may hold only the position, as in `a[i] > a[best]`
        rival = arms.pop()
        moved = [context.values.substitute(side, {variable: rival}) for side in compared]
        if moved[0] is not moved[1]:
            return None
        compared = (rival, variable) if moved[0] is compared[0] else (variable, rival)
    if {*map(widened, compared)} != {widened(taken), widened(other)}:
        return None
    order = test.data[0] & (LESS | GREATER)
    if order not in (LESS, GREATER):
        return None
    return "min" if (widened(taken) is widened(compared[0])) == (order == LESS) else "max"


def _contests(extremes: list[Carried], loop: Loop, merges: dict[Node, list[Node]]) -> list[Node]:
    """The comparisons from which their next values are chosen."""
    parts = below([c.next for c in extremes], merges)
    pairs = {frozenset(x.args) for x in parts if family(x) in ("min", "max")}
    tests = [s.condition for s in each(loop.body) if isinstance(s, If)] if pairs else []
    alike = [test for test in tests if frozenset(test.args) in pairs]
    return [x for x in (*parts, *alike) if x.op == "compare"]


def _used(loop: Loop, others: list[Carried], merges: dict[Node, list[Node]]) -> set[Node]:
    # The optimiser keeps a flag for whether an extreme in memory has to be stored.
    arms = {c: {*choices(c.next, merges)} - {c.variable} for c in others}
    roots = [c.next for c in others if any(arm.terms for arm in arms[c])] + loop.hidden
    for statement in each(loop.body):
        works = [s for s in each([statement]) if shows(s) and not isinstance(s, If | Assign)]
        roots += operands(statement) if works else []
    return below(roots, merges)
