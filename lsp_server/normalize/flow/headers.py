"""Tells, by the statements that a cycle passes, which loop of the source it is.

In optimised C, gcc marks where each statement starts, even one that has no instruction left. Every
way round a loop passes the mark of its head, however jump threading has rearranged its paths.
"""

from collections.abc import Callable, Iterable

from lsp_server.binary.program import Position
from lsp_server.normalize.flow.blocks import Block, Cycle

Marks = Callable[[Block], list[tuple[bool, Position]]]
"""A block's statements, each with whether it is where paths meet, and so may be on only one."""


def is_same_loop(cycle: Cycle, marks: Marks, *, counts: bool) -> bool:
    """Whether it is only a way round the loop that seems to hold it.

    A loop into which two rows were jammed has their marks too. It cannot end the outer one, and
    its head `counts`.
    """
    parent = cycle.parent
    if parent is None:
        return False
    is_contained = all(parent.holds(s) for block in cycle.blocks for s in block.successors)
    if counts and is_contained:
        return False
    own = _sure((block for block in cycle.blocks if block.loop is cycle), marks)
    if len({position.line for position in own}) < 2:  # it may be a macro's
        return False
    head = min(_sure(parent.blocks, marks))
    blocks = (block for block in parent.blocks if is_contained or block is not parent.header)
    later = [position for block in blocks for _, position in marks(block)]
    return head in own and head.line == min(later).line


def _sure(blocks: Iterable[Block], marks: Marks) -> set[Position]:
    return {position for block in blocks for unsure, position in marks(block) if not unsure}
