"""What one instruction does, as templates over the state before it.

A template is a nested tuple, `(operation, operand, ...)`. It does not depend on the instruction's
address, so one is shared by every occurrence of the same bytes. Three simplifications hold:

- Integers have no width, except that a cut to 8 or 16 bits is kept as a mask.
- All condition flags are one register, which holds the two values last compared. A condition is
  the set of outcomes (less, equal, greater) for which it is true.
- A vector register is a `pair`: the lanes at byte 0 and byte 8. Other lanes repeat those,
  and what an instruction puts into them is only noted as used.
"""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

Template = tuple[Any, ...]
Flow = Literal["next", "jump", "branch", "call", "return", "stop"]

FLAGS = -1
DISCARD = -2
"""Takes a value that is read only for the record."""
LESS, EQUAL, GREATER = 1, 2, 4
ALWAYS = LESS | EQUAL | GREATER

LIFT_ADDRESS = 0x7A5B_0000_0000
"""Everything is lifted here, so that a constant near it is known to be relative to the pc."""

ZERO: Template = ("int", 0)
ONE: Template = ("int", 1)


@dataclass(frozen=True, slots=True)
class Instruction:
    length: int
    mnemonic: str
    writes: tuple[tuple[int, Template], ...] = ()
    stores: tuple[tuple[Template, Template, int], ...] = ()
    """Address, value and size."""
    flow: Flow = "next"
    target: Template | None = None
    condition: Template | None = None
    lane_bytes: int = 0
    """The element size of vector arithmetic; 0 for anything else."""
    lanes: int = 0
    opaque: bool = False
    """It was not understood, in whole or in part."""
    atomic: bool = False
    hides: tuple[Template, ...] = ()
    """What it puts into lanes that are not followed."""
    reads: frozenset[int] = field(init=False, compare=False)
    sets: frozenset[int] = field(init=False, compare=False)
    """The registers that it reads, and those that it writes."""
    without_flags: tuple[tuple[int, Template], ...] = field(init=False, compare=False)
    """Its writes, for when nothing reads its flags. A comparison may still read memory."""

    def __post_init__(self) -> None:
        templates = self.writes, self.stores, self.target, self.condition, self.hides
        object.__setattr__(self, "reads", _shared(frozenset(registers_in(templates))))
        object.__setattr__(self, "sets", _shared(frozenset([r for r, _ in self.writes])))
        plain = tuple([write for write in self.writes if write[0] != FLAGS])
        is_same = not plain or len(plain) == len(self.writes)
        object.__setattr__(self, "without_flags", self.writes if is_same else plain)

    @property
    def loads(self) -> bool:
        """Whether it sets a register from memory."""
        return "load" in str(self.writes)


@lru_cache(maxsize=4096)
def _shared(registers: frozenset[int]) -> frozenset[int]:
    return registers


def constant(value: int, size: int = 8) -> Template:
    if abs(value - LIFT_ADDRESS) < 1 << 33:
        return ("pc", value - LIFT_ADDRESS)
    if size >= 4:
        bits = 32 if value < 1 << 32 else 64
        value &= (1 << bits) - 1
        value -= (value >> (bits - 1)) << bits
    return ("int", value)


def low(value: Template) -> Template:
    if value[0] == "pair":
        return value[1]  # type: ignore[no-any-return]
    return ("low", value) if value[0] == "reg" else value


def high(value: Template) -> Template:
    if value[0] == "pair":
        return value[2]  # type: ignore[no-any-return]
    return ("high", value) if value[0] == "reg" else value


def load(address: Template, size: int) -> Template:
    if size < 16:
        return ("load", address, size)
    return ("pair", ("load", address, size), ("load", ("add", address, ("int", 8)), 8))


def registers_in(templates: tuple[Any, ...]) -> set[int]:
    """Those that a template reads, or any in a nest of tuples."""
    found, pending = set(), [templates]
    for template in pending:
        if template and template[0] == "reg":
            found.add(template[1])
        elif template and template[0] == "flag":
            found.add(FLAGS)
        else:
            pending += [part for part in template if type(part) is tuple]
    return found


def references(template: Template) -> list[Template]:
    """The `pc` and `page` leaves."""
    if template[0] in ("pc", "page"):
        return [template]
    return [leaf for part in template[1:] if type(part) is tuple for leaf in references(part)]


def mirrored(outcomes: int) -> int:
    return (
        outcomes & EQUAL | (GREATER if outcomes & LESS else 0) | (LESS if outcomes & GREATER else 0)
    )
