"""Gives a vectorised loop the body of its own scalar epilogue.

The iterations that fill no vector follow the loop one by one, each behind a test of the count. The
first of them is the source's body exactly, with none of the lanes and shuffles of the vector one.
"""

from collections.abc import Iterator

from lsp_server.normalize.flow.values import Node, atoms, by_age, walk, without_constant
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.records import note_filled
from lsp_server.normalize.loopnest.reductions import family
from lsp_server.normalize.loopnest.statements import (
    Assign,
    Carried,
    If,
    Loop,
    Read,
    Site,
    Statement,
    Store,
    assignments,
    bodies,
    duplicate,
    each,
    loops_in,
    operands,
    rewrite,
)

_MAX_CHOICES = 12
_MAX_LINES_ABOVE = 6  # vector code gives a store the line of the last of its branches


def adopt_epilogues(body: list[Statement], context: Context) -> None:
    merges = assignments(body)
    for level in [body, *(loop.body for loop in loops_in(body))]:
        order = {s: number for number, s in enumerate(each(level, into_loops=False))}
        for loop in loops_in(level, into_loops=False):
            trips = loop.trips
            divided = trips and trips.op == "shr" and not trips.args[1].terms
            if divided and not loop.early_exit and not loops_in(loop.body):
                # One shift may divide by the loop's step and by the number of lanes.
                epilogues = (_Epilogue(loop, merges, context, step) for step in (0, 1, 2))
                tests = ((x, *found) for x in epilogues if x.lanes > 1 for found in x.tests(level))
                for epilogue, before, test in (x for x in tests if order[x[2]] > order[loop]):
                    # An earlier loop of the same length has the same counters in its epilogue.
                    if epilogue.adopt([s for s in before if order[s] > order[loop]], test, body):
                        break


class _Epilogue:
    def __init__(
        self, loop: Loop, merges: dict[Node, list[Node]], context: Context, step: int
    ) -> None:
        """The loop's counter is taken to go up by 2 to the power of `step`."""
        assert loop.trips is not None
        self.loop = loop
        self.merges = merges
        self.context = context
        self.values = values = context.values
        self.step = step
        self.length, shift = loop.trips.args
        self.count = values.binary("shr", self.length, values.integer(step))
        self.lanes = 1 << max(min(abs(shift.constant) - step, 8), 0)
        self.done = (
            values.binary("and", self.count, values.integer(-self.lanes)),
            values.scale(loop.trips, self.lanes),
        )
        self.counters: dict[Node, Node | None] = {}
        self.stage: set[object] = set()
        """Where the scalar iterations' counters merge. A narrower vector's do so before."""

    def adopt(self, before: list[Statement], test: If, function: list[Statement]) -> bool:
        gap = self.values.subtract(*test.condition.args)
        self.stage = {_merge_point(atom) for atom in atoms(gap) if self._counter(atom)}
        iteration = list(filter(self._moves, before))
        events = [s for s in each(iteration) if isinstance(s, Store | Read)]
        if not events or any(s.size > 16 for s in events) or loops_in(iteration):
            return False
        lines = [self._lines(statements) for statements in (iteration, self.loop.body)]
        if not self._stored(self.loop.body):  # its vector loads may have only the line of its head
            places = (self.context.line(Site(c.next.address)) for c in self.loop.carried)
            lines[1] |= {line[1] for line in places if line and lines[1]}
        if all(lines) and self._is_another_loop(lines[0], lines[1], test):
            return False
        updates = self._updates(test, function)
        if updates is None or self._stored(iteration) != self._stored(self.loop.body):
            return False
        roots = [value for statement in each(iteration) for value in operands(statement)]
        parts = walk([*roots, *(end for _, end in updates.values())], self._is_other)
        table = {n: value for n in parts if not self._is_other(n) and (value := self._counter(n))}
        moved = [self.values.substitute(event.address, dict(table)) for event in events]
        own = [s.address for s in each(self.loop.body) if isinstance(s, Store | Read)]
        if not all(self._fits_next(*pair, test) for pair in zip(events, moved, strict=True)):
            return False
        arrays, lasts = self._moving(own), self.context.lasts
        last = self.values.subtract(self.count, self.values.one)
        self.context.lasts = lasts | {self.loop.index: last}
        if self._moving(moved) < arrays:  # one of its counters was not recognised
            self.context.lasts = lasts
            return False
        for carried, (start, following) in updates.items():
            carried.next = self.values.substitute(following, table | {start: carried.variable})
        loop = self.loop
        head, own_line = (self.context.position(s.site) for s in (test, loop))
        if head and own_line and head.file == own_line.file and head.line < own_line.line:
            loop.site = test.site
        vectors, loop.body = loop.body, duplicate(iteration)
        for store in (s for s in loop.body if isinstance(s, Store)):
            store.conditional = False
        rewrite(loop.body, lambda value: self.values.substitute(value, table))
        note_filled([s for s in loop.body if isinstance(s, Store)], vectors, loop, self.values)
        loop.carried, loop.trips, loop.hidden = list(updates), self.count, []
        loop.factor, loop.lanes, loop.lane_bytes = self.lanes, 0, 0
        return True

    def _fits_next(self, event: Store | Read, moved: Node, test: If) -> bool:
        """The second scalar iteration, if there is one, shows how far an address really moves."""
        step = self.values.split(moved, self.loop.index)[0]
        later = [s.address for s in each([test]) if isinstance(s, Store | Read)]
        gaps = [self.values.subtract(address, event.address) for address in later]
        found = {gap.constant for gap in gaps if not gap.terms}
        return bool(step.terms) or step.constant in found or 2 * step.constant not in found

    def _is_another_loop(self, found: set[int], own: set[int], test: If) -> bool:
        """One of the same length has the same tests. Packed statements share one of their lines."""
        head = self.context.line(test.site)
        if head and head[1] < min(own | found) and max(own) <= max(found) + 1:
            return False
        return found.isdisjoint(own) or min(found) < min(own) - _MAX_LINES_ABOVE

    def _lines(self, body: list[Statement]) -> set[int]:
        stores: list[Statement] = [s for s in each(body) if isinstance(s, Store)]
        accesses = stores or [s for s in each(body) if isinstance(s, Read)]
        places = [self.context.position(access.site) for access in accesses]
        return {place.line for place in places if place}

    def _stored(self, body: list[Statement]) -> set[object]:
        bases = [self.context.base(s.address) for s in each(body) if isinstance(s, Store)]
        bases = [self.context.base(x) if (x := self._counter(b.root)) else b for b in bases]
        return {None if base.root.loops or _merge_point(base.root) else base for base in bases}

    def _moving(self, addresses: list[Node]) -> set[object]:
        bases = {self.context.base(a) for a in addresses if a.loops & self.loop.bit}
        return {base for base in bases if not base.root.loops & self.loop.bit}

    def _choices(self, node: Node) -> list[Node]:
        """The values that a merge, or a merge of merges, can have."""
        found, pending = [], [node]
        for part in pending:
            merge = without_constant(part)
            arms = self.merges.get(merge) or (merge.args[1:] if merge.op == "select" else ())
            if merge is not part:
                arms = [self.values.add(arm, self.values.integer(part.constant)) for arm in arms]
            found += [] if arms or len(pending) > 4 * _MAX_CHOICES else [part]
            pending += [arm for arm in arms if arm not in pending]
        return found

    def _counter(self, node: Node) -> Node | None:
        """If the node is what the loop left in a counter, that counter in terms of the index."""
        if node not in self.counters:
            values, result = self.values, None
            choices = self._choices(node) if node.op in ("select", "join") else []
            for start in choices if len(choices) <= _MAX_CHOICES else ():
                gaps = [values.subtract(other, start) for other in choices if other is not start]
                steps = [step for gap in gaps for n in self.done if (step := values.divide(gap, n))]
                if steps and not any(atom in atoms(start) for n in self.done for atom in atoms(n)):
                    result = values.add(start, values.multiply(steps[0], self.loop.index))
            self.counters[node] = result
        return self.counters[node]

    def _is_other(self, node: Node) -> bool:
        """Anything but a counter of the scalar iterations."""
        return _merge_point(node) not in self.stage or self._counter(node) is None

    def _depends(self, roots: list[Node]) -> bool:
        return not all(map(self._is_other, walk(roots, self._is_other)))

    def _moves(self, statement: Statement) -> bool:
        own = [s for s in each([statement]) if isinstance(s, Store | Read)]
        return not isinstance(statement, Loop) and any(self._depends(operands(s)) for s in own)

    def tests(self, body: list[Statement]) -> Iterator[tuple[list[Statement], If]]:
        """Each test of whether one iteration was all that remained, and what comes before it."""
        for number, test in enumerate(body):
            if isinstance(test, If) and self._ends_first(test.condition):
                yield [s for s in body[:number] if self.loop not in each([s])], test
            for inner in bodies(test) if not isinstance(test, Loop) else ():
                yield from self.tests(inner)

    def _ends_first(self, condition: Node) -> bool:
        if condition.op != "compare" or condition.data[1]:
            return False
        values = self.values
        gap = values.subtract(*condition.args)
        table = {atom: counter for atom in atoms(gap) if (counter := self._counter(atom))}
        step, rest = values.split(values.substitute(gap, dict(table)), self.loop.index)
        if not table or step is values.zero:
            return False
        # The test may be of the iterations that are left, or of the counter itself.
        ends = [values.multiply(step, self.count)]
        if unit := values.divide(step, values.integer(1 << self.step)):
            ends.append(values.multiply(unit, self.length))
        offs = (self._unclamped(values.add(rest, end)) for end in ends)
        return any(not off.terms and abs(off.constant) <= 2 * abs(step.constant) for off in offs)

    def _unclamped(self, value: Node) -> Node:
        """A loop that leaves a gap between its elements has a length of `max(n, 1) - 1`."""
        clamps = [x for x in atoms(value) if x.op == "max" and x.args[1] is self.values.one]
        return self.values.substitute(value, {x: x.args[0] for x in clamps})

    def _updates(
        self, test: If, function: list[Statement]
    ) -> dict[Carried, tuple[Node, Node]] | None:
        """For each reduction, its value before the scalar iteration and after it."""
        sums = [c for c in self.loop.carried if family(c.next) or c.next.op == "select"]
        if not sums and self._stored(self.loop.body):
            return {}
        conditions = (test.condition, self.values.negate(test.condition))
        nodes = walk(value for statement in each(function) for value in operands(statement))
        ends = [
            a for n in nodes if n.op == "select" and n.args[0] in conditions for a in n.args[1:]
        ]
        ends += [s.value for arm in bodies(test) for s in arm if isinstance(s, Assign)]
        updates: dict[Carried, tuple[Node, Node]] = {}
        lost: dict[Node, Node] = {}
        for end in by_age(filter(family, ends)):
            for start in self._starts(end):
                finals = walk(self._choices(start), lambda node: node.op != "after")
                variables = {node.args[0] for node in finals if node.op == "after"}
                for carried in sums:
                    if carried.variable in variables and self._depends([end]):
                        updates.setdefault(carried, (start, end))
                is_total = _merge_point(start) in self.stage or (start.op == "phi" and not sums)
                if is_total and self._depends([end]):
                    lost.setdefault(start, end)
        # Shuffles may hide which register holds a sum, and make another look like one.
        missing = [c for c in sums if c not in updates and c.variable in walk([c.next])]
        others = [pair for pair in lost.items() if pair not in updates.values()]
        # Without a store, only a sum that is known to be its own tells its epilogue from another's.
        if len(others) < len(missing) or (
            sums and not updates and not self._stored(self.loop.body)
        ):
            return None
        for start, end in others if missing or not sums else ():
            loop = self.loop
            variable = self.values.node("phi", (), (loop.index, start), loop.mask)
            carried = missing.pop() if missing else Carried(variable, self.values.zero, end)
            updates[carried] = start, end
        return updates

    def _starts(self, end: Node) -> list[Node]:
        """What the scalar iteration joined its terms to. A term may use another loop's result."""
        chain = walk([end], lambda node: family(node) == family(end) and self._depends([node]))
        return [node for node in chain if not self._depends([node])]


def _merge_point(node: Node) -> object:
    return node.args[0] if node.op == "select" else node.data[0] if node.op == "join" else None
