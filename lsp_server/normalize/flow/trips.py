"""Finds the tests that end a counted loop, and how many iterations they allow."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from lsp_server.normalize.flow.algebra import Algebra
from lsp_server.normalize.flow.blocks import Block, Cycle
from lsp_server.normalize.flow.execute import Trace
from lsp_server.normalize.flow.values import Node, atoms, by_age, walk
from lsp_server.normalize.lift.instruction import EQUAL, GREATER, LESS, mirrored
from lsp_server.normalize.loopnest.statements import Call, Read, Store

MAX_TRIPS = 17
"""Of a short loop. At -O3 gcc unrolls 16 iterations after the first."""
_MAX_BLOCKS_ABOVE = 12
_NEAR_OVERFLOW = (1 << 31) - 8


@dataclass
class Count:
    index: Node
    counters: list[tuple[Node, Node, Node]] = field(default_factory=list)
    tests: list[Block] = field(default_factory=list)
    """The exits that compare the index with a bound."""
    exits: list[Block] = field(default_factory=list)
    last: Node | None = None
    """The index at which the tests leave the loop."""
    trips: Node | None = None
    exact: bool = False
    """It ends on meeting its bound, so a division in `last` leaves no remainder."""
    last_share: float = 1
    """How much of its work the last iteration does. An unrolled loop may end between two copies."""
    at_most_twice: bool = False
    """Its tests leave it in the second iteration, though it may have no counter."""


@dataclass
class TripCounter:
    trace: Trace
    values: Algebra
    resolve: Callable[[Node], Node]
    """Rewrites a value in terms of loop indices."""
    choices: Callable[[Node], set[Node]]
    """The values that one can have, by way of its merges."""

    def count(self, cycle: Cycle, count: Count) -> None:
        """Fills in `count`, which has the loop's index and counters."""
        count.exits = [b for b in cycle.blocks if not all(map(cycle.holds, b.successors))]
        tests, fixed = {}, {}
        for block in count.exits:
            if block.loop is cycle and block.ending == "branch":
                goes_on = self.resolve(self.trace.conditions[block])
                if not cycle.holds(block.successors[0]):
                    goes_on = self.values.negate(goes_on)
                if goes_on.op == "compare" and not goes_on.data[1]:
                    tests[block] = self._last_index(count.index, goes_on) or self._threaded_test(
                        cycle, count, goes_on
                    )
                    if not goes_on.loops & cycle.bit and not block.dominates(cycle.latch):
                        fixed[block] = set(atoms(self.values.subtract(*goes_on.args)))
        for block, parts in fixed.items():
            # On a path where the counter's value is known, its test no longer names it.
            bounds = [last for last in tests.values() if last and parts & set(atoms(last))]
            tests[block] = bounds[0] if bounds else None
        for block, last in tests.items() if cycle.rejoined else ():
            # A path that has done part of the next iteration tests that one's bound.
            alike = [x for x in tests.values() if x and last and x.terms == last.terms and x.terms]
            tests[block] = max(alike, key=lambda x: x.constant, default=last)
        # The optimiser may give each path through the body its own copy of the test.
        copies = Counter(tests.values())
        usable = [
            b
            for b, last in tests.items()
            if last
            and (
                b.dominates(cycle.latch)
                or (copies[last] > 1 and self._are_copies(cycle, tests, last))
                or self._is_only_end(b, count)
            )
        ]
        if not usable:
            self._count_compound(cycle, count)
            return
        last = tests[usable[-1]]
        count.tests = [block for block in usable if tests[block] is last]
        if last and (both := self._lesser_bound(cycle, usable, tests)):
            last, count.tests = both, usable
        tested = set(walk([self.trace.conditions[count.tests[0]]]))
        count.counters.sort(key=lambda counter: counter[0] not in tested)
        if last is None or last.op == "unknown":
            return
        if last.op == "compare" and abs(last.args[1].constant) > _NEAR_OVERFLOW:
            last = self.values.one  # `do j = k - 2, k - 1` is shorter only if that overflows
        last = self._with_equalities(self._on_both_paths(last), cycle)
        count.last, count.trips = last, self._trips(cycle, count.tests, last)
        if not last.terms:
            working = [block for block in cycle.blocks if self._does_work(block, cycle)]
            done = sum(block.order <= count.tests[-1].order for block in working)
            count.last_share = done / len(working) if done else 1
        test = self.resolve(self.trace.conditions[count.tests[0]])
        count.exact = test.op == "compare" and test.data[0] in (EQUAL, LESS | GREATER)

    def _lesser_bound(
        self, cycle: Cycle, usable: list[Block], tests: dict[Block, Node | None]
    ) -> Node | None:
        """That of `i < n && i < m`: two tests with nothing between them."""
        if len(usable) != 2 or usable[1].predecessors != usable[:1]:
            return None
        first, second = (tests[block] for block in usable)
        if not (first and second) or first is second or "unknown" in (first.op, second.op):
            return None
        conditions = [self.resolve(self.trace.conditions[block]) for block in usable]
        is_ordered = all(x.data[0] not in (EQUAL, LESS | GREATER) for x in conditions)
        ends = {way for block in usable for way in block.successors if not cycle.holds(way)}
        works = any(not isinstance(s, Read) for s in self.trace.statements[usable[1]])
        if works or len(ends) > 1 or not is_ordered:
            return None
        return self.values.binary("min", first, second)

    def _are_copies(self, cycle: Cycle, tests: dict[Block, Node | None], last: Node) -> bool:
        """Not those of `i > 0` in `if ((a && i > 0) || (b && i > 0)) break`, which paths skip."""
        if self.values.optimised and (last.terms or last.constant > MAX_TRIPS):
            return True  # on a path where the optimiser knew its outcome
        reached = {cycle.header}
        for block in cycle.blocks:
            if block in reached and tests.get(block) is not last:
                reached.update(block.successors)
        return cycle.latch not in reached

    def _on_both_paths(self, length: Node) -> Node:
        """The optimiser may work out each end of `do i = m, m + 4` on both paths that set `m`."""
        choices = [atom for atom in atoms(length) if atom.op == "select"]
        if not choices[1:] or len({choice.args[0] for choice in choices}) > 1:
            return length
        first, second = (
            self.values.substitute(length, {x: x.args[arm] for x in choices}) for arm in (1, 2)
        )
        return first if first is second else length

    def _with_equalities(self, length: Node, cycle: Cycle) -> Node:
        """Under `if (n == 6)` the optimiser writes either of `n` and 6 for the other."""
        block = cycle.preheader
        for _ in range(_MAX_BLOCKS_ABOVE if len(length.terms) == 1 else 0):
            source = block.dominator
            if source is None or source is block:
                break
            if source.ending == "branch" and block.predecessors == [source]:
                test = self.trace.conditions[source]
                holds = test if block is source.successors[0] else self.values.negate(test)
                if holds.op == "compare" and holds.data == (EQUAL, 0) and not holds.args[1].terms:
                    known = self.values.substitute(length, {holds.args[0]: holds.args[1]})
                    if not known.terms and known.constant > 0:
                        return known
            block = source
        return length

    def _is_only_end(self, test: Block, count: Count) -> bool:
        """A test for equality that some paths skip: the loop would never end if the last did."""
        condition = self.resolve(self.trace.conditions[test])
        is_equality = condition.op == "compare" and condition.data[0] in (EQUAL, LESS | GREATER)
        return is_equality and count.exits == [test]

    def bound(self, cycle: Cycle, count: Count, last: int | None) -> None:
        """Notes that it ends by this iteration, though no one test says so."""
        if last is not None:
            count.last = self.values.integer(last)
            count.trips = self._trips(cycle, count.exits[:1], count.last)

    def _count_compound(self, cycle: Cycle, count: Count) -> None:
        """In `i < n && more`, one part bounds the loop, and the whole is an early exit."""
        values = self.values
        for block in count.exits:
            if block.loop is cycle and block.ending == "branch" and block.dominates(cycle.latch):
                condition = self.resolve(self.trace.conditions[block])
                stays = cycle.holds(block.successors[0])
                parts = values.conjuncts(condition if stays else values.negate(condition))
                for part in parts if parts[1:] else ():
                    is_test = part.op == "compare" and not part.data[1]
                    if (
                        is_test
                        and (last := self._last_index(count.index, part))
                        and last.op != "unknown"
                    ):
                        count.last, count.trips = last, self._trips(cycle, [block], last)
                        return

    def _trips(self, cycle: Cycle, tests: list[Block], last: Node) -> Node:
        test = tests[0]
        are_copies = tests[1:] and tests[1].predecessors != [test]
        works_first = are_copies or any(
            block.order <= test.order and self._does_work(block, cycle) for block in cycle.blocks
        )
        ends_body = not any(
            block.order > (test if are_copies else tests[-1]).order and block.code[1:]
            for block in cycle.blocks
        )
        if not (works_first or ends_body):
            return last
        if last.op == "shr" and not last.args[1].terms:
            # As many vectors as `((n - 16) >> 4) + 1` are `n >> 4`.
            lanes = self.values.integer(1 << min(abs(last.args[1].constant), 16))
            if last.args[0].constant == -lanes.constant:
                return self.values.binary("shr", self.values.add(last.args[0], lanes), last.args[1])
        return self.values.add(last, self.values.one)

    def _threaded_test(self, cycle: Cycle, count: Count, goes_on: Node) -> Node | None:
        """Several paths, some of which have gone on to the next iteration, may share one test."""
        if not cycle.rejoined:
            return None
        choices = by_age(self.choices(self.values.subtract(*goes_on.args)))
        tests = [self.values.compare(goes_on.data[0], 0, gap, self.values.zero) for gap in choices]
        lasts = [self._last_index(count.index, test) for test in tests if test.op == "compare"]
        known = [last for last in lasts if last]
        alike = len(known) == len(choices) and len({last.terms for last in known}) == 1
        return max(known, key=lambda last: last.constant) if alike else None

    def _does_work(self, block: Block, cycle: Cycle) -> bool:
        if block.loop is not cycle or any(i.lane_bytes for _, i in block.code):
            return True
        return any(
            isinstance(statement, Call)
            or (isinstance(statement, Store) and statement.address.loops)
            for statement in self.trace.statements[block]
        )

    def _last_index(self, index: Node, goes_on: Node) -> Node | None:
        values = self.values
        outcomes = goes_on.data[0]
        is_equality = outcomes == LESS | GREATER and not goes_on.args[1].terms
        sides = [_unmasked(side) if is_equality else side for side in goes_on.args]
        step, start = values.split(values.subtract(*sides), index)
        if step is values.zero or (step.loops | start.loops) & index.loops:
            return None
        if outcomes == EQUAL:  # gcc's test in a loop that runs twice
            return values.one if start is values.zero else None
        if (step.constant if not step.terms else step.terms[-1][1]) < 0:
            step, start, outcomes = (
                values.scale(step, -1),
                values.scale(start, -1),
                mirrored(outcomes),
            )
        if not outcomes & LESS:
            return values.node("unknown", (start,))
        distance = values.scale(start, -1)
        if outcomes == LESS | EQUAL:
            distance = values.add(distance, values.one if not step.terms else step)
        if quotient := values.divide(distance, step):
            return quotient
        if step.terms:
            return values.node("unknown", (start,))
        if not outcomes & GREATER:  # round up
            distance = values.add(distance, values.integer(step.constant - 1))
        whole = values.divide(values.polynomial(distance.terms, 0), step)
        if whole:
            return values.add(whole, values.integer(distance.constant // step.constant))
        return values.node("div", (distance, step))


def _unmasked(value: Node) -> Node:
    """The optimiser keeps a small counter in a byte."""
    return value.args[0] if value.op == "and" and value.args[1].constant == 0xFF else value
