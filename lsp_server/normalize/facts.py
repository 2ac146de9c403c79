"""What a normaliser hands on: C for the model, and loop facts for the verdicts and the costs.

The C may lose detail. The facts may not: they list every access, and flag what was not understood.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from lsp_server.binary.program import Function, Kind, Position
from lsp_server.normalize.library import Effect

VERSION = 7
"""Changes when the C or the facts change so far that a model must be trained again.

A model records the one that it was trained on. The model card says when a correction keeps it.
"""

Polynomial = tuple[tuple[tuple[int, ...], int], ...]
"""Pairs of a product of symbols and its coefficient. The constant has the empty product."""

ArrayKind = Literal["argument", "global", "local", "heap", "pointer"]
Stride = Literal["invariant", "unit", "strided", "indirect", "irregular"]
Role = Literal["scan", "search"]
"""A sum whose partial values are used; or an extreme value, or what is kept of where it was."""


@dataclass(frozen=True)
class Symbol:
    """An unknown in a polynomial. A loop's index has that loop's `id` as its own."""

    kind: Literal["index", "load", "value"]
    varies: frozenset[int]
    """The loops from one iteration of which to the next it may change."""
    name: str | None = None
    is_last: bool = False
    """It is where a loop stopped."""


@dataclass(frozen=True)
class Array:
    """`heap` is memory that this function allocated; `pointer` is any other pointer."""

    id: tuple[int, int]
    kind: ArrayKind
    name: str | None = None
    restrict: bool = False
    varies: frozenset[int] = frozenset()
    scalar: bool = False
    """Declared as one number."""
    rank: int = 0
    """How many subscripts it is declared with, or 0 if that is not known."""
    strides: tuple[int, ...] = ()
    """Those that its declaration fixes, in bytes and largest first. The last is an element's."""
    declared: Position | None = None
    size: int | None = None
    """In bytes, if it is a global or a local of a fixed size."""
    sized: bool = False
    """Its declaration gives its extents."""
    derived: bool = False
    """Its address was computed, and may lie in any of the function's other arrays."""

    @property
    def all_strides(self) -> tuple[int, ...]:
        """`strides`, if its declaration fixes them all."""
        return self.strides if len(self.strides) == self.rank else ()


@dataclass(frozen=True)
class Access:
    """`offsets` are in bytes, one for each pointer followed: `u[i][j]` may have two."""

    array: Array
    offsets: tuple[Polynomial, ...]
    size: int
    write: bool
    stride: Stride
    """In the loop that holds it. Accesses that leave no gap between them are `unit`."""
    position: Position | None = None
    conditional: bool = False
    atomic: bool = False
    moves_data: bool = True
    """False if the value stays in a register, or another loop or a callee has just fetched it."""
    promoted: bool = False
    """One of the loop's scalars stands for it."""
    accumulates: bool = False
    """A write that adds to what was there."""
    once: frozenset[tuple[int, int]] = frozenset()
    """The loops of which only one iteration makes it, each with a number for that iteration."""
    steers: bool = False
    """A read, the same in every iteration, of an array's own address, extent or stride."""


@dataclass(frozen=True)
class Scalar:
    """A variable that one iteration hands to the next. Only a reduction has an operator."""

    name: str | None
    operator: str | None
    position: Position | None = None
    is_float: bool = False
    is_pointer: bool = False
    only_reloaded: bool = False
    """It is only ever set to values that are the same in every iteration."""
    only_passed: bool = False
    """The loop never sets it, but a callee that gets its address may."""
    only_left: bool = False
    """Every iteration sets it, and only the code after the loop reads it."""
    likely: str | None = None
    """The operator of the reduction that it seems to be, where that could not be proved."""
    role: Role | None = None
    symbol: int | None = None
    """What stands for it in a subscript."""


@dataclass(frozen=True)
class Assigned:
    """A variable that a loop of unoptimised code writes, or whose address it passes to a callee.

    It has no name if it is a member, an element, or what a pointer leads to.
    """

    name: str | None
    kind: Kind
    declared: Position | None
    local: bool
    written: bool
    read_first: bool
    """An iteration may read it before writing it."""
    read_after: bool
    always: bool
    """Every iteration writes it."""
    in_callee: bool
    step: int | None
    """The constant by which every iteration changes it."""


@dataclass(frozen=True)
class Callee:
    name: str
    effect: Effect
    token: str
    position: Position | None = None
    internal: bool = False
    """It is contained in a procedure, and can reach that one's variables."""
    symbol: str | None = None
    inlined: bool = False
    """The compiler put its code in the caller."""


@dataclass(frozen=True)
class Work:
    """Operations in one iteration, those of inner loops apart. Flops include the divisions."""

    double_flops: int = 0
    single_flops: int = 0
    divisions: int = 0
    math_calls: int = 0
    integer_operations: int = 0
    bit_operations: int = 0
    branches: int = 0
    butterflies: int = 0
    """Pairs of values whose sum and whose difference are both taken."""

    @property
    def flops(self) -> int:
        return self.double_flops + self.single_flops


@dataclass(frozen=True)
class LoopFacts:
    """Accesses and calls are those of the loop's own body, in order."""

    id: int
    position: Position | None
    counted: bool
    trips: Polynomial | None
    accesses: tuple[Access, ...]
    scalars: tuple[Scalar, ...]
    calls: tuple[Callee, ...]
    work: Work
    children: tuple["LoopFacts", ...]
    counter: str | None = None
    steppers: tuple[str, ...] = ()
    """Other variables that change by a fixed step in each iteration."""
    exits_early: bool = False
    exit_position: Position | None = None
    conditional: bool = False
    not_understood: tuple[str, ...] = ()
    library: bool = False
    """It is a call to memset or memcpy."""
    threaded: bool = False
    assigned: tuple[Assigned, ...] = ()
    """Those of inner loops too."""
    inlined: tuple[str, ...] = ()
    """The symbols of the callees whose code is part of it."""
    factor: int = 1
    """How many iterations its optimised code does at once. `accesses` are inferred from those."""
    recurs: bool = False
    """Its machine code reads what another iteration writes, whatever `accesses` show."""
    may_recur: bool = False
    """It loads such a place into a lane that is not followed, and may or may not use it."""
    from_lanes: bool = False
    """Its body is the first lane of its vector code, for want of a scalar copy."""
    operations: int = 0
    """The size of its own body, as the same number in every build."""
    is_small_move: bool = False
    """It only copies or fills a block that another build has one store for."""

    @property
    def fixed_trips(self) -> int | None:
        trips = dict(self.trips or ())
        return trips[()] if list(trips) == [()] and trips[()] > 0 else None

    def nest(self) -> Iterator["LoopFacts"]:
        yield self
        for child in self.children:
            yield from child.nest()


@dataclass(frozen=True)
class Facts:
    """`calls` and `work` are those outside any loop."""

    loops: tuple[LoopFacts, ...]
    symbols: Mapping[int, Symbol]
    calls: tuple[Callee, ...]
    work: Work
    optimised: bool
    instructions: int
    not_understood: tuple[str, ...] = ()
    recursive: bool = False
    fortran: bool = False

    def all_loops(self) -> Iterator[LoopFacts]:
        for loop in self.loops:
            yield from loop.nest()


@dataclass(frozen=True)
class Normalised:
    function: Function
    code: str
    addresses: tuple[int | None, ...]
    positions: tuple[Position | None, ...]
    """The instruction and the source position of each line of `code`."""
    facts: Facts
    """Of the loops that `code` shows, among which are no short ones of a fixed length."""
    compiled: Facts
    """Of every loop that the object has."""
    decompiler: str
    note: str | None = None
    """Why `decompiler` is not the one that was asked for."""


@dataclass(frozen=True)
class Refused:
    function: Function
    reason: str
