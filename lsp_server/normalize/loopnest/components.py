"""Removes the loops with which gfortran sets up, copies and frees the elements of an array.

They are no loops of the source, and the optimiser drops most of their stores. Only the C and the
model's facts rest on this. Verdicts and costs do not.
"""

from itertools import islice

from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS
from lsp_server.normalize.flow.values import Node, walk
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.merges import choices
from lsp_server.normalize.loopnest.statements import (
    Call,
    Loop,
    Read,
    Statement,
    Store,
    assignments,
    each,
    is_block_move,
    loops_in,
    operands,
    replace,
)

_MEMORY = ("malloc", "realloc", "free")


def fold_components(body: list[Statement], context: Context) -> bool:
    """Returns whether there were any."""
    loops = [loop for loop in loops_in(body) if loop.counted]
    calls = [
        s for s in (each(body) if loops else ()) if isinstance(s, Call) and s.symbol in _MEMORY
    ]
    if not calls:
        return False
    lines = {
        x: line for x in loops if (line := context.line(x.site)) and _only_moves(x, line, context)
    }
    # Only gfortran's own loops allocate or free an element's parts on the line of their head.
    managed = {line for loop, line in lines.items() if any(s in calls for s in each(loop.body))}
    made = {result: context.line(call.site) for call in calls for result in call.results}
    merges, folded = assignments(body), dict[Statement, list[Statement]]()
    for loop, line in lines.items():
        stores = [s for s in each(loop.body, into_loops=False) if isinstance(s, Store)]
        roots = {x for s in stores for x in choices(context.base(s.address).root, merges)}
        is_new = {made.get(root) for root in roots if root.terms} == {line}
        if line in managed or (is_new and _sets_alike(loop, context)):
            folded[loop] = [*islice((s for s in each(loop.body) if s in calls), 1)]
    if folded:
        replace(body, folded.get)
    return bool(folded)


def _only_moves(loop: Loop, line: tuple[str, int], context: Context) -> bool:
    """Whether it computes nothing, and calls only for memory, on its own line."""
    for statement in each([loop]):
        if isinstance(statement, Call):
            is_plain = statement.symbol in _MEMORY or is_block_move(statement)
            if not is_plain or context.line(statement.site) != line:
                return False
        elif any(value.op in FLOAT_OPERATIONS for value in operands(statement)):
            return False
    return True


def _sets_alike(loop: Loop, context: Context) -> bool:
    """Whether every element gets the same, be it a number or a copy of a record."""
    stores = [s for s in each(loop.body) if isinstance(s, Store)]
    written = {context.base(store.address) for store in stores}
    reads = [s for s in each(loop.body) if isinstance(s, Read) and s.address.loops & loop.bit]
    parts = list(walk([store.value for store in stores], _is_arithmetic))
    places = [s.address for s in reads] + [x.args[0] for x in parts if x.op == "load"]
    counts = any(x.op in ("index", "phi") and x.loops & loop.bit for x in parts)
    return not counts and all(context.base(x) in written for x in places if x.loops & loop.bit)


def _is_arithmetic(node: Node) -> bool:
    return node.op not in ("load", "compare")
