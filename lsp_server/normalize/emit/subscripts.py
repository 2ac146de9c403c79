"""Addresses as subscripts: `base + 8*(n*i + j) + 8*n` becomes `a[i + 1][j]`.

Each stride is a dimension. Offsets are measured from the middle one of the like accesses in a loop
nest, so neither the first index of the language nor that of the loop shows.
"""

import statistics
from collections.abc import Hashable
from dataclasses import dataclass, field

from lsp_server.normalize.flow.values import Node
from lsp_server.normalize.loopnest.context import Base, Context, typical

_MAX_RECORD = 8  # a stride of more elements than this is a row, not a record
_MAX_COMPARED = 40

_Split = tuple[Base, dict[tuple[int, ...], Node], Node]
"""An address's base, the stride of each thing that varies in a scope, and the fixed rest."""


@dataclass
class Dimension:
    stride: Node
    terms: list[tuple[int, tuple[Node, ...]]] = field(default_factory=list)
    offset: int = 0
    shifted: bool = False
    """It has an offset that is not a number."""


@dataclass
class Subscripts:
    base: Base
    dimensions: list[Dimension]
    member: int | None = None


class Subscripter:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.values = context.values
        self._groups: dict[Hashable, dict[Node, int]] = {}
        self._centres: dict[Hashable, Node] = {}
        self._splits: dict[tuple[Node, int], _Split] = {}

    def _split(self, address: Node, scope: int) -> _Split:
        if (address, scope) not in self._splits:
            self._splits[address, scope] = self._take_apart(address, scope)
        return self._splits[address, scope]

    def _take_apart(self, address: Node, scope: int) -> _Split:
        values, base = self.values, self.context.base(address)
        varying: dict[tuple[int, ...], list[tuple[tuple[int, ...], int]]] = {}
        fixed = []
        for factors, coefficient in address.terms:
            if factors == (base.root.id,) and coefficient == 1:
                continue
            moving = tuple(f for f in factors if values.nodes[f].loops & scope)
            if moving:
                still = tuple(f for f in factors if f not in moving)
                varying.setdefault(moving, []).append((still, coefficient))
            else:
                fixed.append((factors, coefficient))
        strides = {moving: values.collect(terms) for moving, terms in varying.items()}
        return base, strides, values.polynomial(tuple(fixed), address.constant - base.start)

    def _group(self, address: Node, scope: int, nest: int) -> tuple[Hashable, Node]:
        base, strides, rest = self._split(address, scope)
        # Without debug information, one frame or COMMON block is all that tells arrays apart.
        reach = 64 + 4 * max([abs(stride.constant) for stride in strides.values()], default=0)
        shared = base.root.op in ("stack", "origin") and not base.start
        key = (nest, base, frozenset(strides.items()))
        if shared:
            for number in range(len(self._groups) + 1):
                members = self._groups.get((key, number))
                if not members or abs(typical(next(iter(members))) - typical(rest)) <= reach:
                    return (key, number), rest
        return key, rest

    def note(self, address: Node, size: int, scope: int, nest: int) -> None:
        """Every access of a nest must be noted before any is asked for."""
        key, rest = self._group(address, scope, nest)
        group = self._groups.setdefault(key, {})
        group[rest] = min(size, group.get(rest, size))

    def subscripts(self, address: Node, size: int, scope: int, nest: int) -> Subscripts:
        base, strides, rest = self._split(address, scope)
        key, _ = self._group(address, scope, nest)
        group = self._groups.setdefault(key, {rest: size})
        constants = [abs(s.constant) for s in strides.values() if not s.terms]
        size = min([*group.values(), *constants, 8])
        dimensions = self._dimensions(strides, size)
        if not dimensions:
            if not rest.terms:
                return Subscripts(base, [], rest.constant // size)
            return Subscripts(base, [Dimension(self.values.integer(size), shifted=True)])
        record = dimensions[-1].stride
        fields = (
            {member.constant % record.constant for member in group} if not record.terms else {0}
        )
        is_record = len(fields) > 1
        if key not in self._centres:
            self._centres[key] = self._centre(list(group), dimensions, is_record=is_record)
        gap = self.values.subtract(rest, self._centres[key])
        offsets, left = self._decompose(gap, dimensions, is_record=is_record)
        for dimension, offset in zip(dimensions, offsets, strict=True):
            dimension.offset = offset
        dimensions[-1].shifted = bool(left.terms)
        member = None
        if dimensions[-1].stride.terms and left.constant:
            member = abs(left.constant) // size
        elif is_record:
            member = left.constant // size
        return Subscripts(base, dimensions, member)

    def _dimensions(self, strides: dict[tuple[int, ...], Node], size: int) -> list[Dimension]:
        """Outermost first. Strides that are small multiples of each other share a dimension."""
        values = self.values
        dimensions: list[Dimension] = []
        for moving, stride in sorted(strides.items(), key=self._magnitude):
            sign = -1 if (stride.terms[-1][1] if stride.terms else stride.constant) < 0 else 1
            stride = values.scale(stride, sign)
            term = tuple(values.nodes[number] for number in moving)
            for dimension in dimensions:
                symbolic = [values.polynomial(s.terms, 0) for s in (stride, dimension.stride)]
                ratio = values.divide(*(symbolic if stride.terms else (stride, dimension.stride)))
                if ratio and not ratio.terms and 0 < ratio.constant <= _MAX_RECORD:
                    dimension.terms.append((sign * ratio.constant, term))
                    break
            else:
                dimensions.append(Dimension(stride, [(sign, term)]))
        return dimensions[::-1]

    def _decompose(
        self, gap: Node, dimensions: list[Dimension], *, is_record: bool
    ) -> tuple[list[int], Node]:
        offsets = []
        for dimension in dimensions:
            stride = dimension.stride
            if stride.terms:
                lead, coefficient = max(stride.terms, key=lambda term: len(term[0]))
                steps = round(dict(gap.terms).get(lead, 0) / coefficient)
            elif is_record and dimension is dimensions[-1]:
                steps = gap.constant // stride.constant
            else:
                steps = round(gap.constant / stride.constant)
            offsets.append(steps)
            gap = self.values.subtract(gap, self.values.scale(stride, steps))
        return offsets, gap

    def _centre(self, members: list[Node], dimensions: list[Dimension], *, is_record: bool) -> Node:
        members = members[:_MAX_COMPARED]
        if len(members) == 1:
            return members[0]
        places = []
        for member in members:
            gap = self.values.subtract(member, members[0])
            offsets, left = self._decompose(gap, dimensions, is_record=False)
            places.append([*offsets, len(left.terms), left.constant / 64])
        if is_record:
            return min(members, key=lambda member: (len(member.terms), member.constant))
        # A star stencil need not touch its own middle, so take the median in each dimension.
        median = [statistics.median(column) // 1 for column in zip(*places, strict=True)]
        nearest = min(
            range(len(members)),
            key=lambda m: sum(abs(a - b) for a, b in zip(places[m], median, strict=True)),
        )
        centre = members[nearest]
        for dimension, have, want in zip(dimensions, places[nearest], median, strict=False):
            centre = self.values.add(centre, self.values.scale(dimension.stride, int(want - have)))
        return centre

    def _magnitude(self, item: tuple[tuple[int, ...], Node]) -> tuple[int, int, int]:
        """Of two strides that are both unknown, the inner loop's is taken for the smaller."""
        moving, stride = item
        degree = max([len(factors) for factors, _ in stride.terms], default=0)
        loops = self.values.nodes[moving[0]].loops
        return degree, 0 if degree else abs(stride.constant), loops & -loops
