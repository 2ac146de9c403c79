"""Leaves out the test for a NaN that x86 adds to each `==` and `!=` of floating-point numbers."""

from lsp_server.normalize.flow.algebra import Algebra
from lsp_server.normalize.flow.values import Node
from lsp_server.normalize.lift.instruction import EQUAL, GREATER, LESS


def select(condition: Node, taken: Node, other: Node, values: Algebra) -> Node:
    if _is_equality(condition):
        taken, other = (_if_ordered(arm, condition, values) for arm in (taken, other))
    return values.select(condition, taken, other)


def combined(op: str, left: Node, right: Node, values: Algebra) -> Node:
    """Of an `and` or an `or`."""
    for test, rest in ((left, right), (right, left)):
        if _is_equality(test) and (known := _if_ordered(rest, test, values)) is not rest:
            return values.binary(op, test, known)
    return values.binary(op, left, right)


def _is_equality(test: Node) -> bool:
    return test.op == "compare" and bool(test.data[1]) and test.data[0] in (EQUAL, LESS | GREATER)


def _if_ordered(value: Node, test: Node, values: Algebra) -> Node:
    check = value.args[0] if value.op in ("not", "select") else value
    if check.op != "isnan" or check.args[0] not in test.args:
        return value
    return {"isnan": values.zero, "not": values.one}.get(value.op) or value.args[2]
