"""The start and the step of a counter, where tests outside its loop choose them."""

from functools import cache

from lsp_server.normalize.flow.algebra import Algebra
from lsp_server.normalize.flow.values import Node


def as_sum(value: Node, values: Algebra) -> Node:
    """`c ? 1 : 0` is known as `c`, so a counter that starts at `c ? 8 : 0` must be `8 * c`."""
    if value.op != "select" or any(arm.terms for arm in value.args[1:]):
        return value
    condition, taken, other = value.args
    return values.add(other, values.scale(condition, taken.constant - other.constant))


def fixed_step(variable: Node, following: Node, bit: int, values: Algebra) -> Node | None:
    """That of a counter of the loop `bit` which an inner loop moves, if that loop runs at all."""
    if following.op != "select":
        return None

    @cache  # tests in a row share their arms
    def step(value: Node) -> Node:
        if value.op == "select" and not value.args[0].loops & bit:
            steps = [step(arm) for arm in value.args[1:]]
            if not any(x.loops & bit for x in steps):
                return values.select(value.args[0], *steps)
        return values.subtract(value, variable)

    found = step(following)
    return None if found.loops & bit else found
