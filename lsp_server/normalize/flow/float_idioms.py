"""What compilers write for the odd floating-point cases that the source does not spell out."""

from math import ldexp

from lsp_server.normalize.flow.values import Node, Values
from lsp_server.normalize.lift.instruction import ALWAYS, GREATER, LESS

_BEYOND = {"inf": GREATER, "-inf": LESS}

X87_BYTES = 10
"""Those of a long double that are not padding. It takes 16."""
_BIAS = 16383 + 63  # its significand is read as an integer
_MAX_EXPONENT = 959  # a double still holds the result


def extended(bits: int, values: Values) -> Node:
    """The value of an x87 constant."""
    top, significand = divmod(bits, 1 << 64)
    size = ldexp(significand, min((top & 0x7FFF) - _BIAS, _MAX_EXPONENT))
    return values.node("real", (), f"{-size if top & 0x8000 else size:.6g}")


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
