"""Turns the loop that stands for a function's last call to itself back into that call.

Only the C and the model's facts rest on this. Verdicts and costs do not.
"""

from copy import copy

from lsp_server.binary.names import parent_symbol
from lsp_server.normalize.flow.values import without_constant
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.merges import below
from lsp_server.normalize.loopnest.prune import shows
from lsp_server.normalize.loopnest.statements import (
    Break,
    Call,
    If,
    Loop,
    Statement,
    Store,
    definitions,
    each,
    exchange,
    loops_in,
    replace,
    rewrite,
)


def restore_recursion(body: list[Statement], context: Context) -> bool:
    """Returns whether the function was such a loop."""
    loops = loops_in(body, into_loops=False)
    if not loops:
        return False
    loop, own = loops[0], {parent_symbol(symbol) for symbol in context.function.symbols}
    inside = each(loop.body, into_loops=False)
    calls = [s for s in inside if isinstance(s, Call) and parent_symbol(s.symbol or "") in own]
    if not calls or not _ends_by_argument(loop):
        return False
    outside = [s for s in each(body, into_loops=False) if isinstance(s, Store | Call) and shows(s)]
    if outside and each(body).index(outside[0]) < each(body).index(loop):
        return False
    replace(loop.body, lambda s: [] if isinstance(s, Break) else None, into_loops=False)
    exchange(body, loop, [*loop.body, copy(calls[-1])])
    table = {c.variable: c.initial for c in loop.carried} | {loop.index: context.values.zero}
    rewrite(body, lambda value: context.values.substitute(value, table))
    return True


def _ends_by_argument(loop: Loop) -> bool:
    """A loop over a node's children may change an argument too, but does not end because of it."""
    changed = {c.variable for c in loop.carried if c.initial.op == "argument"}
    tests = [
        s.condition
        for s in each(loop.body, into_loops=False)
        if isinstance(s, If) and any(isinstance(x, Break) for x in each([s], into_loops=False))
    ]
    calls = (s for s in each(loop.body, into_loops=False) if isinstance(s, Call))
    sources = definitions(loop.body) | {x: call.arguments for call in calls for x in call.results}
    if not changed.isdisjoint(below(tests, sources)):
        return True
    depths = [start for _, start, step in loop.counters[:1] if abs(step.constant) == 1]
    return bool(changed) and any(without_constant(x).op == "argument" for x in depths)
