"""Tells which statements went through a sweep, for how many elements, and if a loop did that."""

from collections import Counter
from dataclasses import dataclass

from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS
from lsp_server.normalize.flow.trips import MAX_TRIPS
from lsp_server.normalize.flow.unrolling import MAX_OPERATIONS
from lsp_server.normalize.flow.values import Node, atoms, walk
from lsp_server.normalize.lift.elements import INTEGER_BYTES
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.merges import choices
from lsp_server.normalize.loopnest.peeled import lines_around
from lsp_server.normalize.loopnest.statements import (
    Loop,
    Read,
    Site,
    Statement,
    Store,
    each,
    loops_in,
    operands,
)
from lsp_server.normalize.loopnest.sweeps import Sweep
from lsp_server.normalize.loopnest.vector_totals import Total, totals_in

_VARIABLES = ("int", "argument", "changed", "result", "after")
_WIDEST = 64  # a wider access is a block move
_CHOSEN = ("select", "join", "and")
_FEW_VECTORS = 3


@dataclass(eq=False)
class Part:
    """One statement of a loop: it fills its sweep, or else adds to a total."""

    sweep: Sweep
    lanes: list[Node]
    """Its value for the first element, and for the first of some later vectors."""
    site: Site
    addresses: list[int]
    """Of its instructions."""
    total: Total | None = None
    length: int = 0


class Parts:
    def __init__(
        self, level: list[Statement], around: Loop | None, sweeps: list[Sweep], context: Context
    ) -> None:
        self.level = level
        self.context = context
        self.sweeps = sweeps
        rolled = around.trips if around and isinstance(around.index.data, int) else None
        self._rows = max(rolled.constant, 1) if rolled else 1
        """How many iterations of the loop around them its machine code has."""
        stores = (s for s in each(level, into_loops=False) if isinstance(s, Store))
        self._unrolled = {s.address: s for s in stores if s.site in context.repeated}
        self.lanes = {sweep: list(map(self._lane, sweep.leads)) for sweep in sweeps}
        self.totals = {total.value: total for total in self._find_totals(around)}

    def of_loops(self) -> list[Part]:
        parts = [
            Part(x, lanes, x.accesses[0].site, [access.site.address for access in x.leads])
            for x, lanes in self.lanes.items()
            if x.writes and not self._is_plain(x)
        ]
        # Lanes that are lost can break one total into several.
        for total in {(x.term, x.update.op): x for x in self.totals.values()}.values():
            site = Site(total.addresses[0], total.sweep.accesses[0].site.anchor)
            parts.append(Part(total.sweep, [total.term], site, total.addresses, total))
        for part in parts:
            part.length = self._length(part)
        loops = loops_in(self.level, into_loops=False) if parts else []
        taken = lines_around(loops, self.context)
        lines = {part: line[1] for part in parts if (line := self.context.line(part.site))}
        taken |= self.context.describing if any(part.sweep.writes for part in parts) else set()
        parts = [part for part, line in lines.items() if line not in taken]
        return [part for part in parts if self._is_long(part) and self._was_loop(part)]

    def source(self, node: Node) -> Sweep | None:
        """The sweep that a value was read from."""
        found = [x for x in self.sweeps if x.holds(node.args[0])] if node.op == "load" else []
        return min(found, key=lambda sweep: sweep.writes, default=None)

    def nodes(self, value: Node) -> list[Node]:
        """What an element is made from. Another loop's total is only a number to it."""
        return list(walk([value], lambda node: node not in self.totals and node.op != "after"))

    def element(self, sweep: Sweep, part: Part) -> set[int]:
        """The sizes that its elements may have."""
        context = self.context
        if strides := context.declared_strides(sweep.start):
            return {strides[-1]}
        sites = [part.site, Site(part.lanes[0].address)]
        sites += [part.sweep.accesses[0].site] if part.total else []
        lines = {context.line(site) for site in sites}
        sizes = {size for line in lines for size in context.elements.get(line, ())}
        results = [part.lanes[0], *([part.total.update] if part.total else [])]
        sizes = sizes or {x.data for x in results if x.op in FLOAT_OPERATIONS and x.data}
        if not sizes and sweep.writes and part.lanes[0].op == "load" and not self._sources(part):
            return {part.lanes[0].data}  # it is filled with one number
        return sizes or {min(INTEGER_BYTES, *(x.size for x in sweep.accesses))}

    def _lane(self, access: Store | Read) -> Node:
        if isinstance(access, Store):
            # What a short loop, now unrolled, has just put there was handed on without a load.
            earlier = self._unrolled.get(access.address)
            if not (earlier and earlier.value in access.value.args):
                return access.value
            element = self.context.values.load(earlier.address, earlier.size)
            own = {earlier.value: element}
            return self.context.values.rebuild(access.value, lambda arg: own.get(arg, arg))
        return self.context.values.load(access.address, access.size)

    def _find_totals(self, around: Loop | None) -> list[Total]:
        stored = [lanes for sweep, lanes in self.lanes.items() if sweep.writes]
        leads = {x for sweep in self.sweeps for x in sweep.leads}
        swept = {x for sweep in self.sweeps for x in sweep.accesses}
        later = swept - leads
        own = [s for s in each(self.level, into_loops=False) if not isinstance(s, Read)]
        roots = [value for s in own if s not in later for value in operands(s)]
        roots += [carried.next for carried in around.carried] if around else []
        # What all the vectors of a statement share was worked out before them.
        private = {lane for lanes in stored for lane in lanes}
        for lanes in stored:
            first, last = set(walk(lanes[:1])), set(walk(lanes[-1:]))
            private |= set(walk(lanes)) - (first & last if first != last else set())
        # So it is with the two lanes of one that is too short for a sweep.
        packed: dict[Site, list[Node]] = {}
        for store in (s for s in own if isinstance(s, Store) and s not in swept):
            packed.setdefault(store.site, []).append(store.value)
        for first_lane, second_lane, *_ in (x for x in packed.values() if x[1:]):
            private |= set(walk([first_lane])) ^ set(walk([second_lane]))
        return totals_in(roots, self.lanes, private, self.context.values)

    def _is_plain(self, sweep: Sweep) -> bool:
        """A copy or a table of constants, which is as often a record's."""
        lanes, leads = self.lanes[sweep], sweep.leads
        if any(access.size > _WIDEST for access in sweep.accesses):
            return True
        numbers = [x for x in lanes if x.terms in ((), self.context.values.origin.terms)]
        if len(numbers) == len(lanes) and any(lane.terms for lane in lanes):
            return True  # a constructor sets the pointers to its virtual functions too
        if not any(lane.terms for lane in lanes):
            slopes = {
                (lane.constant - lanes[0].constant) % (1 << 32) / offset
                for lane, lead in zip(lanes, leads, strict=True)
                if (offset := lead.address.constant - sweep.start.constant)
            }
            # In C the marks tell a loop that the compiler worked out from an initialiser.
            is_table = len(slopes) != 1 and self.context.values.fortran
            return is_table or slopes == {0} or not leads[2:]
        arms = {arm for lane in lanes for arm in choices(lane, {})}
        if len({*lanes}) > 2 and all(arm.op in _VARIABLES for arm in arms):
            return True  # a statement for each element gathers scalars
        # The first of a record that a test chooses may be read on both sides of the test.
        is_chosen = [x.op for x in lanes[0].args[1:]] == ["load", "load"] and bool(lanes[2:])
        pairs = list(zip(lanes, leads, strict=True))[is_chosen:]
        if any(lane.op != "load" for lane, _ in pairs):
            return False
        subtract = self.context.values.subtract
        return len({subtract(x.args[0], y.address) for x, y in pairs}) == 1

    def _sources(self, part: Part) -> list[Sweep]:
        return [sweep for node in self.nodes(part.lanes[0]) if (sweep := self.source(node))]

    def _length(self, part: Part) -> int:
        sweep = part.sweep
        if sweep.step:
            return len(sweep.accesses)
        sizes = self.element(sweep, part)
        # The smallest elements are those of the shortest sweep.
        shortest = min(x.size for x in (sweep, *self._sources(part)))
        return max(shortest // min(sizes), sweep.size // max(sizes))

    def _is_long(self, part: Part) -> bool:
        """A small nest leaves a sweep too, but every build unrolls that."""
        if part.length <= MAX_TRIPS:
            return False
        sweep, sources = part.sweep, self._sources(part)
        strides = self.context.declared_strides(sweep.start)
        step = sweep.step or min(strides, default=1)
        rows = [row for row in strides if step < row < sweep.size]
        if rows and max(rows[-1] // step, sweep.size // rows[-1]) <= MAX_TRIPS:
            flops = sum(node.op in FLOAT_OPERATIONS for node in self.nodes(part.lanes[0]))
            return part.length * (1 + len(sources) + flops) > MAX_OPERATIONS
        places = {access.address for access in sweep.accesses}
        if part.total and len(places) > MAX_TRIPS and not self.context.values.fortran:
            # A sum is added in order, and so may have no vector left.
            terms = part.total.value.terms if sweep.has_vectors else ()
            return max(len(part.addresses), len(terms)) > MAX_TRIPS // 2
        return step in strides or any(x.has_vectors for x in (sweep, *sources))

    def _was_loop(self, part: Part) -> bool:
        """Straight code packs records, text and formulas into vectors too, as an epilogue does."""
        context, lanes = self.context, part.lanes
        offsets = {*atoms(part.sweep.start)} - {context.base(part.sweep.start).root}
        if any(map(_may_end_vectors, offsets)):
            return False
        # The narrower vectors at the end of an array statement may work it out another way.
        shapes = list(map(context.shape, lanes))
        needed = (
            len(lanes) // 2 + 1 if context.values.fortran or lanes[_FEW_VECTORS:] else len(lanes)
        )
        if max(Counter(shapes).values()) < needed:
            return False
        if not lanes[0].args and lanes[0].terms and len(set(lanes)) > 1:
            return False
        if not context.values.fortran:
            copies, statements = self._starts(part)
            # Statements that were packed into one vector each leave a mark of their own.
            # An initialiser is one statement, but reads no other array.
            is_alone = copies <= statements < part.length and self._reads_array(part)
            return is_alone or 2 <= copies <= part.length // 2
        lines = Counter(context.line(Site(at, part.site.anchor)) for at in part.addresses)
        if 2 * max(lines.values()) <= lines.total():
            return False
        computes = bool(lanes[0].args) and lanes[0].op not in ("load", "select")
        return computes or min(context.declared_strides(part.sweep.start), default=0) > 1

    def _reads_array(self, part: Part) -> bool:
        """A local one may hold what a callee left."""
        is_filled = any(node.op == "changed" for node in self.nodes(part.lanes[0]))
        return is_filled or bool(self._sources(part))

    def _starts(self, part: Part) -> tuple[int, int]:
        """How often its statement starts, and how many statements near it do.

        In C, each iteration that was unrolled leaves a mark.
        """
        lines = self.context.lines
        code = [*part.addresses, *(lead.site.address for lead in part.sweep.leads)]
        own = {self.context.line(Site(at, part.site.anchor)) for at in code}
        # A callee's own loop is not this function's. One may only finish each element, though.
        reads = [Site(x.address) for x in self.nodes(part.lanes[0]) if self.source(x)]
        if not any(lines.at(x.address) == self.context.position(x) for x in reads):
            own &= {found[:2] for at in code if (found := lines.at(at))}
        marks = self.context.starts_near([*part.addresses, *(x.address for x in reads)])
        copies = max((count for mark, count in marks.items() if mark[:2] in own), default=0)
        near = (
            count if mark[:2] in own else 1
            for mark, count in marks.items()
            if any(x and x[0] == mark.file and abs(x[1] - mark.line) < part.length for x in own)
        )
        statements = sum(near) if own else part.length
        return -(-copies // self._rows), -(-statements // self._rows)


def _may_end_vectors(offset: Node) -> bool:
    """Whether it may be where the vectors of a loop stopped, and its epilogue starts."""
    return offset.op in _CHOSEN or (offset.op == "after" and offset.args[0].op != "phi")
