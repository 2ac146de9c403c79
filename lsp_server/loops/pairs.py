"""Tests the pairs of accesses to one array. Most pairs lie alike, and one test serves them all."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from lsp_server.loops.dependence import Dependence, Placed, dependence
from lsp_server.loops.rows import Rows
from lsp_server.loops.tiles import is_tiled
from lsp_server.normalize.facts import Access, Facts, LoopFacts, Polynomial


class Conflict(NamedTuple):
    found: Dependence
    write: Access
    other: Access


class _Member(NamedTuple):
    placed: Placed
    form: int
    """Equal for accesses that differ only by `start`, in loops of the same lengths."""
    start: int
    loops: frozenset[int]


def conflicts(group: list[Placed], nest: Sequence[LoopFacts], facts: Facts) -> Iterator[Conflict]:
    """One of each kind, among the pairs that are not proved independent."""
    rows = Rows(group[0].access.array, nest[-1], facts)
    members = _members(group)
    known: dict[Hashable, Dependence] = {}
    seen = set()
    is_apart = cache(partial(is_tiled, group, nest[-1], rows))
    for first in (member for member in members if member.placed.access.write):
        write = first.placed.access
        for second in members:
            other = second.placed.access
            is_same = other.offsets == write.offsets
            if write.atomic and is_same:
                continue
            # As `a[i]` lies to `a[i + 1]`, so does `a[i + 1]` to `a[i + 2]`.
            gap, shared = second.start - first.start, len(first.loops & second.loops)
            relation = first.form, second.form, gap, shared, other.write or is_same
            kind = relation, other.write, write.accumulates, other.accumulates
            if kind in seen:
                continue
            seen.add(kind)
            if relation not in known:
                known[relation] = dependence(first.placed, second.placed, nest, rows)
            if known[relation].outcome != "independent":
                yield Conflict(known[relation], write, other)
            if known[relation].outcome == "rows" and is_apart():
                return  # no other pair needs more than that assumption


def _members(group: list[Placed]) -> list[_Member]:
    forms: dict[Hashable, int] = {}
    members = []
    for placed in group:
        access, inner = placed.access, placed.inner
        # Two loops of unknown length may cover different parts of the array.
        depths = {loop.id: ~depth for depth, loop in enumerate(inner) if loop.trips}
        *tables, last = access.offsets
        moving = tuple(term for term in last if term[0])
        offsets = tuple(_by_depth(offset, depths) for offset in (*tables, moving))
        lengths = tuple(_by_depth(x.trips, depths) if x.trips else x.id for x in inner)
        form = forms.setdefault((offsets, lengths, access.size), len(forms))
        start = dict(last).get((), 0)
        members.append(_Member(placed, form, start, frozenset(loop.id for loop in inner)))
    return members


def _by_depth(value: Polynomial, depths: dict[int, int]) -> Hashable:
    return frozenset(
        (tuple(sorted(depths.get(name, name) for name in factors)), coefficient)
        for factors, coefficient in value
    )
