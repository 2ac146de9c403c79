"""The operations that P-code names and does not define: most are NEON's.

Saturation, halving and rounding are left out, as they change neither a stride nor a reduction.
"""

from collections.abc import Callable
from functools import partial, reduce

from lsp_server.normalize.lift.instruction import Template, high, low

_INTEGER = {
    "smin": "min", "umin": "min", "smax": "max", "umax": "max", "sshl": "shl", "ushl": "shl",
    "sqadd": "add", "uqadd": "add", "shadd": "add", "uhadd": "add", "srhadd": "add",
    "urhadd": "add", "sqsub": "sub", "uqsub": "sub", "sqdmulh": "mul", "sqrdmulh": "mul",
    "uaddl": "add", "saddl": "add", "MP_INT_ABS": "abs",
}  # fmt: skip
_FLOAT = {"fmin": "fmin", "fminnm": "fmin", "fmax": "fmax", "fmaxnm": "fmax"}


def named(
    name: str, operands: list[Template], size: int, *, packed: bool
) -> tuple[Template, int] | None:
    """Its value of `size` bytes, and the element size if that is arithmetic on all lanes.

    The last operand of a `packed` one is its element size.
    """
    name = name.removeprefix("NEON_")
    element = operands[-1][1] if packed else size
    inputs = operands[:-1] if packed else operands
    if scalar := _scalar(name, element):
        first, second = (scalar(*map(lane, inputs)) for lane in (low, high))
        return (("pair", first, second), element) if size >= 16 else (first, 0)
    if name.endswith(("p", "v")) and (scalar := _scalar(name[:-1], element)):
        # It joins neighbouring lanes, or all of them.
        joined = [scalar(low(vector), high(vector)) for vector in inputs]
        return ("pair", *joined) if size >= 16 and joined[1:] else joined[0], 0
    return None


def _scalar(name: str, size: int) -> Callable[..., Template] | None:
    if name in _INTEGER:
        return lambda *inputs: (_INTEGER[name], *inputs)
    if name in _FLOAT:
        return lambda *inputs: ("float", _FLOAT[name], size, *inputs)
    if name in ("scvtf", "ucvtf"):  # a second input places the binary point
        return lambda value, *_: ("float", "to_float", size, value)
    if name == "uabd":
        return distance
    if name in ("saba", "uaba"):
        return lambda total, left, right: ("add", total, distance(left, right))
    if swapped := {"swap_bytes": size, "rev16": 2, "rev32": 4}.get(name):
        return partial(_swap_bytes, swapped)
    return None


def distance(left: Template, right: Template) -> Template:
    return ("abs", ("sub", left, right))


def _swap_bytes(size: int, value: Template) -> Template:
    parts: list[Template] = [
        (
            "shl",
            ("and", ("shr", value, ("int", shift)), ("int", 255)),
            ("int", 8 * size - 8 - shift),
        )
        for shift in range(0, 8 * size, 8)
    ]
    return reduce(lambda whole, part: ("or", whole, part), parts)
