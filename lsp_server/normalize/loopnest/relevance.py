"""Finds what an optimiser would keep of unoptimised code.

A test counts only if its sides lead to different work, so a value that decides only other dead
values is dead too. Only the C and the model's facts rest on this. Verdicts and costs do not.
"""

from lsp_server.normalize.flow.blocks import Block, Graph
from lsp_server.normalize.flow.induction import Induction
from lsp_server.normalize.flow.values import Node, walk
from lsp_server.normalize.loopnest.statements import Read, operands

_MAX_ROUNDS = 6  # after which every test counts


class Relevance:
    def __init__(self, graph: Graph, induction: Induction, results: list[Node]) -> None:
        self.values: set[Node] = set()
        self.loops = 0
        """The bits of those that do any work, or find anything out."""
        self._induction = induction
        self._trace = induction.trace
        self._successors = self._reachable(graph)
        self._working = {graph.exit}
        self._decided: set[Block] = set()
        roots = list(results)
        for block in self._successors:
            if work := [s for s in self._trace.statements[block] if not isinstance(s, Read)]:
                self._keep(block)
                roots += [value for statement in work for value in operands(statement)]
            if block.ending == "next" and block in self._trace.conditions:  # an assertion
                roots.append(self._trace.conditions[block])
        for _ in range(_MAX_ROUNDS):
            self._need(roots)
            if not (roots := self._deciding()):
                return
        self.loops = -1
        self._need(list(self._trace.conditions.values()))

    def _reachable(self, graph: Graph) -> dict[Block, list[Block]]:
        """The ways on from each block, without those that a constant rules out."""
        found: dict[Block, list[Block]] = {}
        reached = {graph.blocks[0]}
        for block in (block for block in graph.blocks if block in reached):
            ways = block.successors
            if block.ending == "branch" and ways[1:]:
                test = self._induction.resolve(self._trace.conditions[block])
                ways = ways if test.terms else [ways[not test.constant]]
            found[block] = ways
            reached.update(ways)
        return found

    def _keep(self, block: Block) -> None:
        self._working.add(block)
        self.loops |= block.loop.mask if block.loop else 0

    def _need(self, roots: list[Node]) -> None:
        needed, carried = self.values, self._induction.carried
        while roots:
            parts = walk(map(self._induction.resolve, roots), lambda node: node not in needed)
            found, roots = [node for node in parts if node not in needed], []
            needed.update(found)
            for node in found:
                if node.op == "join":
                    self._keep(node.data[0])
                    self._working.update(node.data[0].predecessors)
                    roots += self._trace.joins[node]
                elif node.op == "after":
                    self.loops |= node.data[0] | node.data[1]
                elif node in carried:
                    self.loops |= node.loops
                    roots += carried[node].initial, carried[node].next

    def _deciding(self) -> list[Node]:
        """The tests that are not yet known to count."""
        ahead: dict[Block, Block | None] = {}
        """The first work from each block on. Going round an idle loop leads to none."""
        tests = []
        for block, ways in reversed(self._successors.items()):
            loop = block.loop
            is_end = loop and block in (loop.header, loop.latch) and loop.bit & self.loops
            targets = {ahead.get(way) for way in ways} - {None}
            if len(targets) > 1:
                tests += [] if block in self._decided else [self._trace.conditions[block]]
                self._decided.add(block)
                self._keep(block)
            is_work = is_end or block in self._working or not ways
            ahead[block] = block if is_work else next(filter(None, map(ahead.get, ways)), None)
        return tests
