"""One thing that bears on a loop's verdict, and the phrases for it."""

from dataclasses import dataclass
from typing import Literal

from lsp_server.binary.program import Position
from lsp_server.normalize.facts import Array, Role

Kind = Literal["parallel", "conditional", "serial", "unknown"]

MAX_NAMED = 4


@dataclass(frozen=True)
class Finding:
    """The text of a conditional one starts with "if"."""

    kind: Kind
    text: str
    position: Position | None = None
    distance: int | None = None
    """In iterations, from the write of an element to its read."""
    is_array_sum: bool = False
    role: Role | None = None
    """It goes away if the loop is rewritten as that."""
    unlikely: bool = False
    scratch: Array | None = None


def at(position: Position | None) -> str:
    return f" (line {position.line})" if position else ""


def array_name(array: Array) -> str:
    return f"`{array.name}`" if array.name else "an array"
