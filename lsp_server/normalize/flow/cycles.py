"""Orders a graph's blocks, and finds its dominators and its loops."""

from collections.abc import Callable, Collection
from copy import copy

from lsp_server.normalize.flow.blocks import Block, Cycle, Graph
from lsp_server.normalize.flow.depth_first import Spans, members_of, search
from lsp_server.normalize.flow.headers import Marks
from lsp_server.normalize.flow.nesting import Lines, split_loops
from lsp_server.normalize.flow.shared_headers import separate_headers

_MAX_COPIED = 300


def analyse(
    entry: Block,
    exit_block: Block,
    rank: Callable[[Block], tuple[int, int]],
    line: Lines,
    marks: Marks | None = None,
    nested: Callable[[Graph], Collection[Cycle]] = lambda graph: (),
) -> Graph:
    """`rank` orders the blocks that control flow leaves unordered.

    `nested` gives the cycles that are surely loops of their own. It is slow, and seldom asked.
    """
    _, back_edges, spans = search(entry, rank)
    budget = _MAX_COPIED
    while budget > 0 and (copied := _remove_side_entry(back_edges, spans, rank, budget)):
        budget -= copied
        _, back_edges, spans = search(entry, rank)
    if separate_headers(back_edges, spans, line):
        _, back_edges, spans = search(entry, rank)
    ends = {header: _isolate(header, sources) for header, sources in back_edges.items()}
    while True:
        graph = _with_cycles(entry, exit_block, ends, rank)
        split = split_loops(graph.cycles, line, marks)
        if any(map(_is_contained, split)):
            real = nested(graph)
            split = [cycle for cycle in split if cycle not in real]
        if not split:
            return graph
        for cycle in split:
            del ends[cycle.header]
            rejoin(cycle)


def _is_contained(cycle: Cycle) -> bool:
    """Whether all its ways out lead to the loop around it."""
    ways = (way for block in cycle.blocks for way in block.successors)
    return cycle.parent is not None and all(map(cycle.parent.holds, ways))


def rejoin(cycle: Cycle) -> None:
    """Makes it a way round the loop that holds it. The graph must then be analysed again."""
    assert cycle.parent is not None
    cycle.latch.successors, cycle.latch.shortcut = [cycle.parent.latch], True
    cycle.latch.resumes = cycle.header


def _with_cycles(
    entry: Block,
    exit_block: Block,
    ends: dict[Block, tuple[Block, Block]],
    rank: Callable[[Block], tuple[int, int]],
) -> Graph:
    order, _, spans = search(entry, rank)
    _find_dominators(order)
    cycles: list[Cycle] = []
    for header in sorted(ends, key=lambda block: -block.order):
        cycle = Cycle(header, *ends[header], bit=1 << len(cycles))
        _collect(cycle, spans)
        cycles.append(cycle)
    for cycle in reversed(cycles):
        cycle.mask = cycle.bit | (cycle.parent.mask if cycle.parent else 0)
    return Graph(order, exit_block, cycles)


def _remove_side_entry(
    back_edges: dict[Block, list[Block]],
    spans: Spans,
    rank: Callable[[Block], tuple[int, int]],
    budget: int,
) -> int:
    """Gives a jump into a loop its own copy of the way to the header. Returns the cost."""
    for header, latches in back_edges.items():
        members, side_entries = members_of(header, latches, spans)
        # Of several ways in, the one that comes first in the source is the real header.
        first = min([header, *(target for _, target in side_entries)], key=rank)
        if first is not header:
            side_entries += [(p, header) for p in header.predecessors if p not in members]
            side_entries, header = [pair for pair in side_entries if pair[1] is not first], first
        reached = list(dict.fromkeys(target for _, target in side_entries))
        for block in reached:
            reached += [
                s for s in block.successors if s in members and s is not header and s not in reached
            ]
            if len(reached) > budget:
                break
        if 0 < len(reached) <= budget:
            copies = {block: copy(block) for block in reached}
            for block in (*copies.values(), *(source for source, _ in side_entries)):
                block.successors = [copies.get(s, s) for s in block.successors]
            return len(reached) + 4
    return 0


def _isolate(header: Block, sources: list[Block]) -> tuple[Block, Block]:
    """Gives a loop a preheader and a single latch."""
    preheader, latch = (Block(successors=[header], anchor=header.anchor) for _ in range(2))
    if not sources[1:] and not sources[0].code:  # from an earlier analysis
        latch = sources[0]
    for block in header.predecessors:
        if block is latch:
            continue
        via = latch if block in sources else preheader
        block.successors = [via if s is header else s for s in block.successors]
    return preheader, latch


def _find_dominators(order: list[Block]) -> None:
    """The iterative algorithm of Cooper, Harvey and Kennedy."""
    order[0].dominator = order[0]
    changed = True
    while changed:
        changed = False
        for block in order[1:]:
            known = [p for p in block.predecessors if p.dominator is not None]
            dominator = common_dominator(known)
            changed |= dominator is not block.dominator
            block.dominator = dominator
    sizes = [1] * len(order)
    for block in order[:0:-1]:
        sizes[_dominator(block).order] += sizes[block.order]
    order[0].last = len(order) - 1
    free = [1] + [0] * (len(order) - 1)
    for block in order[1:]:
        parent = _dominator(block).order
        block.first, block.last = free[parent], free[parent] + sizes[block.order] - 1
        free[parent] += sizes[block.order]
        free[block.order] = block.first + 1


def _dominator(block: Block) -> Block:
    assert block.dominator is not None
    return block.dominator


def common_dominator(blocks: list[Block]) -> Block:
    result, *others = sorted(blocks, key=lambda block: -block.order)  # so each climbs but little
    for other in others:
        while result is not other:
            if result.order > other.order:
                result = _dominator(result)
            else:
                other = _dominator(other)
    return result


def _collect(cycle: Cycle, spans: Spans) -> None:
    members, side_entries = members_of(cycle.header, [cycle.latch], spans)
    cycle.irreducible = bool(side_entries)
    cycle.rejoined = any(block.shortcut for block in cycle.latch.predecessors)
    cycle.blocks = sorted(members, key=lambda block: block.order)
    for block in cycle.blocks:
        if block.loop is None:
            block.loop = cycle
        elif block.loop.parent is None and block.loop is not cycle:
            block.loop.parent = cycle
