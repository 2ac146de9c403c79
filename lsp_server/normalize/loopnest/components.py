"""Removes the loops with which gfortran sets up and frees the elements of an allocatable array.

They are no loops of the source, and the optimiser drops most of their stores. Only the C and the
model's facts rest on this. Verdicts and costs do not.
"""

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
    replace,
)


def fold_components(body: list[Statement], context: Context) -> bool:
    """Returns whether there were any."""
    calls = [s for s in (each(body) if loops_in(body) else ()) if isinstance(s, Call)]
    if not any(call.symbol in ("malloc", "free") for call in calls):
        return False
    made = {r: context.line(s.site) for s in calls if s.symbol == "malloc" for r in s.results}
    merges, folded = assignments(body), dict[Statement, list[Statement]]()
    for loop in loops_in(body):
        if (line := context.line(loop.site)) is None or not loop.counted:
            continue
        own = [s for s in each(loop.body) if isinstance(s, Store | Call)]
        if _frees(own) and all(context.line(s.site) == line for s in own if isinstance(s, Call)):
            folded[loop] = [next(s for s in own if isinstance(s, Call))]
            continue
        stores = [s for s in each(loop.body, into_loops=False) if isinstance(s, Store)]
        roots = {
            x for s in stores for x in choices(context.base(s.address).root, merges) if x.terms
        }
        if (
            roots
            and all(made.get(root) == line for root in roots)
            and _sets_alike(loop, own, context)
        ):
            folded[loop] = []
    if folded:
        replace(body, folded.get)
    return bool(folded)


def _frees(work: list[Store | Call]) -> bool:
    """Whether it only frees memory, and clears the pointers to that."""
    symbols = {s.symbol for s in work if isinstance(s, Call)}
    return symbols == {"free"} and not any(s.value.terms for s in work if isinstance(s, Store))


def _sets_alike(loop: Loop, work: list[Store | Call], context: Context) -> bool:
    """Whether every element gets the same, be it a number or a copy of a record and its parts."""
    if any(isinstance(s, Call) and not (s.symbol == "malloc" or is_block_move(s)) for s in work):
        return False
    stores = [s for s in work if isinstance(s, Store)]
    written = {context.base(store.address) for store in stores}
    reads = [s for s in each(loop.body) if isinstance(s, Read) and s.address.loops & loop.bit]
    parts = list(walk([store.value for store in stores], _is_arithmetic))
    places = [s.address for s in reads] + [x.args[0] for x in parts if x.op == "load"]
    counts = any(x.op in ("index", "phi") and x.loops & loop.bit for x in parts)
    return not counts and all(context.base(x) in written for x in places if x.loops & loop.bit)


def _is_arithmetic(node: Node) -> bool:
    return node.op not in ("load", "compare")
