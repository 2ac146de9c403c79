"""Tells whether a number that was left in memory may have been replaced since.

A number is passed on from its store to its loads, though memory has no versions. Where something
could well have replaced it, it is read again. Where that is only possible, it decides no test of
unoptimised code, which would otherwise lose one of its arms.
"""

from lsp_server.normalize.flow.algebra import Algebra
from lsp_server.normalize.flow.liveness import Cell
from lsp_server.normalize.flow.values import Node, Terms
from lsp_server.normalize.lift.instruction import GREATER, LESS


class Doubts:
    def __init__(self) -> None:
        self.stale: set[Cell] = set()
        """The cells that are read again."""
        self.kept: set[Cell] = set()
        """Those of the frame whose address was stored, so that any callee may reach them."""
        self._writes = 0
        """How many there have been that may reach a cell by another name."""
        self._set_after: dict[Cell, int] = {}
        self._integers: dict[int, list[tuple[int, Terms]]] = {}
        """For each size, the last two pointers that an integer was stored through, and when."""
        self._doubtful: Node | None = None

    def written(self, cell: Cell | None, *, elsewhere: bool) -> None:
        """`elsewhere` is outside the frame. No cell stands for an unknown place."""
        self._writes += elsewhere or cell is None
        if cell:
            self._set_after[cell] = self._writes
            self.stale.discard(cell)

    def integer_written(self, address: Node, size: int) -> None:
        """Through a pointer of C, which may be any other of its type."""
        others = [last for last in self._integers.get(size, ()) if last[1] != address.terms]
        self._integers[size] = [*others[-1:], (self._writes, address.terms)]

    def has_alias(self, cell: Cell, size: int) -> bool:
        since = self._set_after.get(cell, 0)
        return any(at > since and terms != cell[0] for at, terms in self._integers.get(size, ()))

    def read(self, cell: Cell, value: Node, load: Node) -> None:
        """Of a cell that other code can reach."""
        if not value.terms and self._set_after.get(cell) != self._writes:
            self._doubtful = load

    def tested(self, condition: Node, values: Algebra) -> Node:
        load, self._doubtful = self._doubtful, None
        if condition.terms or load is None:
            return condition
        return values.compare(LESS | GREATER, 0, load, values.zero)
