"""Can two accesses to one array touch the same bytes in different iterations of a loop?

Offsets are first compared as they are. If that proves nothing they are split into subscripts, one
for each stride. The accesses are independent if, whichever iteration comes first, some subscript
must differ. The split holds only while each subscript stays within its dimension: that is proved
from the loop bounds, or follows from the array's declared rank, or is stated as an assumption.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from lsp_server.loops import polynomials as poly
from lsp_server.loops.polynomials import Poly, Range
from lsp_server.loops.rows import Rows, nearest_rows
from lsp_server.normalize.facts import Access, LoopFacts

Outcome = Literal["independent", "rows", "parts", "pointers", "indirect", "dependent"]
"""Independent; or so if its rows, its parts, a table's pointers or an index's values are apart."""

_MIN_ROW = 16  # a smaller constant stride is a step, unless the declaration says otherwise
_MAX_TERMS = 40


@dataclass(frozen=True)
class Placed:
    """An access, and the loops around it that lie inside the loop under test."""

    access: Access
    inner: tuple[LoopFacts, ...]


@dataclass(frozen=True)
class Dependence:
    outcome: Outcome
    distance: int | None = None
    """How many iterations after the write the other access comes, if that is fixed."""


def dependence(write: Placed, other: Placed, nest: Sequence[LoopFacts], rows: Rows) -> Dependence:
    """`nest` runs from the outermost loop to the one under test."""
    pair = _Pair(write, other, nest, rows)
    levels = list(zip(write.access.offsets, other.access.offsets, strict=True))
    found: list[Dependence] = []
    for level, (first, second) in reversed(list(enumerate(levels))):
        last = level == len(levels) - 1
        sizes = (write.access.size, other.access.size) if last else (8, 8)
        result = pair.test(poly.of(first), poly.of(second), sizes)
        if result.outcome in ("independent", "rows", "parts"):
            # Different entries of a table may still point to the same memory.
            one_row = last and all(a == b and not pair.moves(poly.of(a)) for a, b in levels[:-1])
            return result if one_row else Dependence("pointers")
        found.append(result)
    same = write.access.offsets == other.access.offsets
    if any(result.outcome == "indirect" for result in found) and (same or other.access.write):
        return Dependence("indirect")
    return Dependence("dependent", next((r.distance for r in found if r.distance), None))


class _Pair:
    """The second access is in another iteration, so what varies is renamed for it: s to ~s."""

    def __init__(self, write: Placed, other: Placed, nest: Sequence[LoopFacts], rows: Rows) -> None:
        self.loop = loop = nest[-1]
        self.symbols = rows.symbols
        self.array = write.access.array
        self.rank = write.access.array.rank
        self.rows = rows
        last = last_index(loop)
        inner: list[Range] = [(x.id, {}, last_index(x)) for x in reversed(write.inner)]
        for x in reversed(other.inner):
            end = last_index(x)
            inner.append((~x.id, {}, None if end is None else self._primed(end)))
        outer: list[Range] = [(x.id, {}, last_index(x)) for x in reversed(nest[:-1])]
        self.orders = [
            [
                *inner,
                (later, poly.add(poly.symbol(first), poly.number(1)), last),
                (first, {}, last),
                *outer,
            ]
            for first, later in ((loop.id, ~loop.id), (~loop.id, loop.id))
        ]
        self._fitted: dict[object, bool | None] = {}
        self.positive = [poly.of(x.trips) for x in (*nest, *write.inner, *other.inner) if x.trips]

    def moves(self, value: Poly) -> bool:
        return any(map(self.rows.varies, poly.symbols_in(value)))

    def _primed(self, value: Poly) -> Poly:
        return poly.rename(value, lambda name: ~name if self.rows.varies(name) else name)

    def _at_least(self, value: Poly, bound: int, order: list[Range]) -> bool:
        return poly.at_least(value, bound, order, self.positive)

    def _apart(self, gap: Poly, sizes: tuple[int, int], order: list[Range]) -> bool:
        if not any(gap):
            return not -sizes[1] < gap.get((), 0) < sizes[0]
        if self._at_least(gap, sizes[0], order):
            return True
        return self._at_least(poly.add({}, gap, -1), sizes[1], order)

    def test(self, first: Poly, second: Poly, sizes: tuple[int, int]) -> Dependence:
        if len(first) + len(second) > 2 * _MAX_TERMS:
            return Dependence("dependent")
        offsets = first, self._primed(second)
        gap = poly.add(offsets[1], first, -1)
        if all(self._apart(gap, sizes, order) for order in self.orders):
            return Dependence("independent")
        declared = self.rows.declared
        if declared and self._by_dimension(offsets, sizes, declared) == "independent":
            return Dependence("independent")
        by_rows = False
        for layout in self.rows.layouts(first, second, sizes):
            outcome = self._by_dimension(offsets, sizes, layout)
            if outcome == "independent":
                return Dependence("independent")
            by_rows |= outcome == "rows"
        if by_rows:
            return Dependence("rows")
        unknowns = poly.symbols_in(first) | poly.symbols_in(second)
        if any(self.symbols[name].kind == "load" and self.rows.varies(name) for name in unknowns):
            return Dependence("indirect")
        if self._are_parts(poly.add(first, second, -1), first):
            return Dependence("parts")
        distance = self._distance(first, second)
        # So far apart are `u(k, 1)` and `u(k, 2)`, whose extent is what ends the loop.
        is_unshaped = self.rows.fortran and self.array.kind == "global" and not self.array.rank
        if is_unshaped and self.loop.fixed_trips is None and abs(distance or 0) >= _MIN_ROW:
            return Dependence("parts")
        return Dependence("dependent", distance)

    def _are_parts(self, gap: Poly, offset: Poly) -> bool:
        """As in `work(i + iw)`: an unknown that is no bound and no stride lies between them."""
        names = poly.symbols_in(gap)
        sizes = {name for trips in self.positive for name in poly.symbols_in(trips)}
        sizes.update(name for f in offset if any(map(self.rows.varies, f)) for name in f)
        return bool(names - sizes) and not self.moves(gap) and self.moves(offset)

    def _distance(self, first: Poly, second: Poly) -> int | None:
        step, gap = poly.split(first, self.loop.id)[0], poly.add(first, second, -1)
        lead = max(step, key=len, default=None)
        if lead is None or self.loop.id in poly.symbols_in(gap):
            return None
        return round(gap.get(lead, 0) / step[lead]) or None

    def _by_dimension(
        self, offsets: tuple[Poly, Poly], sizes: tuple[int, int], strides: list[Poly]
    ) -> Outcome:
        first, second = offsets
        subscripts, rests = [], []
        for stride in strides:
            rows, first = self.rows.divide(first, stride)
            others, second = self.rows.divide(second, stride)
            if self.rows.wraps(rows) or self.rows.wraps(others):
                return "dependent"
            subscript, gap = poly.add(others, rows, -1), poly.add(second, first, -1)
            # Any split is right for which the rest provably fits. Else it is each access's own.
            rows, rest = nearest_rows(gap, stride)
            if rows and self._fits(rest, stride, sizes):
                subscript, gap = poly.add(subscript, rows), rest
                second = poly.add(first, rest)
            subscripts.append(subscript)
            rests.append((first, second, gap))
        for order in self.orders:
            differs = any(self._apart(subscript, (1, 1), order) for subscript in subscripts)
            if not differs and not self._apart(gap, sizes, order):
                return "dependent"
        proved = plain = True
        for stride, subscript, (first, second, gap) in zip(strides, subscripts, rests, strict=True):
            fits = self._fits(gap, stride, sizes)
            constant = poly.constant(stride)
            is_step = constant is not None and constant < _MIN_ROW * max(sizes) and self.rank < 2
            if fits is False or (fits is None and is_step):
                return "dependent"
            proved &= fits is True
            if plain and not fits:
                in_doubt = self.rows.is_in_doubt((first, second), stride, subscript)
                plain = not in_doubt and self.rows.may_be_declared(stride)
        # A stride in the array's own descriptor keeps its elements apart, whatever it is.
        owners = {self.symbols[name].name for stride in strides for name in poly.symbols_in(stride)}
        described = self.array.sized and self.array.name and owners == {self.array.name}
        # In C, a product that is left over shows a row that is not among these.
        unseen = not self.rows.fortran and any(len(factors) > 1 for factors in first)
        declared = plain and self.rank + bool(described) > len(strides) + unseen
        return "independent" if proved or declared else "rows"

    def _fits(self, rest: Poly, stride: Poly, sizes: tuple[int, int]) -> bool | None:
        """Whether `rest` is always smaller than one stride. None if that cannot be told."""
        key = (tuple(rest.items()), tuple(stride.items()), sizes)
        if key not in self._fitted:
            self._fitted[key] = self._prove_fit(rest, stride, sizes)
        return self._fitted[key]

    def _prove_fit(self, rest: Poly, stride: Poly, sizes: tuple[int, int]) -> bool | None:
        room = [poly.add(stride, rest, -1), poly.add(stride, rest)]
        tests = [
            (value, size, order)
            for value, size in zip(room, sizes[::-1], strict=True)
            for order in self.orders
        ]
        if all(self._at_least(*test) for test in tests):
            return True
        for value, size, order in tests:
            worst = poly.constant(poly.lowest(value, order)[0])
            if worst is not None and worst < size:
                return False
        lead = max(stride, key=len)
        varies = any(self.symbols[~n if n < 0 else n].varies for n in poly.symbols_in(rest))
        # A fixed gap with no known size could as well be whole rows, unless this stride is not.
        return None if varies or lead or not any(rest) or self.rank > 1 else False


def last_index(loop: LoopFacts) -> Poly | None:
    trips = poly.of(loop.trips) if loop.trips else None
    if trips is None or (poly.constant(trips) or 1) < 1:
        return None
    return poly.add(trips, poly.number(-1))
