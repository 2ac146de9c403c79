"""Finds the latest iteration of a short loop that has no plain counter, by following its paths.

Jump threading gives each path its own copy of the counter, often as a number. So a path carries
what it knows: the merges that it came through, and the outcomes of the tests that choose values.
"""

from collections.abc import Callable

from lsp_server.normalize.flow.algebra import Algebra
from lsp_server.normalize.flow.blocks import Block, Cycle
from lsp_server.normalize.flow.execute import Trace
from lsp_server.normalize.flow.trips import MAX_TRIPS, Count
from lsp_server.normalize.flow.values import Node, walk
from lsp_server.normalize.loopnest.statements import Carried

_MAX_STATES = 24
_MAX_BLOCKS = 400
_COUNTING = ("sum", "int", "select", "compare", "not", "and", "or", "xor", "shl", "shr", "div")

_State = dict[Node, Node]


class _TooManyPathsError(Exception):
    pass


class ShortRun:
    def __init__(
        self,
        cycle: Cycle,
        count: Count,
        trace: Trace,
        values: Algebra,
        resolve: Callable[[Node], Node],
    ) -> None:
        self.cycle = cycle
        self.count = count
        self.trace = trace
        self.values = values
        self.resolve = resolve
        self._joins: dict[Block, list[Node]] = {}
        self._choosers: set[Node] = set()
        self._has_passed_exit = False
        """Whether numbers have decided any of its exits."""

    def last_iteration(self, variables: list[Carried]) -> int | None:
        """The latest at which it ends, as `for (s = 1; s < 32; s *= 2)` does."""
        blocks = self.cycle.blocks
        if len(blocks) > _MAX_BLOCKS or any(x.loop and x.loop.irreducible for x in blocks):
            return None
        nexts = self._deciding({c.variable: c.next for c in variables})
        states = [{c.variable: self.resolve(c.initial) for c in variables if c.variable in nexts}]
        try:
            for number in range(MAX_TRIPS):
                ends = self._iterate(
                    [x | {self.count.index: self.values.integer(number)} for x in states]
                )
                if not ends:
                    return number or None
                if not self._has_passed_exit:
                    return None
                states = _distinct([self._known(nexts, state) for state in ends])
        except _TooManyPathsError:
            pass
        return None

    def _deciding(self, nexts: _State) -> _State:
        """The next values of the variables that its exits test. Notes their merges."""
        bit, found = self.cycle.bit, dict[Node, Node]()
        exits = [block for block in self.count.exits if block.ending == "branch"]
        pending = [self.resolve(self.trace.conditions[block]) for block in exits]
        seen = set(pending)
        for node in pending:
            parts = list(node.args) if node.op in _COUNTING else []
            if node in nexts:
                parts = [found.setdefault(node, self.resolve(nexts[node]))]
            elif node.op == "join" and node.data[0].loop is self.cycle:
                self._joins.setdefault(node.data[0], []).append(node)
                parts = list(map(self.resolve, self.trace.joins[node]))
            elif node.op == "select":
                self._choosers.add(node.args[0])
            fresh = [x for x in dict.fromkeys(parts) if x.loops & bit and x not in seen]
            pending += fresh
            seen.update(fresh)
        return found

    def _known(self, formulas: _State, state: _State) -> _State:
        """Those that become a number, or an offset from something fixed."""
        memo, bit = dict(state), self.cycle.bit
        found = {x: self.values.substitute(formula, memo, bit) for x, formula in formulas.items()}
        return {
            x: value for x, value in found.items() if not value.loops & bit and _is_plain(value)
        }

    def _iterate(self, starts: list[_State]) -> list[_State]:
        """The states in which it goes round again."""
        cycle = self.cycle
        reaching = {cycle.header: starts}
        for block in cycle.blocks:
            states = _distinct(reaching.pop(block, []))
            if block is cycle.latch:
                return states
            for state in states:
                for way, assumed in self._ways(block, state):
                    if cycle.holds(way) and way.order > block.order:
                        reaching.setdefault(way, []).append(self._enter(way, block, assumed))
        return []

    def _ways(self, block: Block, state: _State) -> list[tuple[Block, _State]]:
        values = self.values
        if block.ending != "branch" or block.loop is not self.cycle or not block.successors[1:]:
            return [(way, state) for way in dict.fromkeys(block.successors)]
        test = self.resolve(self.trace.conditions[block])
        outcome = values.substitute(test, dict(state), self.cycle.bit)
        if not outcome.terms:
            self._has_passed_exit |= block in self.count.exits
            return [(block.successors[not outcome.constant], state)]
        sides = test, values.negate(test)
        if self._choosers.isdisjoint(sides):
            return [(way, state) for way in block.successors]
        truths = (values.one, values.zero), (values.zero, values.one)
        assumptions = (state | dict(zip(sides, truth, strict=True)) for truth in truths)
        return list(zip(block.successors, assumptions, strict=True))

    def _enter(self, block: Block, source: Block, state: _State) -> _State:
        if block not in self._joins:
            return state
        position = block.predecessors.index(source)
        arms = {x: self.resolve(self.trace.joins[x][position]) for x in self._joins[block]}
        return state | self._known(arms, state)


def _is_plain(value: Node) -> bool:
    return not any(part.op == "select" for part in walk([value], lambda node: node.op == "sum"))


def _distinct(states: list[_State]) -> list[_State]:
    found = list({frozenset(state.items()): state for state in states}.values())
    if len(found) > _MAX_STATES:
        raise _TooManyPathsError
    return found
