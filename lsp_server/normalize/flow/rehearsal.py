"""Follows a loop's iterations one by one, where numbers alone decide whether it goes on."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from lsp_server.normalize.flow.algebra import Algebra
from lsp_server.normalize.flow.blocks import Cycle
from lsp_server.normalize.flow.execute import Trace
from lsp_server.normalize.flow.trips import MAX_TRIPS, Count
from lsp_server.normalize.flow.values import Node, atoms
from lsp_server.normalize.loopnest.statements import Carried


@dataclass
class Rehearsal:
    trace: Trace
    values: Algebra
    resolve: Callable[[Node], Node]
    """Rewrites a value in terms of loop indices."""

    def runs_twice(self, cycle: Cycle, nexts: dict[Carried, Node]) -> bool:
        """gcc sets such a loop's counter to its second value, and leaves on finding that."""
        switches = {c.variable: (c.initial, n) for c, n in nexts.items() if not n.loops & cycle.bit}
        for block in cycle.blocks if switches else ():
            leaves = not all(map(cycle.holds, block.successors))
            if leaves and block.ending == "branch" and block.dominates(cycle.latch):
                condition = self.resolve(self.trace.conditions[block])
                outcomes = [
                    self.values.substitute(condition, {v: x[n] for v, x in switches.items()})
                    for n in (0, 1)
                ]
                stays = self.values.integer(int(cycle.holds(block.successors[0])))
                if outcomes == [stays, self.values.negate(stays)]:
                    return True
        return False

    def ends_by_second(self, cycle: Cycle, nexts: dict[Carried, Node]) -> bool:
        """The same, where the first iteration may be skipped or each path has its own test."""
        second = {c.variable: n for c, n in nexts.items() if not n.terms}
        second |= {c.variable: c.next for c in self.trace.carried[cycle] if not c.next.terms}
        return bool(second) and not self._goes_round(cycle, second)

    def spelled_out(
        self, cycle: Cycle, count: Count, nexts: dict[Carried, Node]
    ) -> dict[Carried, Node]:
        """The step of a counter that each case of a `switch` on it sets to the next number."""
        values = self.values
        for carried, following in nexts.items():
            if carried.initial.terms or not any(x.op == "select" for x in atoms(following)):
                continue
            seen = [carried.initial]
            while len(seen) <= MAX_TRIPS and not seen[-1].terms:
                state = {carried.variable: seen[-1]}
                if not self._goes_round(cycle, state):
                    steps = {values.subtract(b, a) for a, b in pairwise(seen)}
                    if len(steps) != 1 or not seen[2:]:
                        break
                    count.last, count.trips = (values.integer(len(seen) - n) for n in (1, 0))
                    return {carried: steps.pop()}
                seen.append(values.substitute(following, state, cycle.bit))
        return {}

    def _goes_round(self, cycle: Cycle, known: dict[Node, Node]) -> bool:
        """Whether an iteration that starts with these values may be followed by another."""
        reached, seen = [cycle.header], {cycle.header}
        for block in reached:
            successors = [s for s in block.successors if cycle.holds(s)]
            if block.ending == "branch" and block.loop is cycle:
                condition = self.resolve(self.trace.conditions[block])
                outcome = self.values.substitute(condition, dict(known), cycle.bit)
                if not outcome.terms:
                    successors = [
                        s for s in successors if s is block.successors[not outcome.constant]
                    ]
            reached += [successor for successor in successors if successor not in seen]
            seen.update(successors)
        return cycle.latch in seen
