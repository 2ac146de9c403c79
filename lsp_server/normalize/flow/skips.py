"""Finds the iterations that the optimiser steps over, as that of the centre among its neighbours.

For `if (k == 0) continue` it may write `k = k == 0 ? 1 : k`, which leaves `k` no fixed step. The
loop is taken to run that iteration too, so it can only gain accesses.
"""

from lsp_server.normalize.flow.algebra import Algebra
from lsp_server.normalize.flow.execute import Trace
from lsp_server.normalize.flow.values import Node, walk, without_constant
from lsp_server.normalize.lift.instruction import EQUAL
from lsp_server.normalize.loopnest.statements import Carried


def without_skips(trace: Trace, values: Algebra) -> dict[Node, Node]:
    """Each value that such a test chooses, with what it is in the other iterations."""
    carried = (c for group in trace.carried.values() for c in group)
    tests = {without_constant(c.next).args[0] for c in carried if _skips(c, values)}
    choices = (node for node in (values.nodes if tests else ()) if node.op == "select")
    return {choice: choice.args[2] for choice in choices if choice.args[0] in tests}


def _skips(carried: Carried, values: Algebra) -> bool:
    choice, step = without_constant(carried.next), carried.next.constant
    if choice.op != "select" or not step or choice.args[2] is not carried.variable:
        return False
    test, ahead, _ = choice.args
    if test.op != "compare" or test.data != (EQUAL, 0):
        return False
    skipped = values.subtract(ahead, values.integer(step))
    if test.args[1] is values.zero and skipped is values.zero:  # `(i | j | k) == 0`
        return carried.variable in walk(test.args[:1], lambda node: node.op == "or")
    return carried.variable in test.args and skipped in test.args
