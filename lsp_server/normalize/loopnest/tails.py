"""Joins the copies of a statement that the optimiser gave to both arms of a test.

Only the C and the model's facts rest on this. Verdicts and costs do not.
"""

from collections.abc import Hashable

from lsp_server.normalize.flow.values import Node
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.guesses import replace_variables
from lsp_server.normalize.loopnest.statements import (
    Break,
    Call,
    If,
    Return,
    Statement,
    Store,
    bodies,
    each,
    loops_in,
    replace,
)


def join_tails(body: list[Statement], context: Context) -> bool:
    """Returns whether it found any."""
    values, joined = context.values, []
    results: dict[Node, Node] = {}

    def change(test: Statement) -> list[Statement] | None:
        if not (isinstance(test, If) and test.then and test.otherwise):
            return None
        if any(isinstance(s, Break | Return) for s in each([test], into_loops=False)):
            return None
        first, second = (_by_origin(arm, context) for arm in bodies(test))
        pairs = [(statement, second[key]) for key, statement in first.items() if key in second]
        for kept, twin in pairs:
            test.then.remove(kept)
            test.otherwise.remove(twin)
            if isinstance(kept, Store) and isinstance(twin, Store):
                kept.value = values.select(test.condition, kept.value, twin.value)
                kept.conditional &= twin.conditional
            elif isinstance(kept, Call) and isinstance(twin, Call):
                results.update(zip(twin.results, kept.results, strict=False))
        joined.extend(pairs)
        return [test, *(kept for kept, _ in pairs)]

    for loop in loops_in(body, into_loops=False):
        replace(loop.body, change)
    kept = {statement for statement, _ in joined}
    for store in (s for loop in loops_in(body) for s in loop.body if s in kept):
        if isinstance(store, Store):
            store.conditional = False
    replace_variables(body, results, context)
    return bool(joined)


def _by_origin(arm: list[Statement], context: Context) -> dict[Hashable, Statement]:
    found: dict[Hashable, Statement] = {}
    for statement in arm:
        if origin := isinstance(statement, Store | Call) and context.origin(statement.site):
            if isinstance(statement, Call):
                found[origin, statement.symbol] = statement
            elif isinstance(statement, Store) and not statement.promoted:
                is_constant = not statement.value.terms and statement.address.loops
                found[statement.value if is_constant else origin, statement.address] = statement
    return found
