"""What this package hands on: source functions, with their code and their place in the source."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from lsp_server.binary.image import Image, Range

Language = Literal["c", "c++", "fortran"]
Kind = Literal["none", "integer", "float", "pointer", "aggregate"]
Pointer = Literal["stack", "frame"]
Returned = Kind | Literal["long double"]

_SYSTEM_FOLDERS = ("/usr/include/", "/usr/lib/", "/usr/lib64/")


class Position(NamedTuple):
    file: str
    line: int
    column: int | None = None


class Arity(NamedTuple):
    """How many arguments of each kind a function takes. Pointers are integers."""

    integers: int
    floats: int


@dataclass(frozen=True)
class Span:
    file: str
    line: int
    end_line: int

    def holds(self, position: Position) -> bool:
        return position.file == self.file and self.line <= position.line <= self.end_line


@dataclass(frozen=True)
class LineTable:
    """`positions[i]` holds from `addresses[i]` up to the next address."""

    addresses: Sequence[int] = ()
    positions: Sequence[Position | None] = ()
    starts: Mapping[int, Sequence[Position]] = field(default_factory=dict)
    """The statements that start at an address. In optimised C its instruction may be another's."""
    branches: Mapping[int, int] = field(default_factory=dict)
    """DWARF's discriminators, by address: they tell apart the paths through one line."""

    def at(self, address: int) -> Position | None:
        index = bisect_right(self.addresses, address) - 1
        return self.positions[index] if index >= 0 else None

    def within(self, start: int, end: int) -> list[tuple[int, Position]]:
        first = max(bisect_right(self.addresses, start) - 1, 0)
        last = bisect_right(self.addresses, end - 1)
        rows = zip(self.addresses[first:last], self.positions[first:last], strict=True)
        return [(max(address, start), position) for address, position in rows if position]


@dataclass(frozen=True)
class Variable:
    """A variable lies at `frame` from the stack pointer on entry, at `address`, or elsewhere."""

    name: str
    kind: Kind
    size: int | None
    parameter: bool = False
    frame: int | None = None
    relative: tuple[Pointer, int] | None = None
    """Its offset from what a register holds after the prologue. The code tells `frame` then."""
    address: int | None = None
    indirect: bool = False
    """The location holds the variable's address: a Fortran dummy or automatic array."""
    restrict: bool = False
    """Nothing else names its elements: C's `restrict`, or Fortran's rule for all but pointers."""
    rank: int = 0
    """How many subscripts it takes."""
    open_ended: bool = False
    """An array whose last extent is not declared, as in `a(lda, *)`."""
    strides: tuple[int, ...] = ()
    """In bytes and largest first, if its declaration fixes them all."""
    declared: Position | None = None
    """Without its file."""
    members: tuple[tuple[int, str], ...] = ()
    """The offset of each member of what it is or points to, with its `.name` or `->name`."""


@dataclass(frozen=True)
class Inline:
    """One place where the compiler put a callee's body."""

    name: str
    qualified_name: str
    symbol: str | None
    declared: Position | None
    called: Position | None
    ranges: tuple[Range, ...]
    children: tuple["Inline", ...]
    entry: int | None = None
    """Where its body starts, if the compiler says."""
    returns_pointer: bool = False
    instance: str = ""
    """Its symbol, or the name and arguments of a local template, for which gcc records none."""

    def covers(self, address: int) -> bool:
        return bisect_right(self._edges, address) % 2 == 1

    @cached_property
    def _edges(self) -> list[int]:
        """Where its code starts and ends in turn."""
        edges: list[int] = []
        for start, end in sorted(self.ranges):
            if edges and start <= edges[-1]:
                edges[-1] = max(edges[-1], end)
            elif start < end:
                edges += start, end
        return edges


@dataclass(frozen=True)
class Function:
    """One source function. `entry` is the body that stands for all of `symbols`."""

    name: str
    qualified_name: str
    symbols: tuple[str, ...]
    entry: int
    language: Language
    source: Span | None = None
    producer: str = ""
    returns: Returned | None = None
    inlines: tuple[Inline, ...] = ()
    variables: tuple[Variable, ...] = ()
    inlined_into: str | None = None
    """For a function with no symbol of its own: the symbol that holds its code."""
    instance: str = ""
    """As its `Inline` has it. That tells a template's instances apart."""
    clones: tuple["Function", ...] = ()
    """Its other bodies, if it has only those that the optimiser specialised for constants."""

    @property
    def is_folded(self) -> bool:
        """gcc found it identical to another, and gave it that one's code with no lines."""
        return self.source is not None and not self.producer

    def is_copied_as(self, inline: Inline) -> bool:
        """Whether that is a recursive call."""
        if self.source is None or inline.declared is None or inline.name != self.name:
            return False
        return inline.declared[:2] == (self.source.file, self.source.line)

    def all_inlines(self) -> list[Inline]:
        """Those within others too."""
        found = list(self.inlines)
        for inline in found:
            found += inline.children
        return found


@dataclass(frozen=True)
class Program:
    image: Image
    lines: LineTable
    functions: tuple[Function, ...]
    problems: tuple[str, ...] = ()
    dead_ends: frozenset[int] = frozenset()
    """The addresses after calls that never return. The code there belongs to another path."""
    arities: Mapping[str, Arity] = field(default_factory=dict)
    """By symbol, of the functions whose prototypes are known."""


def is_system_file(path: str) -> bool:
    return path.startswith(_SYSTEM_FOLDERS) or "/include/c++/" in path
