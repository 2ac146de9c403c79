"""Keeps open a test of unoptimised code that only a number left in memory would decide.

Such a number is passed on from its store to its loads, though a callee or a store through another
pointer may have replaced it. A test that it decided would lose one of its arms.
"""

from lsp_server.normalize.flow.algebra import Algebra
from lsp_server.normalize.flow.liveness import Cell
from lsp_server.normalize.flow.values import Node
from lsp_server.normalize.lift.instruction import GREATER, LESS


class Doubts:
    def __init__(self) -> None:
        self.exposed: set[Node] = set()
        """The variables in the frame that a callee reaches without being passed them."""
        self._writes = 0
        """How many there have been that may reach a cell by another name."""
        self._set_after: dict[Cell, int] = {}
        self._doubtful: Node | None = None

    def written(self, cell: Cell | None, *, elsewhere: bool) -> None:
        """`elsewhere` is outside the frame. No cell stands for an unknown place."""
        self._writes += elsewhere or cell is None
        if cell:
            self._set_after[cell] = self._writes

    def read(self, cell: Cell, value: Node, load: Node) -> None:
        """Of a cell that other code can reach."""
        if not value.terms and self._set_after.get(cell) != self._writes:
            self._doubtful = load

    def tested(self, condition: Node, values: Algebra) -> Node:
        load, self._doubtful = self._doubtful, None
        if condition.terms or load is None:
            return condition
        return values.compare(LESS | GREATER, 0, load, values.zero)
