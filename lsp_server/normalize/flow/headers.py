"""Tells, by the statements that a cycle passes, which loop of the source it is.

In optimised C, gcc marks where each statement starts, even one that has no instruction left. Every
way round a loop passes the mark of its head, however jump threading has rearranged its paths.
"""

from collections.abc import Callable, Iterable

from lsp_server.binary.program import Position
from lsp_server.normalize.flow.blocks import Block, Cycle

Marks = Callable[[Block], list[tuple[bool, Position]]]
"""A block's statements, each with whether it is where paths meet, and so may be on only one."""


def is_same_loop(cycle: Cycle, marks: Marks) -> bool:
    """Whether it is only a way round the loop that seems to hold it.

    It must also be able to end that one: a loop into which two rows were jammed has their marks.
    """
    parent = cycle.parent
    if parent is None or all(parent.holds(s) for block in cycle.blocks for s in block.successors):
        return False
    own = _sure((block for block in cycle.blocks if block.loop is cycle), marks)
    if len({position.line for position in own}) < 2:  # it may be a macro's
        return False
    head = min(_sure(parent.blocks, marks))
    later = [x for block in parent.blocks if block is not parent.header for _, x in marks(block)]
    return head in own and head.line == min(later).line


def _sure(blocks: Iterable[Block], marks: Marks) -> set[Position]:
    return {position for block in blocks for unsure, position in marks(block) if not unsure}
