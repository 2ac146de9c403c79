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
    """Whether it is only a way round the loop that seems to hold it."""
    parent = cycle.parent
    inside = _sure(cycle.blocks, marks) if parent else set()
    if parent is None or len({position.line for position in inside}) < 2:  # it may be a macro's
        return False
    whole = _sure(parent.blocks, marks)
    leaves_both = any(not parent.holds(s) for block in cycle.blocks for s in block.successors)
    own = _sure((block for block in cycle.blocks if block.loop is cycle), marks)
    later = _all((block for block in parent.blocks if block is not parent.header), marks)
    is_head = min(whole) in own and min(whole).line == min(later).line
    return is_head and (max(whole) in inside or leaves_both)


def _all(blocks: Iterable[Block], marks: Marks) -> set[Position]:
    return {position for block in blocks for _, position in marks(block)}


def _sure(blocks: Iterable[Block], marks: Marks) -> set[Position]:
    return {position for block in blocks for unsure, position in marks(block) if not unsure}
