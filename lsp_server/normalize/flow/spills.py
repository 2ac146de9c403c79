"""Finds the registers that a nest only saves, restores or reloads, and that so keep one value."""

from collections.abc import Callable
from dataclasses import dataclass, field

from lsp_server.normalize.flow.blocks import Graph
from lsp_server.normalize.flow.execute import Trace
from lsp_server.normalize.flow.values import Node
from lsp_server.normalize.loopnest.statements import Carried

_MAX_COPIES = 200


@dataclass
class Spills:
    """One loop alone cannot tell: an inner one starts from the register, and reloads its copy."""

    trace: Trace
    carried: dict[Node, Carried]
    resolve: Callable[[Node], Node]
    """Rewrites a value in terms of the loop indices that are known."""
    found: dict[Node, Node] = field(default_factory=dict)

    def unchanged(self, graph: Graph, solved: dict[Node, Node]) -> dict[Node, Node]:
        """Those that are not yet solved, and the merges between them, each with its value."""
        for cycle in reversed(graph.cycles):  # the outer ones first
            for own in self.trace.carried[cycle]:
                if own.variable not in self.found and own.variable not in solved:
                    start = self.found.get(own.initial, own.initial)
                    copies = self._copies(own.variable, start, cycle.bit)
                    self.found |= dict.fromkeys(copies, start)
        return self.found

    def _copies(self, variable: Node, start: Node, bit: int) -> list[Node]:
        """The variables and merges that lead to this one, if they only ever hand on `start`."""
        seen, pending, ends = {variable}, [variable], []
        for node in pending:
            if len(pending) > _MAX_COPIES:
                return []
            sources = self._sources(node) if node.loops & bit and node not in self.found else []
            if not sources and self.resolve(self.found.get(node, node)) is not self.resolve(start):
                return []
            ends += [] if sources else [node]
            fresh = [x for x in dict.fromkeys(sources) if x not in seen and x is not start]
            seen.update(fresh)
            pending += fresh
        return [node for node in pending if node not in ends and node.op != "exit"]

    def _sources(self, node: Node) -> list[Node]:
        if node in self.carried:
            return [self.carried[node].initial, self.carried[node].next]
        if node.op == "exit":
            return [node.data[1]]
        return list(node.args[1:]) if node.op == "select" else self.trace.joins.get(node, [])
