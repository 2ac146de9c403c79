"""Gives a variable's next value the tests that choose it, where several paths meet at once.

Only the C and the model's facts rest on this. Verdicts and costs do not.
"""

from lsp_server.normalize.flow.algebra import Algebra
from lsp_server.normalize.flow.values import Node, walk
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.statements import (
    Assign,
    Break,
    If,
    Statement,
    each,
    loops_in,
    operands,
)

_MAX_PATHS = 6


def restore_choices(body: list[Statement], context: Context) -> bool:
    """Returns whether it did."""
    found = False
    for loop in loops_in(body):
        merges = [c for c in loop.carried if c.next.op == "join"]
        own = each(loop.body) if merges else []
        used = set(walk(x for s in own for x in operands(s)))
        for carried in (c for c in merges if c.next not in used):
            assigns = [s for s in own if isinstance(s, Assign) and s.variable is carried.next]
            kept = any(assign.value is carried.variable for assign in assigns)
            if (
                kept
                and len(assigns) <= _MAX_PATHS
                and {*assigns} <= {*each(loop.body, into_loops=False)}
            ):
                chosen = _first(loop.body, assigns, None, context.values)
                if chosen and {assign.value for assign in assigns} <= {*walk([chosen])}:
                    carried.next, found = chosen, True
    return found


def _first(
    body: list[Statement], assigns: list[Assign], later: Node | None, values: Algebra
) -> Node | None:
    """What the first of `assigns` on each path gives, or else `later`. A way out gives None."""
    for statement in reversed(body):
        if isinstance(statement, Break):
            later = None
        elif isinstance(statement, Assign) and statement in assigns:
            later = statement.value
        elif isinstance(statement, If):
            taken, other = (
                _first(arm, assigns, later, values) for arm in (statement.then, statement.otherwise)
            )
            values.address = statement.site.address
            both = taken and other and values.select(statement.condition, taken, other)
            later = both or taken or other
    return later
