"""Takes a sum that the loop around it never uses for a sum of that loop too.

Vector code starts each row's sum afresh, and joins it to the total in ways that cannot all be
followed. Only the C and the model's facts rest on this.
A verdict may only take it as an assumption.
"""

from lsp_server.normalize.flow.values import Node
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.equalities import single_iterations
from lsp_server.normalize.loopnest.merges import below
from lsp_server.normalize.loopnest.prune import remove_unused, shows
from lsp_server.normalize.loopnest.reductions import family, reductions
from lsp_server.normalize.loopnest.statements import (
    Assign,
    Call,
    Carried,
    If,
    Loop,
    Statement,
    Store,
    definitions,
    each,
    loops_in,
    operands,
)

_COPIES = ("select", "join", "after", "pair", "phi")


def lift_sums(body: list[Statement], context: Context) -> bool:
    """Returns whether it found any."""
    lifted = False
    for loop in reversed(loops_in(body)):
        children = [x for x in loops_in(loop.body, into_loops=False) if x.carried]
        calls = [s for s in each(loop.body, into_loops=False) if isinstance(s, Call)]
        if not children or calls:  # a call's arguments may be hidden
            continue
        own = set(reductions(loop, optimised=True).values())
        for child in children:
            operators = reductions(child, optimised=True)
            for operator in sorted({*operators.values()} - own):
                sums = [c for c in child.carried if operators.get(c.variable) == operator]
                if _lift(sums, operator, child, loop, context):
                    own.add(operator)
                    lifted = True
    if lifted:
        remove_unused(body, context)
    return lifted


def _lift(sums: list[Carried], operator: str, child: Loop, loop: Loop, context: Context) -> bool:
    sources, inside = definitions(loop.body), set(each([child]))
    uses = [v for s in each(loop.body) if s not in inside and _works(s, loop) for v in operands(s)]
    used, inner = below(uses, sources), sums[0]
    if any(c.variable in used for c in sums):
        return False
    takers = [c for c in loop.carried if inner.variable in below([c.next], sources)]
    totals = [c for c in takers if inner.variable in _summands(c.next, sources, operator)]
    # Where an extreme was found is noted beside it.
    is_search = operator in ("min", "max") and inner.initial.op not in ("int", "real")
    if takers != totals and not (totals and is_search):
        return False
    if any(c.variable in used for c in totals):
        return False
    is_copied = child.factor > 1 or child.merged
    if not totals and not (loop.accumulates and is_copied):
        return False
    is_kept = any(c.variable in _summands(c.next, sources, operator) - {c.next} for c in totals)
    is_unset = all(
        c.initial.op == "argument" and c.initial not in context.parameters for c in totals
    )
    if totals and not (is_kept or (is_copied and not is_unset)):  # it only holds the last sum
        return False
    if not totals and any(child in each(arm) for _, arm, _ in single_iterations(loop, context)):
        return False
    values = context.values
    final = child.final(inner.variable, values)
    if not totals:
        variable = values.node("phi", (), (loop.index, inner.variable), loop.mask)
        totals = [Carried(variable, values.zero, final)]
        loop.carried += totals
    total = totals[0]
    inner.initial, total.next, total.operator = total.variable, final, operator
    return True


def _works(statement: Statement, loop: Loop) -> bool:
    if isinstance(statement, If):
        return any(_works(s, loop) for s in each([statement]) if not isinstance(s, If))
    if isinstance(statement, Store):
        varying = sum(inner.bit for inner in loops_in([loop]))
        return shows(statement) and bool(statement.address.loops & varying)
    return not isinstance(statement, Assign)


def _summands(total: Node, sources: dict[Node, list[Node]], operator: str) -> set[Node]:
    """What a value is made from by copies and one operator alone."""
    seen, pending = {total}, [total]
    for node in pending:
        if node.op in _COPIES or family(node) == operator:
            fresh = {*(sources.get(node) or node.args[node.op == "select" :])} - seen
            seen |= fresh
            pending += fresh
    return seen
