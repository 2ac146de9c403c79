"""Gives a variable's next value the tests that choose it, where several paths meet at once.

Only the C and the model's facts rest on this. Verdicts and costs do not.
"""

from lsp_server.normalize.flow.algebra import Algebra, is_condition
from lsp_server.normalize.flow.values import Node, by_age, walk
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.merges import choices
from lsp_server.normalize.loopnest.statements import (
    Assign,
    Break,
    If,
    Loop,
    Statement,
    assignments,
    bodies,
    each,
    loops_in,
    operands,
    rewrite,
)

_MAX_PATHS = 6
_MAX_DEPTH = 3
_MAX_TESTS = 4


def restore_choices(body: list[Statement], context: Context) -> bool:
    """Returns whether it did."""
    found = False
    for loop in loops_in(body):
        joined = [c for c in loop.carried if c.next.op == "join"]
        if not joined:
            continue
        merges = assignments(loop.body)
        used = set(walk(value for s in each(loop.body) for value in operands(s)))
        for carried in joined:
            is_kept = carried.variable in choices(carried.next, merges)
            if is_kept and carried.next not in used:
                chosen = _chosen(carried.next, loop, merges, context.values, _MAX_DEPTH)
                found |= chosen is not carried.next
                carried.next = chosen
    return found


def settle_choices(body: list[Statement], context: Context) -> bool:
    """Unoptimised code chooses again by a test that has been made. Returns whether it did."""
    values = context.values
    roots = [value for statement in each(body) for value in operands(statement)]
    selects = [x for x in walk(roots, lambda x: bool(x.loops)) if x.op == "select" and x.loops]
    table: dict[Node, Node] = {}
    for node in by_age(x for x in selects if "select" in (x.args[1].op, x.args[2].op)):
        if (settled := _settled(node, {}, values, _MAX_TESTS)) is not node:
            table[node] = values.substitute(settled, dict(table))
    if table:
        rewrite(body, lambda value: values.substitute(value, table))
    return bool(table)


def _settled(value: Node, known: dict[Node, bool], values: Algebra, depth: int) -> Node:
    """`known` has the outcomes of the tests around it."""
    while value.op == "select" and value.args[0] in known:
        value = value.args[1 if known[value.args[0]] else 2]
    if value.op != "select" or not depth:
        return value
    test, *arms = value.args
    sides = [
        _settled(arm, known | _outcomes(test, outcome, values), values, depth - 1)
        for arm, outcome in zip(arms, (True, False), strict=True)
    ]
    values.address = value.address
    return value if sides == arms else values.select(test, *sides)


def _outcomes(test: Node, outcome: bool, values: Algebra) -> dict[Node, bool]:
    parts = walk([test], lambda x: is_condition(x) and x.op == ("and" if outcome else "or"))
    found = dict.fromkeys(parts, outcome)
    return found | {values.negate(x): not outcome for x in found if x.op == "compare"}


def _chosen(
    merge: Node, loop: Loop, merges: dict[Node, list[Node]], values: Algebra, depth: int
) -> Node:
    """It stays as it is if it has many paths, or if one comes straight from an inner loop."""
    arms = merges.get(merge, [])
    if not depth or not 0 < len(arms) <= _MAX_PATHS:
        return merge
    own = each(loop.body, into_loops=False)
    assigns = [s for s in own if isinstance(s, Assign) and s.variable is merge]
    given = {s: _chosen(s.value, loop, merges, values, depth - 1) for s in assigns}
    chosen = _first(loop.body, given, None, values) if len(assigns) == len(arms) else None
    if chosen is None or (chosen in given.values() and len({*given.values()}) > 1):
        return merge  # its tests were a callee's
    return chosen if {*given.values()} <= {*walk([chosen])} else merge


def _first(
    body: list[Statement], given: dict[Assign, Node], later: Node | None, values: Algebra
) -> Node | None:
    """What the first of these assignments on each path gives, or else `later`, if it goes on."""
    for statement in reversed(body):
        if isinstance(statement, Break):
            later = None
        elif isinstance(statement, Assign):
            later = given.get(statement, later)
        elif isinstance(statement, If):
            taken, other = (_first(arm, given, later, values) for arm in bodies(statement))
            values.address = statement.site.address
            both = taken and other and values.select(statement.condition, taken, other)
            later = both or taken or other
    return later
