"""Decides the tests that the range of a loop's index settles, as the optimiser does.

In `for (j = 0; j <= i; j++)`, the `j <= i` of a symmetric matrix's subscript always holds. Only the
C and the model's facts rest on this.
"""

from functools import partial

from lsp_server.normalize.flow.algebra import Algebra
from lsp_server.normalize.flow.values import Node, walk
from lsp_server.normalize.lift.instruction import ALWAYS, EQUAL, GREATER, LESS
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.statements import (
    Break,
    If,
    Loop,
    Statement,
    each,
    loops_in,
    operands,
    replace,
    rewrite,
)


def decide_tests(body: list[Statement], context: Context) -> bool:
    """Returns whether it did."""
    values, loops = context.values, {x.index: x for x in loops_in(body) if x.counted}
    roots = [x for s in each(list(loops_in(body, into_loops=False))) for x in operands(s)]
    tests = [x for x in walk(roots, lambda x: bool(x.loops)) if x.op == "compare" and x.loops]
    exits = {s.condition for s in each(body) if isinstance(s, If) and _leaves(s)} if tests else ()
    decided: dict[Loop, dict[Node, Node]] = {}
    for test in (x for x in tests if not x.data[1] and x not in exits):
        gap = values.subtract(*test.args)
        for loop in (loops[x] for x in gap.args or [gap] if x in loops):
            possible = _outcomes(gap, loop, values)
            if possible & test.data[0] in (0, possible):
                decided.setdefault(loop, {})[test] = values.integer(bool(possible & test.data[0]))
    for loop, table in decided.items():
        change = partial(values.substitute, table=table)
        rewrite(loop.body, change)
        for carried in loop.carried:
            carried.next = change(carried.next)
        replace(loop.body, _taken_arm)
    return bool(decided)


def _leaves(test: If) -> bool:
    return any(isinstance(s, Break) for s in (*test.then, *test.otherwise))


def _outcomes(gap: Node, loop: Loop, values: Algebra) -> int:
    """Those that comparing it with 0 can have."""
    step, first = values.split(gap, loop.index)
    if step.terms or not step.constant or first.loops & loop.bit or loop.factor > 1 or loop.merged:
        return ALWAYS
    last = loop.trips and values.add(first, values.subtract(loop.trips, values.one), step.constant)
    least, most = (first, last) if step.constant > 0 else (last, first)
    possible = ALWAYS
    if least and not least.terms and least.constant >= 0:
        possible &= GREATER if least.constant else GREATER | EQUAL
    if most and not most.terms and most.constant <= 0:
        possible &= LESS if most.constant else LESS | EQUAL
    return possible or ALWAYS


def _taken_arm(test: Statement) -> list[Statement] | None:
    if not isinstance(test, If) or test.condition.terms or _leaves(test):
        return None
    return test.then if test.condition.constant else test.otherwise
