"""Orders a graph's blocks, and finds its dominators and its loops."""

from collections.abc import Callable
from copy import copy

from lsp_server.normalize.flow.blocks import Block, Cycle, Graph
from lsp_server.normalize.flow.headers import Marks
from lsp_server.normalize.flow.nesting import Lines, is_above, is_counted_end, split_loops

_MAX_COPIED = 300
_MAX_SCAN_BLOCKS = 3


def analyse(
    entry: Block,
    exit_block: Block,
    rank: Callable[[Block], tuple[int, int]],
    line: Lines,
    marks: Marks | None = None,
) -> Graph:
    """`rank` orders the blocks that control flow leaves unordered."""
    _, back_edges, spans = _search(entry, rank)
    budget = _MAX_COPIED
    while budget > 0 and (copied := _remove_side_entry(back_edges, spans, rank, budget)):
        budget -= copied
        _, back_edges, spans = _search(entry, rank)
    scans = [
        _separate_retries(header, sources, spans, line) or _separate_scan(header, sources, spans)
        for header, sources in back_edges.items()
    ]
    if any(scans):
        _, back_edges, spans = _search(entry, rank)
    ends = {header: _isolate(header, sources) for header, sources in back_edges.items()}
    while True:
        graph = _with_cycles(entry, exit_block, ends, rank)
        split = split_loops(graph.cycles, line, marks)
        if not split:
            return graph
        for cycle in split:
            del ends[cycle.header]
            rejoin(cycle)


def rejoin(cycle: Cycle) -> None:
    """Makes it a way round the loop that holds it. The graph must then be analysed again."""
    assert cycle.parent is not None
    cycle.latch.successors, cycle.latch.shortcut = [cycle.parent.latch], True


def _separate_scan(header: Block, sources: list[Block], spans: dict[Block, list[int]]) -> bool:
    """A loop that starts with `while (a[i] < x) i++` shares its header with that one.

    The inner one shows as a short way round from which the outer one cannot be left.
    """
    if not sources[1:]:
        return False
    whole, _ = _members(header, sources, spans)
    for source in sources:
        scan, side_entries = _members(header, [source], spans)
        ways_on = {s for block in scan for s in block.successors} - scan
        plain = len(scan) <= _MAX_SCAN_BLOCKS and not any(map(_writes_array, scan))
        plain = plain and _length(scan) <= 2 * _length(whole - scan)
        alone = not side_entries and not any(s in scan for s in sources if s is not source)
        if plain and alone and ways_on and ways_on <= whole:
            _give_outer_header(header, [source])
            return True
    return False


def _separate_retries(
    header: Block, sources: list[Block], spans: dict[Block, list[int]], line: Lines
) -> bool:
    """A counted loop that starts by trying something until it works shares that one's header."""
    ends = [source for source in sources if sources[1:] and is_counted_end(source, line)]
    retries = [source for source in sources if source not in ends]
    if not ends or not retries:
        return False
    whole, _ = _members(header, sources, spans)
    inner, side_entries = _members(header, retries, spans)
    calls = any(block.ending == "call" for block in inner)
    stays = all(whole.issuperset(block.successors) for block in inner)
    leave = all(not whole.issuperset(x.successors) and is_above(x, retries, line) for x in ends)
    if side_entries or not ((calls or stays) and leave and inner.isdisjoint(ends)):
        return False
    if any(
        is_counted_end(block, line) and not whole.issuperset(block.successors) for block in inner
    ):
        return False
    _give_outer_header(header, retries)
    return True


def _give_outer_header(header: Block, kept: list[Block]) -> None:
    outer = Block(successors=[header], anchor=header.anchor)
    for block in header.predecessors:
        if block not in kept:
            block.successors = [outer if s is header else s for s in block.successors]


def _writes_array(block: Block) -> bool:
    """A variable's address is a register and a constant."""
    addresses = [a for _, i in block.code if i.flow != "call" for a, _, _ in i.stores]
    return any(a[0] != "add" or (a[1][0], a[2][0]) != ("reg", "int") for a in addresses)


def _length(blocks: set[Block]) -> int:
    return sum(len(block.code) for block in blocks)


def _with_cycles(
    entry: Block,
    exit_block: Block,
    ends: dict[Block, tuple[Block, Block]],
    rank: Callable[[Block], tuple[int, int]],
) -> Graph:
    order, _, spans = _search(entry, rank)
    _find_dominators(order)
    cycles: list[Cycle] = []
    for header in sorted(ends, key=lambda block: -block.order):
        cycle = Cycle(header, *ends[header], bit=1 << len(cycles))
        _collect(cycle, spans)
        cycles.append(cycle)
    for cycle in reversed(cycles):
        cycle.mask = cycle.bit | (cycle.parent.mask if cycle.parent else 0)
    return Graph(order, exit_block, cycles)


def _search(
    entry: Block, rank: Callable[[Block], tuple[int, int]]
) -> tuple[list[Block], dict[Block, list[Block]], dict[Block, list[int]]]:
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


def _members(
    header: Block, latches: list[Block], spans: dict[Block, list[int]]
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


def _remove_side_entry(
    back_edges: dict[Block, list[Block]],
    spans: dict[Block, list[int]],
    rank: Callable[[Block], tuple[int, int]],
    budget: int,
) -> int:
    """Gives a jump into a loop its own copy of the way to the header. Returns the cost."""
    for header, latches in back_edges.items():
        members, side_entries = _members(header, latches, spans)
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
    result = blocks[0]
    for other in blocks[1:]:
        while result is not other:
            if result.order > other.order:
                result = _dominator(result)
            else:
                other = _dominator(other)
    return result


def _collect(cycle: Cycle, spans: dict[Block, list[int]]) -> None:
    members, side_entries = _members(cycle.header, [cycle.latch], spans)
    cycle.irreducible = bool(side_entries)
    cycle.rejoined = any(block.shortcut for block in cycle.latch.predecessors)
    cycle.blocks = sorted(members, key=lambda block: block.order)
    for block in cycle.blocks:
        if block.loop is None:
            block.loop = cycle
        elif block.loop.parent is None and block.loop is not cycle:
            block.loop.parent = cycle
