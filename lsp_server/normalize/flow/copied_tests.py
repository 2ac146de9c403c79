"""Finds the test after an inner loop, which the optimiser copied to the path that skips it."""

from lsp_server.normalize.flow.blocks import Block
from lsp_server.normalize.flow.induction import Induction
from lsp_server.normalize.flow.values import Node, walk

_LEFT = ("after", "join")  # by a loop, or by the paths through a vector loop's epilogue


def copied_test(target: Block, induction: Induction) -> tuple[Block, Node] | None:
    """The copy that follows the loop, and its condition, if only such copies lead to `target`."""
    values, found, others = induction.values, {}, set()
    if not (values.optimised and target.loop and target.predecessors[1:]):
        return None
    for source in target.predecessors:
        way = target
        while source.ending == "next" and len(source.predecessors) == 1:
            if induction.trace.statements[source]:
                return None
            way, source = source, source.predecessors[0]
        if source.ending != "branch" or source.loop is not target.loop:
            return None
        test, is_taken = induction.trace.conditions[source], source.successors[0] is way
        found[source] = induction.resolve(test if is_taken else values.negate(test))
        others.add(_onward(source.successors[is_taken]))
    tests = list(found.values())
    if len(others) > 1 or any(test.op != "compare" for test in tests):
        return None
    if not set.intersection(*({x for x in test.args if x.loops} for test in tests)):
        return None
    later = [pair for pair in found.items() if any(x.op in _LEFT for x in walk(pair[1:]))]
    return later[0] if 0 < len(later) < len(found) else None


def _onward(block: Block) -> Block:
    while block.ending == "next" and len(block.predecessors) == len(block.successors) == 1:
        block = block.successors[0]
    return block
