"""How much a loop nest does at a problem size: iterations, flops and bytes after reuse."""

import math
from collections import Counter
from copy import copy
from dataclasses import dataclass, field

from lsp_server.normalize.facts import Access, Array, Facts, LoopFacts, Stride

ELEMENTS = 1 << 26
"""At the large size, the array of highest rank has this many elements."""
_MAX_ITERATIONS = 1e11
_ROW_LENGTH = 30  # of a loop whose bounds are read from an array: a sparse row, a neighbour list
_SHORT = 32
_STEPS = 100  # of a loop that no subscript depends on, or that has no counter
_STREAMED = ("unit", "invariant")
_MATH_FLOPS = 20
_DIVISION_FLOPS = 7
_CALL_OPERATIONS = 50


@dataclass
class Demand:
    double_flops: float = 0
    single_flops: float = 0
    integer_operations: float = 0
    branches: float = 0
    iterations: float = 0
    bytes: dict[Stride, float] = field(default_factory=dict)
    arrays: dict[object, float] = field(default_factory=dict)
    """The bytes touched in each."""
    written: set[object] = field(default_factory=set)
    counted_flops: float = 0
    """With a division or a call to libm as one."""
    chained: float = 0
    """The iterations of innermost loops that carry a floating-point value."""
    recurrent: float = 0
    """Those of them in which that value is no reduction."""
    scalar_operations: float = 0
    """Those in loops that call, gather or jump, which a CPU's compiler does not vectorise."""

    @property
    def flops(self) -> float:
        return self.double_flops + self.single_flops

    @property
    def footprint(self) -> float:
        return sum(self.arrays.values())

    def add(self, other: "Demand", times: float) -> None:
        """Its operations only."""
        self.double_flops += times * other.double_flops
        self.single_flops += times * other.single_flops
        self.integer_operations += times * other.integer_operations
        self.branches += times * other.branches
        self.iterations += times * other.iterations
        self.counted_flops += times * other.counted_flops
        self.chained += times * other.chained
        self.recurrent += times * other.recurrent
        self.scalar_operations += times * other.scalar_operations


@dataclass(frozen=True)
class _Stream:
    """Neighbours in one array share their cache lines: they are one stream."""

    access: Access
    nest: tuple[int, ...]
    """The loops around it, outermost first."""
    moving: frozenset[int]
    steps: tuple[int, ...]
    """In bytes, in each of `nest`; 0 where that is not a plain number."""
    place: object


@dataclass(frozen=True)
class _Parts:
    """What a nest does, whatever the size: one iteration of each loop, and its streams."""

    bodies: list[tuple[tuple[int, ...], Demand]]
    streams: list[_Stream]


class Workload:
    """A function's loops at the size n. Every bound that is not a constant is taken to be n."""

    def __init__(self, facts: Facts, size: float) -> None:
        self.facts = facts
        self.symbols = facts.symbols
        self.size = size
        self._tops = {loop.id: top for top in facts.loops for loop in top.nest()}
        self._parts: dict[tuple[int, bool], _Parts] = {}
        self._demands: dict[tuple[int, float, bool, int], Demand] = {}
        self._loops_of: dict[int, frozenset[int]] = {}
        indexing = {
            loop for x in facts.all_loops() for a in x.accesses for loop in self.loops_of(a)
        }
        self._scaling = [(x, x.id in indexing or not x.children) for x in facts.all_loops()]
        self._limits = {x.id: limit for x in facts.all_loops() if (limit := _short_extent(x))}
        self.trips = {loop.id: self._trips(loop, scales) for loop, scales in self._scaling}

    def loops_of(self, access: Access) -> frozenset[int]:
        found = self._loops_of.get(id(access))
        if found is None:
            names = {name for offset in access.offsets for factors, _ in offset for name in factors}
            varies = (self.symbols[name].varies for name in names)
            found = self._loops_of[id(access)] = access.array.varies.union(*varies)
        return found

    def at(self, size: float) -> "Workload":
        other = copy(self)
        other.size, other._demands = size, {}
        other.trips = {x.id: other._trips(x, scales) for x, scales in self._scaling}
        return other

    def footprint_around(self, loop: LoopFacts) -> float:
        """Of its whole nest. One row fits in any cache, but the next run is on another row."""
        return self.demand(self._tops[loop.id], 0).footprint

    def per_iteration(self, loop: LoopFacts) -> tuple[int, float]:
        """The flops and the bytes of its own body."""
        single = copy(self)
        single.trips = {loop.id: 1}
        single.size, single._demands = 1, {}
        demand = single.demand(loop, 0, whole=False)
        return round(demand.counted_flops), sum(demand.bytes.values())

    def _trips(self, loop: LoopFacts, scales: bool) -> float:
        if (fixed := loop.fixed_trips) is not None:
            return fixed
        if loop.id in self._limits:
            return self._limits[loop.id]
        bounds = [self.symbols[name] for factors, _ in loop.trips or () for name in factors]
        if any(bound.varies and bound.kind != "index" for bound in bounds):
            return min(_ROW_LENGTH, self.size)
        if not scales or (not loop.counted and loop.children):
            return _STEPS
        if not loop.counted:
            return min(_ROW_LENGTH, self.size)
        return self.size / 2 if any(bound.varies for bound in bounds) else self.size

    def demand(
        self, loop: LoopFacts, cache_bytes: float, *, whole: bool = True, sharers: int = 1
    ) -> Demand:
        """Of one run of the loop; or, if not `whole`, of its own body without its inner loops.

        `sharers` iterations run in step, and fetch once what they all read.
        """
        key = loop.id, cache_bytes, whole, sharers
        if key in self._demands:
            return self._demands[key]
        if (loop.id, whole) not in self._parts:
            self._parts[loop.id, whole] = self._parts_of(loop, whole=whole)
        parts, demand = self._parts[loop.id, whole], Demand()
        for nest, body in parts.bodies:
            demand.add(body, math.prod([self.trips[number] for number in nest]))
        for stream in parts.streams:
            moved, touched = self._traffic(stream, cache_bytes, sharers)
            stride, place = stream.access.stride, stream.place
            demand.bytes[stride] = demand.bytes.get(stride, 0) + moved
            demand.arrays[place] = max(touched, demand.arrays.get(place, 0))
            if stream.access.write:
                demand.written.add(place)
        self._demands[key] = demand
        return demand

    def _parts_of(self, loop: LoopFacts, *, whole: bool) -> _Parts:
        bodies, streams = [], {}
        pending: list[tuple[LoopFacts, tuple[int, ...]]] = [(loop, (loop.id,))]
        for inner, nest in pending:
            bodies.append((nest, _one_iteration(inner)))
            blocks = _blocks(inner)
            for access in inner.accesses:
                if access.moves_data:
                    moving = self.loops_of(access)
                    place = access.array.id, _field(access, inner, blocks)
                    steps = self._steps(access, nest)
                    streams[place, moving, access.write] = _Stream(
                        access, nest, moving, steps, place
                    )
            pending += [(child, (*nest, child.id)) for child in inner.children] if whole else []
        return _Parts(bodies, list(streams.values()))

    def _steps(self, access: Access, nest: tuple[int, ...]) -> tuple[int, ...]:
        steps = dict(access.offsets[-1]) if len(access.offsets) == 1 else {}
        symbols = [(self.symbols[name], factors[1:]) for factors in steps for name in factors]
        only_indices = all(not s.varies or (s.kind == "index" and not by) for s, by in symbols)
        return tuple(abs(steps.get((number,), 0)) * only_indices for number in nest)

    def _traffic(self, stream: _Stream, cache_bytes: float, sharers: int) -> tuple[float, float]:
        """The bytes that come from memory, and the bytes touched."""
        access, nest = stream.access, stream.nest
        moved = touched = float(access.size)
        inner: set[int] = set()
        for number, step in zip(nest[::-1], stream.steps[::-1], strict=True):
            trips = self.trips[number]
            if step and step in inner and touched < cache_bytes / 2:  # a sliding window
                moved = touched = touched + step * (trips - 1)
            elif number in stream.moving:
                inner.add(step)
                touched *= trips
                moved *= trips
            elif touched > cache_bytes / 2:
                moved *= max(trips / sharers, 1)
        if access.stride == "indirect" and len(access.offsets) == 1:
            # Gathers revisit an array that is about as long as the outermost loop.
            touched = min(touched, access.size * max(self.size, self.trips[nest[0]]))
            moved = min(moved, 2 * touched) if len(nest) > 1 else moved
        return moved, touched


def _blocks(loop: LoopFacts) -> set[Array]:
    """The arrays of which it writes several parts, an unknown distance apart."""
    writes = [access for access in loop.accesses if access.write]
    parts = {(a.array, tuple(term for term in a.offsets[-1] if term[0])) for a in writes}
    return {array for array, count in Counter(array for array, _ in parts).items() if count > 1}


def _field(access: Access, loop: LoopFacts, blocks: set[Array]) -> object:
    """Which part of a record it is, or which of the arrays in one block of storage."""
    offset = dict(access.offsets[-1])
    if access.stride == "unit" and access.array in blocks:
        return tuple(sorted(term for term in offset.items() if term[0]))
    step = abs(offset.get((loop.id,), 0))
    return offset.get((), 0) % step if step > access.size else 0


def _one_iteration(loop: LoopFacts) -> Demand:
    """Without its inner loops and its bytes."""
    work = loop.work
    extra = _MATH_FLOPS * work.math_calls + _DIVISION_FLOPS * work.divisions
    is_single = work.single_flops > work.double_flops
    moving = [access for access in loop.accesses if access.moves_data]
    scalar = loop.calls or work.math_calls or any(a.stride not in _STREAMED for a in moving)
    integers = work.integer_operations + work.bit_operations
    floats = [scalar for scalar in loop.scalars if scalar.is_float and not loop.children]
    return Demand(
        double_flops=work.double_flops + extra * (not is_single),
        single_flops=work.single_flops + extra * is_single,
        integer_operations=integers + _CALL_OPERATIONS * len(loop.calls),
        branches=work.branches,
        iterations=1,
        counted_flops=work.flops + work.math_calls,
        chained=bool(floats),
        recurrent=any(not (scalar.operator or scalar.role) for scalar in floats),
        scalar_operations=work.flops + extra + len(moving) if scalar else 0,
    )


def _short_extent(loop: LoopFacts) -> int | None:
    """A loop through a short dimension of a declared array makes no more iterations than fit.

    A longer one is taken to be set for each run, as old codes do with a parameter.
    """
    extents = []
    for access in (a for inner in loop.nest() for a in inner.accesses if len(a.offsets) == 1):
        array, step = access.array, abs(dict(access.offsets[0]).get((loop.id,), 0))
        around = [size for size in (array.size, *array.strides) if size and size > step > 0]
        if around and step in array.all_strides:
            extents.append(min(around) // step)
    return min((extent for extent in extents if 1 < extent <= _SHORT), default=None)


def large_size(facts: Facts, elements: float = ELEMENTS) -> float | None:
    """The n at which advice is given, or None if constant bounds fix the size."""
    probe = Workload(facts, ELEMENTS)
    scaling = {name for name, trips in probe.trips.items() if trips >= ELEMENTS / 2}
    if not scaling:
        return None
    accesses = [access for loop in facts.all_loops() for access in loop.accesses]
    used = [{n for offset in a.offsets for factors, _ in offset for n in factors} for a in accesses]
    # A pointer to a row stands for the index that chose it.
    rank = max(
        [
            1,
            *(
                len((names | a.array.varies) & scaling)
                for names, a in zip(used, accesses, strict=True)
            ),
        ]
    )
    depth = max(_depth(loop, scaling) for loop in facts.loops)
    return float(min(elements ** (1 / rank), _MAX_ITERATIONS ** (1 / depth)))


def _depth(loop: LoopFacts, scaling: set[int]) -> int:
    return (loop.id in scaling) + max(
        (_depth(child, scaling) for child in loop.children), default=0
    )
