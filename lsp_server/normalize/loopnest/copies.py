"""Merges the copies that an optimiser makes of a loop: versions, epilogues and peeled iterations.

Copies share a source position. Without debug information they share their arrays and arithmetic.
"""

from collections.abc import Hashable
from functools import cache

from lsp_server.binary.program import Position
from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS
from lsp_server.normalize.flow.values import Node, walk
from lsp_server.normalize.loopnest.context import Base, Context
from lsp_server.normalize.loopnest.distinct import reduce_apart, works
from lsp_server.normalize.loopnest.extents import (
    are_apart,
    has_its_lines,
    is_its_end,
    is_its_range,
    is_its_rest,
    is_its_way_out,
    lies_within,
    lines_of,
    stores_within,
)
from lsp_server.normalize.loopnest.fields import is_new_field, restore_fields
from lsp_server.normalize.loopnest.guesses import replace_variables
from lsp_server.normalize.loopnest.lengths import restore_length
from lsp_server.normalize.loopnest.likeness import Likeness, depth
from lsp_server.normalize.loopnest.loop_lines import find_line
from lsp_server.normalize.loopnest.recurrences import crossings
from lsp_server.normalize.loopnest.reductions import family
from lsp_server.normalize.loopnest.repeats import drop_continuations
from lsp_server.normalize.loopnest.statements import (
    Call,
    Carried,
    If,
    Loop,
    Read,
    Site,
    Statement,
    Store,
    accumulates,
    assignments,
    bodies,
    drop,
    each,
    loops_in,
    replace,
    rewrite,
)
from lsp_server.normalize.loopnest.totals import (
    arrays_read,
    is_vector_total,
    settle_totals,
    update_key,
)
from lsp_server.normalize.loopnest.versions import note_rivals, other_reads

_MAX_SHARED = 2  # statements of two different loops


def merge_copies(body: list[Statement], context: Context) -> None:
    merger = _Merger(context, assignments(body))
    for loop in reversed(loops_in(body)):
        drop_continuations(loop, context)
        peeled = merger.merge(loop.body, context.position(loop.site))
        _forget_elements(loop, peeled, context)
    merger.merge(body, None)
    settle_totals(body, merger.renamed, merger.starts, context)
    if merger.dropped:
        _start_afresh(body, merger.dropped, context)
    context.dropped |= merger.dropped.keys()


def _forget_elements(loop: Loop, peeled: list[Store], context: Context) -> None:
    """A register may hold the element that an inner loop's peeled iteration updates."""
    homes = {(store.value, store.address) for store in peeled}
    held = [
        c for c in loop.carried if c.initial.op == "load" and (c.next, *c.initial.args) in homes
    ]
    replace_variables([loop], {c.variable: c.initial for c in held}, context)


def _start_afresh(body: list[Statement], dropped: dict[Node, Loop], context: Context) -> None:
    """The copy that was kept may go on from where another stopped, or redo that iteration."""
    values = context.values
    table: dict[Node, Node] = {}
    for loop in loops_in(body):
        bounds = walk([loop.trips] if loop.trips else [])
        for end in (n for n in bounds if n.op == "after" and n.args[0] in dropped):
            starts = [values.substitute(start, {end: values.zero}) for _, start, _ in loop.counters]
            redoes = any(start in starts[:1] for _, start, _ in dropped[end.args[0]].counters)
            table[end] = values.zero if redoes else table.get(end, values.integer(-1))
    if table:
        rewrite(body, lambda value: values.substitute(value, table))


class _Merger:
    def __init__(self, context: Context, merges: dict[Node, list[Node]]) -> None:
        self.context = context
        self.merges = merges
        self.values = context.values
        self.like = Likeness(context, merges)
        self.renamed: dict[Node, Node] = {}
        self.starts: dict[Node, Node] = {}
        """The first value of each of the copies' variables."""
        self.dropped: dict[Node, Loop] = {}
        """The copies, by their indices."""
        self.grown: list[Loop] = []
        """Those that took an inner loop from a copy, which may in turn be a copy of their own."""

    def merge(self, body: list[Statement], parent: Position | None) -> list[Store]:
        """Returns the stores that it dropped as peeled iterations."""
        loops = loops_in(body, into_loops=False)
        if not loops:
            return []
        kept: list[Loop] = []
        owners: dict[Hashable, list[Loop]] = {}
        groups: dict[Loop, list[Statement]] = {}
        for loop in sorted(loops, key=self.like.preference, reverse=True) if loops[1:] else loops:
            owner = self._owner(loop, owners) or self._around(loop, kept)
            if owner is None:
                kept.append(loop)
                groups[loop] = [loop]
                for key in {*map(self.like.key, each([loop])), *self.like.work(loop)}:
                    owners.setdefault(key, []).append(loop)
            else:
                groups[owner].append(loop)
                self._absorb(owner, loop, owners, {})
        vectors = [x for x in kept if any(y.factor > 1 for y in loops_in(groups[x]))]
        traits = cache(self._traits)
        for statement in each(body, into_loops=False):
            if isinstance(statement, Store | Read | Call) and (key := self.like.key(statement)):
                found = [
                    x for x in owners.get(key, [])[:1] if self._is_peeled(statement, traits(x))
                ]
                found = [x for x in found if not x.library or _is_moved_by(statement, x)]
                found = found or [x for x in vectors if self._is_tail(statement, x)]
                for owner in found[:1]:
                    groups[owner].append(statement)
        for copy in (s for group in groups.values() for s in group[1:] if isinstance(s, Loop)):
            self.dropped[copy.index] = copy
            self.starts |= {c.variable: c.initial for c in copy.carried}
        dropped = {statement: None for group in groups.values() for statement in group[1:]}
        moved = False
        for loop in kept:
            loop.merged |= any(not isinstance(s, Read) for s in groups[loop][1:])
            if loop.factor > 1:
                site = loop.site
                find_line(loop, body, parent, self.context)
                moved |= loop.site != site
                restore_fields(loop, body, self.context)
            if loop.merged:
                group: set[Statement] = {s for s in groups[loop] if not isinstance(s, Read)}
                restore_length(loop, groups[loop][1:], self.values)
                _dissolve_between(body, group, loop, self.context)
        drop(body, dropped)
        if moved and len({self.like.key(loop) for loop in kept}) < len(kept):
            self.merge(body, parent)  # one has only now got the line of its head
        while self.grown:
            host = self.grown.pop()
            self.merge(host.body, self.context.position(host.site))
        return [statement for statement in dropped if isinstance(statement, Store)]

    def _traits(self, loop: Loop) -> set[Hashable]:
        """The arrays, the arithmetic and the exact positions of its stores."""
        context, found = self.context, set[Hashable]()
        for store in (s for s in each(loop.body) if isinstance(s, Store)):
            found |= {context.base(store.address), context.shape(store.value)}
            found |= {context.origin(store.site)} if self._has_columns(store) else set()
        return found

    def _is_peeled(self, statement: Store | Read | Call, traits: set[Hashable]) -> bool:
        if not isinstance(statement, Store):
            return True
        # A store that was sunk out of the loop keeps its line, and is not a copy of another.
        context = self.context
        own: set[Hashable] = {context.base(statement.address), context.origin(statement.site)}
        own |= {context.shape(statement.value)} if statement.value.op != "after" else set()
        return not own.isdisjoint(traits)

    def _is_tail(self, statement: Store | Read | Call, loop: Loop) -> bool:
        """The vector code after a loop may have any of its lines."""
        context = self.context
        here, there = context.position(statement.site), context.position(loop.site)
        if not isinstance(statement, Store) or not here or not there or here.file != there.file:
            return False
        if here.line != there.line and here.line not in lines_of(loop, context):
            return False
        moving = [s for s in each(loop.body) if isinstance(s, Store) and s.address.loops & loop.bit]
        return any(context.base(s.address) == context.base(statement.address) for s in moving) and (
            here.line != there.line or self._spans_lines(loop)
        )

    def _has_columns(self, statement: Statement) -> bool:
        """In C a position names one operation. In Fortran it names a whole statement."""
        position = self.context.lines.at(statement.site.address)
        return bool(position and position.column) and self.context.function.language != "fortran"

    def _owner(self, loop: Loop, owners: dict[Hashable, list[Loop]]) -> Loop | None:
        # The test of a vectorised loop can lose its line, but its statements keep theirs.
        work = self.like.work(loop)
        sharing = [owner for key in work for owner in owners.get(key, [])]
        # Two vector loops that share half of their stores are the sides of a test.
        alike = [
            x for x in sharing if 2 * sharing.count(x) + bool(x.lanes and loop.lanes) > len(work)
        ]
        arrays, operators = self.like.arrays(loop), self._operators(loop)
        fortran = self.context.function.language == "fortran"
        alike.sort(key=lambda owner: owner.index.id)  # the order of `work` differs between runs
        for owner in owners.get(self.like.key(loop), []) + alike:
            same = [x for x in loops_in([owner]) if self.like.key(x) == self.like.key(loop)]
            if same and not fortran and all(self._differ(loop, twin) for twin in same):
                continue
            if same and not fortran and not (arrays and self.like.arrays(owner)):
                return owner
            if same and all(self._spans_lines(x) or self._is_a_walk(x) for x in (loop, same[0])):
                return owner
            if not same and self._is_beside(loop, owner):
                continue
            # One statement can be several loops, which differ in what they produce.
            for twin in [x for x in same if depth(x) >= depth(loop)] or loops_in([owner]):
                others = self.like.arrays(twin)
                if arrays and others and (arrays & others or None in arrays | others):
                    return owner
                alike_reduction = operators or not others or not works(loop)
                reduces = not arrays and operators <= self._operators(twin) and alike_reduction
                if reduces and not reduce_apart(loop, twin, self.merges, self.context):
                    return owner
        return None

    def _differ(self, loop: Loop, other: Loop) -> bool:
        """All of a macro has one position, also a call to memset beside a loop."""
        shapes = [
            {self.context.shape(s.value) for s in each(x.body) if isinstance(s, Store)}
            for x in (loop, other)
        ]
        is_move = loop.library and not other.library and shapes[0].isdisjoint(shapes[1])
        return is_move or are_apart(loop, other, self.context)

    def _is_beside(self, loop: Loop, other: Loop) -> bool:
        """The optimiser may give two loops one store, but leaves each the line of its head."""
        places = [self.context.position(x.site) for x in (loop, other)]
        return (
            not (loop.lanes or other.lanes or loop.library or other.library)
            and not loops_in(other.body)
            and len(self.like.work(loop) & self.like.work(other)) <= _MAX_SHARED
            and all(x.counted and x.factor == 1 for x in (loop, other))
            and len({place.line for place in places if place}) == 2
            and not any(self._is_its_body(*pair) for pair in ((loop, other), (other, loop)))
        )

    def _is_its_body(self, loop: Loop, other: Loop) -> bool:
        """Whether a loop has no line but those of another's statements."""
        tests = {self.context.line(s.site) for s in each(other.body) if isinstance(s, If)}
        if self.context.line(loop.site) in tests and lies_within(loop, other, self.context):
            return True  # the part of its range on one side of a test
        sites = [loop.site, *(s.site for s in each(loop.body) if isinstance(s, Store))]
        sites += [Site(c.next.address) for c in loop.carried if c.next.op in FLOAT_OPERATIONS]
        places = [self.context.position(site) for site in sites]
        lines = [place.line for place in places if place]
        return lines[1:] != [] and lines[0] in lines[1:] and lies_within(loop, other, self.context)

    def _around(self, loop: Loop, kept: list[Loop]) -> Loop | None:
        """A vector loop often has the line of a statement in its body."""
        context = self.context
        for other in kept if not loop.library and not loops_in(loop.body) else ():
            pairs = ((loop, other), (other, loop)) if not loops_in(other.body) else ()
            if any(
                (x.lanes or x.factor > 1) and not y.library and lies_within(x, y, context)
                for x, y in pairs
                if not is_its_way_out(x, y)
            ):
                return other
            if not other.library and any(
                stores_within(x, y, context) or is_its_rest(x, y, self.merges, context)
                for x, y in pairs
            ):
                return other
            if any(
                test(x, y, context)
                for test in (is_vector_total, has_its_lines, is_its_end, is_its_range)
                for x, y in pairs
            ):
                return other
        return None

    def _spans_lines(self, loop: Loop) -> bool:
        """Then it is the source's, and not one of those in a macro or an array statement."""
        position = self.context.position
        here = position(loop.site)
        inside = [position(s.site) for s in each(loop.body) if isinstance(s, Store | Read | Call)]
        if not inside:
            inside = [position(Site(c.next.address)) for c in loop.carried if family(c.next)]
        return here is not None and any(found and found.line > here.line for found in inside)

    @staticmethod
    def _is_a_walk(loop: Loop) -> bool:
        """No array statement follows a list."""
        return not loop.counted and any(c.next.op == "load" for c in loop.carried)

    @staticmethod
    def _operators(loop: Loop) -> set[str | None]:
        return {
            family(c.next)
            for inner in loops_in([loop])
            for c in inner.carried
            if c.next.op != "sum"
        }

    def _absorb(
        self, owner: Loop, copy: Loop, owners: dict[Hashable, list[Loop]], outer: dict[Node, Node]
    ) -> None:
        """Unswitching and distribution leave each copy with a different part of the body.

        `outer` has the indices of the owner's loops, by those of the copies around this one.
        """
        # The loops of a Fortran statement share their position.
        free = (x for x in loops_in([owner]) if x.index not in outer.values())
        same = (x for x in free if self.like.key(x) == self.like.key(copy))
        # A copy of a whole nest may have the line of its inner loop.
        deep = [x for x in same if depth(x) >= depth(copy)] or [owner]
        # `maxval` is a search for a number, and then a reduction.
        twin = min(deep, key=lambda x: bool(x.early_exit) != bool(copy.early_exit))
        twin.recurs |= copy.recurs
        here, there = (self.context.position(loop.site) for loop in (twin, copy))
        flat = not loops_in(twin.body) and not copy.library
        if flat and here and there and here.file == there.file and there.line < here.line:
            twin.site = copy.site
        for carried in copy.carried:
            for own in twin.carried:
                if update_key(own.next, self.context) == update_key(carried.next, self.context):
                    self.renamed[carried.variable] = own.variable
        is_same = self.like.key(twin) == self.like.key(copy)
        is_part = any(test(copy, twin, self.context) for test in (is_its_end, lies_within))
        if twin is not owner or is_same or is_part:
            self._absorb_sums(twin, copy)
        if self.context.origin(copy.site) is None:
            return
        if is_same and (found := crossings(copy, self.context)):
            twin.recurs |= not found <= crossings(twin, self.context)
        if is_same:
            note_rivals(copy, twin, self.context)
        known = self.like.work(owner)
        scalar = twin.factor == copy.factor == 1
        if scalar and not copy.library and is_same:
            present = self.like.work(copy)
            for store in (s for s in twin.body if isinstance(s, Store)):
                store.conditional |= self.like.key(store) not in present
        extra: list[Statement] = [
            statement
            for statement in each(copy.body, into_loops=False)
            if isinstance(statement, Store | Call | Loop)
            if owner not in owners.get(self.like.key(statement), [])
            or is_new_field(statement, copy, twin, self.values)
            if not (isinstance(statement, Loop) and set() < self.like.work(statement) <= known)
            if copy.factor == 1 or self._is_new_work(statement, copy, owner)
        ]
        indices = outer | {copy.index: twin.index}
        if is_same:
            alike = {self.like.key(inner) for inner in loops_in(twin.body, into_loops=False)}
            for inner in loops_in(copy.body, into_loops=False):
                if inner not in extra and self.like.key(inner) in alike and not inner.library:
                    inner.conditional = copy.conditional
                    self._absorb(owner, inner, owners, indices)
        table = indices | self.renamed
        rewrite(extra, lambda value: self.values.substitute(value, table))
        # A vector store has the line of its first field only.
        stored = {(s.address, s.value) for s in twin.body if isinstance(s, Store)}
        extra = [s for s in extra if not (isinstance(s, Store) and (s.address, s.value) in stored)]
        twin.body += extra
        if is_same and not (copy.library or twin.library):
            twin.body += other_reads(copy, twin, indices, self.context)
        if loops_in(extra) and twin not in self.grown:
            self.grown.append(twin)
        twin.may_recur |= copy.may_recur and bool(extra)
        for store in (s for s in extra if isinstance(s, Store) and not copy.library):
            store.has_rival |= store.conditional and copy.factor == 1
            store.conditional |= copy.conditional or not outer
        for statement in each(extra):
            owners.setdefault(self.like.key(statement), []).append(owner)

    def _is_new_work(self, statement: Statement, copy: Loop, owner: Loop) -> bool:
        """Vector code may have any line, so there only another array tells."""
        if not isinstance(statement, Store) or not statement.address.loops & copy.bit:
            return False
        arrays = self.like.arrays(owner) | self.like.arrays(copy) & {None}
        is_new = None not in arrays and self.context.base(statement.address) not in arrays
        return is_new or not (copy.lane_bytes or owner.lane_bytes or loops_in(owner.body))

    def _started_from(self, carried: Carried) -> set[Base]:
        return arrays_read([carried.initial], self.context)

    def _absorb_sums(self, twin: Loop, copy: Loop) -> None:
        """The optimiser may give a reduction a loop of its own."""
        if not twin.carried and self.context.origin(copy.site):
            table = {copy.index: twin.index}
            # Where an inner loop is short, a copy keeps that one's elements in registers.
            arrays = self.like.arrays(twin) if loops_in(twin.body) else set()
            sums = [c for c in copy.carried if accumulates(c.variable, c.next)]
            for carried in (c for c in sums if arrays.isdisjoint(self._started_from(c))):
                following = self.values.substitute(carried.next, table)
                twin.carried.append(Carried(carried.variable, carried.initial, following))


def _is_moved_by(statement: Statement, move: Loop) -> bool:
    """After a row is cleared, one element may get another number on the same line."""
    if not isinstance(statement, Store) or statement.value.op != "int":
        return True
    filled = {s.value.constant & 0xFF for s in move.body if isinstance(s, Store)}
    return {
        *(statement.value.constant % (1 << 64)).to_bytes(8, "little")[: statement.size]
    } <= filled


def _reads_element(test: If) -> bool:
    parts = walk([test.condition], lambda node: node.op in ("compare", "and", "or", "not"))
    return any(node.loops and (node.op == "load" or node.op in FLOAT_OPERATIONS) for node in parts)


def _dissolve_between(
    body: list[Statement], group: set[Statement], kept: Loop, context: Context
) -> None:
    """Removes the tests that choose between the copies of one loop."""
    head = context.position(kept.site)

    def change(statement: Statement) -> list[Statement] | None:
        if not isinstance(statement, If):
            return None
        counts = [sum(s in group for s in each(arm, into_loops=False)) for arm in bodies(statement)]
        if head and not min(counts) and _reads_element(statement):
            here = context.position(statement.site)
            if here and here.line < head.line:
                return None  # the source's own, which was copied with the loop
        if not 0 < max(counts) < len(group):
            return None
        tested.append(statement.condition)
        return statement.then + statement.otherwise

    tested: list[Node] = []
    replace(body, change, into_loops=False)
    # The source reads what an unswitched test does, though no version of its loop shows that.
    places = {x.args[0] for x in walk(tested, lambda x: bool(x.loops)) if x.op == "load"}
    for read in (s for s in each(body, into_loops=False) if isinstance(s, Read)):
        read.borrowed |= read.address in places and bool(read.address.loops)
