"""Rolls up a loop that is so short that one vector of each width, and a scalar tail, replaced it.

The tail's subscripts start where the vectors ended, so that value stands for the loop's index.
Only the C and the model's facts rest on this. Verdicts and costs do not.
"""

from collections import Counter
from functools import partial

from lsp_server.normalize.flow.values import Node, atoms, walk
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.peeled import lines_around
from lsp_server.normalize.loopnest.prune import remove_unused
from lsp_server.normalize.loopnest.statements import (
    Loop,
    Read,
    Statement,
    Store,
    each,
    loops_in,
    replace,
    rewrite,
)

_WHOLE_VECTORS = (-2, -4, -8, -16, -32)


def roll_short_vectors(body: list[Statement], context: Context) -> bool:
    """Returns whether it found any."""
    found = False
    for level in [body, *(loop.body for loop in loops_in(body))]:
        for end, tail in _tails(level, context).items():
            found |= _roll(level, end, tail, context)
    if found:
        remove_unused(body, context)
    return found


def _tails(level: list[Statement], context: Context) -> dict[Node, list[Store]]:
    """The scalar stores of lines that have vector stores and no loop, by where they start."""
    stores = [s for s in each(level, into_loops=False) if isinstance(s, Store)]
    lanes = Counter(store.site for store in stores)
    packed = {context.origin(site) for site, count in lanes.items() if count > 1} - {None}
    loops = loops_in(level, into_loops=False) if packed else []
    taken = {line for loop in loops for line in lines_around(loop, context)}
    # A vector loop's own tail may have a line that the loop has lost.
    looped = [s for x in loops if x.factor > 1 or x.merged for s in each(x.body)]
    arrays = {context.base(s.address) for s in looped if isinstance(s, Store)}
    tails: dict[Node, list[Store]] = {}
    for store in stores:
        if lanes[store.site] == 1 and context.origin(store.site) in packed:
            here = context.position(store.site)
            ends = [atom for atom in atoms(store.address) if _ends_vectors(atom)]
            is_tail = not here or here.line in taken or context.base(store.address) in arrays
            if not is_tail and len(ends) == 1:
                tails.setdefault(ends[0], []).append(store)
    return tails


def _ends_vectors(atom: Node) -> bool:
    parts = walk([atom], lambda node: node.op in ("select", "sum"))
    rounded = any(x.op == "and" and x.args[1].constant in _WHOLE_VECTORS for x in parts)
    return atom.op == "select" and rounded


def _roll(level: list[Statement], end: Node, tail: list[Store], context: Context) -> bool:
    present = set(each(level, into_loops=False))
    firsts = {context.origin(store.site): store for store in reversed(tail) if store in present}
    if not firsts:
        return False
    index = context.new_index()
    iteration: list[Statement] = [
        Store(s.site, s.address, s.value, s.size) for s in tail if s in firsts.values()
    ]
    rewrite(iteration, partial(context.values.substitute, table={end: index}))
    loop = Loop(tail[0].site, index, iteration, counted=True, merged=True)

    def change(statement: Statement) -> list[Statement] | None:
        if not (isinstance(statement, Store | Read) and context.origin(statement.site) in firsts):
            return None
        return [loop] if statement is next(iter(firsts.values())) else []

    replace(level, change, into_loops=False)
    return True
