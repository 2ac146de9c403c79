"""What compilers write for the odd floating-point cases that the source does not spell out."""

from lsp_server.normalize.flow.values import Node
from lsp_server.normalize.lift.instruction import ALWAYS, GREATER, LESS

_BEYOND = {"inf": GREATER, "-inf": LESS}


def against_infinity(left: Node, right: Node, outcomes: int) -> int | None:
    """The truth of `x <= inf`, with which gfortran's `minval` looks for a number that is no NaN."""
    for side, flip in ((right, 0), (left, LESS | GREATER)):
        if side.op == "real" and side.data in _BEYOND:
            never = _BEYOND[side.data] ^ flip
            return {never: 0, ALWAYS ^ never: 1}.get(outcomes)
    return None


def is_doubled_half(value: Node) -> bool:
    """So x86 converts an unsigned integer whose top bit is set."""
    half = value.args[0] if value.op == "fadd" and value.args[0] is value.args[1] else value
    return half is not value and half.op == "to_float" and half.args[0].op == "or"
