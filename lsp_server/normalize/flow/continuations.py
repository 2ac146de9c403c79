"""Finds a loop's copy of itself, which jump threading nests in it for one side of a fixed test.

Such a copy ends both loops when its counter runs out, and returns to the outer one only by a test
that never changes. No loop of the source does that.
"""

from lsp_server.normalize.flow.blocks import Cycle, Graph
from lsp_server.normalize.flow.cycles import rejoin
from lsp_server.normalize.flow.induction import Induction


def rejoin_copies(graph: Graph, induction: Induction) -> bool:
    """Changes the graph's edges, so that it must be analysed again. Returns whether it did."""
    nests = 0
    for cycle in graph.cycles:
        # The counters of the others in its nest are only known anew after that.
        if not cycle.mask & nests and _goes_on(cycle, induction):
            nests |= cycle.mask
            rejoin(cycle)
    return bool(nests)


def _goes_on(cycle: Cycle, induction: Induction) -> bool:
    count, outer = induction.counts[cycle], cycle.parent
    if outer is None or not count.tests or cycle.irreducible:
        return False
    returns = [
        block
        for block in count.exits
        if any(outer.holds(x) and not cycle.holds(x) for x in block.successors)
    ]
    if any(block in count.tests or block.ending != "branch" for block in returns):
        return False
    tests = [induction.resolve(induction.trace.conditions[block]) for block in returns]
    return bool(tests) and not any(test.loops & (cycle.bit | outer.bit) for test in tests)
