"""What a loop's accesses to memory say about running its iterations at once."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

from lsp_server.loops.dependence import Dependence, Placed
from lsp_server.loops.findings import MAX_NAMED, Finding, array_name, at
from lsp_server.loops.pairs import Conflict, conflicts
from lsp_server.loops.source.fortran import target_names
from lsp_server.loops.source.quoting import quote
from lsp_server.loops.source.reading import written_as
from lsp_server.loops.source.syntax import Source
from lsp_server.normalize.facts import Access, Array, Facts, LoopFacts

_MAX_PAIRS = 50_000
_MAX_CAUSES = 100

_Groups = dict[tuple[Array, int], list[Placed]]


def memory_findings(
    nest: Sequence[LoopFacts], facts: Facts, source: Source | None
) -> Iterator[Finding]:
    """`nest` runs from the outermost loop to the one that is judged."""
    return _Memory(nest, facts, source).findings()


def _placed(loop: LoopFacts, inner: tuple[LoopFacts, ...] = ()) -> list[Placed]:
    found = [Placed(access, inner) for access in loop.accesses]
    for child in loop.children:
        found += _placed(child, (*inner, child))
    return found


class _Memory:
    def __init__(self, nest: Sequence[LoopFacts], facts: Facts, source: Source | None) -> None:
        self.nest = nest
        self.loop = nest[-1]
        self.facts = facts
        self.symbols = facts.symbols
        self.source = source
        self.written = written_as(self.loop, source) if source else None

    def findings(self) -> Iterator[Finding]:
        groups: _Groups = {}
        for placed in _placed(self.loop):
            if not self._is_declared_inside(array := placed.access.array):
                groups.setdefault((array, len(placed.access.offsets)), []).append(placed)
        written = [key for key, group in groups.items() if any(p.access.write for p in group)]
        budget = _MAX_PAIRS
        for key in written:
            budget -= len(groups[key]) * sum(placed.access.write for placed in groups[key])
            if budget < 0 and any(self._moves(placed.access) for placed in groups[key]):
                yield Finding(
                    "unknown", f"it has over {_MAX_PAIRS:,} pairs of accesses to compare, the limit"
                )
                return
            for finding in self._one_array(groups[key]):
                yield finding
                if finding.kind == "serial":  # one cause for each array is enough
                    break
        yield from self._overlaps(groups, {array for array, _ in written})

    def _is_declared_inside(self, array: Array) -> bool:
        """Each iteration has its own of those."""
        written, declared = self.written, array.declared
        if array.kind != "local" or written is None or declared is None:
            return False
        return written.line + (not written.placeable) <= declared.line < written.end_line

    def _moves(self, access: Access) -> bool:
        names = {name for offset in access.offsets for factors, _ in offset for name in factors}
        return any(self.loop.id in self.symbols[name].varies for name in names)

    def _one_array(self, group: list[Placed]) -> Iterator[Finding]:
        loop, array = self.loop, group[0].access.array
        if loop.id in array.varies:
            if array.kind != "heap":  # else each iteration allocates its own
                yield Finding(
                    "conditional", "if the pointer it writes through differs in every iteration"
                )
            return
        accesses = [placed.access for placed in group]
        stays = not any(map(self._moves, accesses))
        own = [p for p in group if p.access.promoted and not p.inner]
        is_carried = array.scalar and any(scalar.name == array.name for scalar in loop.scalars)
        others = [p for p in group if p not in own and (p.access.write or not array.scalar)]
        if is_carried or (not others and (loop.scalars or array.scalar)):
            return  # judged as a carried variable or a counter
        if self._is_inner_counter(array):
            yield Finding("parallel", f"{array_name(array)} must be private")
            return
        iterations = frozenset.intersection(*(access.once for access in accesses))
        if self._is_packed(accesses) or loop.id in dict(iterations):
            return
        if stays and (scratch := self._scratch(accesses)):
            yield scratch
            return
        sums = {access.offsets for access in accesses if access.accumulates}
        if stays and all(a.accumulates if a.write else a.offsets in sums for a in accesses):
            remedy = "move this loop innermost, or use an array reduction"
            if plain := next((a for a in accesses if a.write and not a.atomic), None):
                text = f"every iteration adds to {array_name(array)}; {remedy}"
                yield Finding("serial", text, plain.position, is_array_sum=True)
            return
        # A read of what an earlier iteration wrote is the cause that users look for first.
        found = sorted(
            self._dependences(group, sums),
            key=lambda pair: (pair.other.write, (pair.found.distance or 0) <= 0),
        )
        yield from (self._conflict(*pair) for pair in found)

    def _is_inner_counter(self, array: Array) -> bool:
        """Old Fortran saves its counters, or keeps them in a module or a COMMON block."""
        loop, name = self.loop, array.name
        counts = array.scalar and name and any(x.counter == name for x in loop.nest())
        return bool(counts) and any(v.name == name and not v.read_first for v in loop.assigned)

    def _is_packed(self, accesses: list[Access]) -> bool:
        """It is only written at a running count, as in `list[n++]`, which is judged as a scalar."""
        counts = {(scalar.symbol,) for scalar in self.loop.scalars if scalar.role == "scan"}
        return all(a.write and not counts.isdisjoint(dict(a.offsets[-1])) for a in accesses)

    def _dependences(self, group: list[Placed], sums: Collection[object]) -> Iterator[Conflict]:
        """After the first that forbids it, it looks only a little further for a plainer cause."""
        forbidding = 0
        for found, write, other in conflicts(group, self.nest, self.facts):
            scatters = "indirect" in (write.stride, other.stride)
            if write.accumulates and other.offsets in sums and scatters:
                found = Dependence("indirect")
            yield Conflict(found, write, other)
            if found.outcome == "dependent":
                forbidding += 1
                if forbidding == _MAX_CAUSES or ((found.distance or 0) > 0 and not other.write):
                    return

    def _scratch(self, accesses: list[Access]) -> Finding | None:
        """Storage that every iteration fills before it reads can be made private."""
        array = accesses[0].array
        first = min(accesses, key=lambda a: (a.position.line if a.position else 0, a.write))
        if not first.write or first.accumulates:
            return None
        if array.scalar and not first.conditional and first.position:
            return Finding("parallel", f"{array_name(array)} must be private")
        if any(not access.write for access in accesses):
            text = f"if {array_name(array)} is only scratch space, and is made private"
            return Finding("conditional", text, scratch=array)
        return None

    def _conflict(self, found: Dependence, write: Access, other: Access) -> Finding:
        name = array_name(write.array)
        if found.outcome == "rows":
            return Finding(
                "conditional", f"if the stride of {name} keeps its rows or elements apart"
            )
        if found.outcome == "parts":
            text = f"if the parts of {name} that it reaches at different offsets do not overlap"
            return Finding("conditional", text)
        if found.outcome == "pointers":
            return Finding("conditional", f"if the rows of {name} do not overlap")
        if found.outcome == "indirect":
            loaded = [self.symbols[n] for o in write.offsets for factors, _ in o for n in factors]
            names = [f"`{s.name}`" for s in loaded if s.kind == "load" and s.varies and s.name]
            index = names[0] if names else "the index array"
            text = f"if {index} never gives two iterations the same part of {name}"
            # Adding into an element is how a histogram or an assembly deals with repeats.
            scatters = write.accumulates and write.stride == "indirect"
            remedy = ", or the update is made atomic" * scatters
            return Finding("conditional", text + remedy, unlikely=scatters)
        spelt = self.source and quote(self.source, self.loop, write, other, found.distance)
        element = (f"`{spelt}`" if spelt else f"an element of {name}") + at(other.position)
        if other.write:
            return Finding("serial", f"several iterations write {element}", other.position)
        if found.distance is not None and found.distance < 0:
            text = f"{element} is read before a later iteration overwrites it"
            text += "; write to a second array"
            return Finding("serial", text, other.position, distance=found.distance)
        writer = {None: "another iteration", 1: "the previous iteration"}.get(
            found.distance, f"the iteration {found.distance} before"
        )
        remedy = "; such a recurrence needs a scan, a colouring or a wavefront" * bool(
            found.distance
        )
        text = f"{element} is written by {writer}{remedy}"
        return Finding("serial", text, other.position, distance=found.distance)

    def _overlaps(self, groups: _Groups, changed: set[Array]) -> Iterator[Finding]:
        # An array's own address, extents and row pointers are of another type than its data.
        deepest: dict[Array, int] = {}
        for (array, levels), group in groups.items():
            if not all(placed.access.steers for placed in group):
                deepest[array] = max(levels, deepest.get(array, 0))
        arrays = [(array, array in changed, levels > 1) for array, levels in deepest.items()]
        suspects = [
            array
            for (first, written, table), (second, also_written, also_table) in combinations(
                arrays, 2
            )
            if written or also_written
            if (table and also_table) or not self._distinct(first, second)
            for array in (first, second)
        ]
        names = sorted({f"`{array.name}`" for array in suspects if array.name})
        if suspects and not 2 <= len(names) <= MAX_NAMED:
            yield Finding("conditional", "if the arrays that it writes overlap no other")
        elif suspects:
            yield Finding(
                "conditional", f"if {', '.join(names[:-1])} and {names[-1]} do not overlap"
            )

    def _distinct(self, first: Array, second: Array) -> bool:
        kinds = {first.kind, second.kind}
        if kinds <= {"global", "local", "heap"}:
            return len(kinds) > 1 or not (first.derived or second.derived)
        if "argument" in kinds and kinds & {"local", "heap"}:
            return True
        if first.derived or second.derived:
            return False
        if not self.facts.fortran:
            return first.restrict or second.restrict
        # A pointer can reach any TARGET, and two dummy TARGETs each other.
        targets = target_names(self.source) if self.source else frozenset()
        exposed = [
            a.name in targets or not (a.restrict or a.kind in ("global", "local"))
            for a in (first, second)
        ]
        known = [
            a.scalar or (self.source is not None and a.kind in ("argument", "local"))
            for a in (first, second)
        ]
        return not any(exposed) or any(k and not e for k, e in zip(known, exposed, strict=True))
