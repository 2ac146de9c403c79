"""Undoes gcc's guess at the target of a virtual call.

It compares the table's entry with the likeliest method, and inlines that one. The call on the other
side of the test is the source's.
"""

from lsp_server.normalize.flow.algebra import Algebra
from lsp_server.normalize.flow.blocks import Block, Graph
from lsp_server.normalize.flow.induction import Induction
from lsp_server.normalize.flow.values import Node, atoms
from lsp_server.normalize.lift.instruction import EQUAL, GREATER, LESS

_MAX_BLOCKS = 3


def remove_guesses(graph: Graph, induction: Induction) -> bool:
    """Changes the graph's edges, so that it must be analysed again. Returns whether it did."""
    found = False
    for block in (block for block in graph.blocks if block.ending == "branch"):
        test = induction.resolve(induction.trace.conditions[block])
        if test.op != "compare" or test.data not in ((EQUAL, 0), (LESS | GREATER, 0)):
            continue
        general = block.successors[test.data[0] == EQUAL]
        sides = test.args, test.args[::-1]
        is_guess = any(_is_method(x, induction.values) and _may_be_entry(y) for x, y in sides)
        if is_guess and _calls_pointer(general):
            block.ending, block.successors, found = "next", [general], True
    return found


def _is_method(value: Node, values: Algebra) -> bool:
    is_fixed = value.terms in ((), values.origin.terms)
    return is_fixed and (values.image.callee(value.constant) or "").startswith("_ZN")


def _may_be_entry(value: Node) -> bool:
    """A pointer that the source tests itself is an argument, a global or a field."""
    if value.op == "load":
        return any(part.op not in ("argument", "origin") for part in atoms(value.args[0]))
    return value.op != "argument"


def _calls_pointer(block: Block) -> bool:
    for _ in range(_MAX_BLOCKS):
        if block.ending != "next" or not block.successors:
            break
        block = block.successors[0]
    return block.ending == "call" and block.callee is None
