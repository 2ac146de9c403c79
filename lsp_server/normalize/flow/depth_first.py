"""Searches a graph depth first, and finds the blocks of a loop from that search."""

from collections.abc import Callable

from lsp_server.normalize.flow.blocks import Block

Spans = dict[Block, list[int]]
"""When the search reached each block, and when it left it."""


def search(
    entry: Block, rank: Callable[[Block], tuple[int, int]]
) -> tuple[list[Block], dict[Block, list[Block]], Spans]:
    """Reverse postorder, the back edges by header, and each block's span in the search."""
    spans = {entry: [0, -1]}
    back_edges: dict[Block, list[Block]] = {}
    finished = []
    stack = [(entry, list(entry.successors))]
    while stack:
        block, waiting = stack[-1]
        if not waiting:
            spans[block][1] = len(spans)
            finished.append(stack.pop()[0])
            continue
        successor = waiting.pop()
        if successor not in spans:
            spans[successor] = [len(spans), -1]
            following = successor.successors
            stack.append(
                (successor, sorted(following, key=rank) if following[1:] else following[:])
            )
        elif spans[successor][1] < 0:
            back_edges.setdefault(successor, []).append(block)
    order = finished[::-1]
    for index, block in enumerate(order):
        block.order, block.predecessors, block.dominator, block.loop = index, [], None, None
    for block in order:
        for successor in dict.fromkeys(block.successors):
            successor.predecessors.append(block)
    return order, back_edges, spans


def members_of(
    header: Block, latches: list[Block], spans: Spans
) -> tuple[set[Block], list[tuple[Block, Block]]]:
    """The blocks that reach a latch and lie below the header in the search (Havlak).

    Also the edges that enter the loop elsewhere than at its header.
    """
    start, end = spans[header]
    members = {header, *latches}
    pending = [latch for latch in latches if latch is not header]
    side_entries = []
    while pending:
        block = pending.pop()
        for predecessor in block.predecessors:
            if not start <= spans[predecessor][0] < end:
                side_entries.append((predecessor, block))
            elif predecessor not in members:
                members.add(predecessor)
                pending.append(predecessor)
    return members, side_entries
