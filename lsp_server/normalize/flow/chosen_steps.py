"""The start and the step of a counter, where tests outside its loop choose them."""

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
    found = _step(following, variable, bit, values, {}) if following.op == "select" else None
    return None if found is None or found.loops & bit else found


def _step(value: Node, variable: Node, bit: int, values: Algebra, known: dict[Node, Node]) -> Node:
    """Tests in a row share their arms, so `known` has each arm's."""
    if value not in known:
        is_chosen = value.op == "select" and not value.args[0].loops & bit
        steps = [_step(arm, variable, bit, values, known) for arm in value.args[1:] if is_chosen]
        if steps and not any(step.loops & bit for step in steps):
            known[value] = values.select(value.args[0], *steps)
        else:
            known[value] = values.subtract(value, variable)
    return known[value]
