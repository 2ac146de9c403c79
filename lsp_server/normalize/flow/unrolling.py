"""Unrolls short loops of a fixed length, as an optimiser may already have done.

What the optimiser unrolled cannot be rolled up again: its counter is gone, and its small arrays
are in registers. So the form that every build can reach is the unrolled one.
"""

from collections.abc import Collection, Iterable, Mapping
from copy import copy

from lsp_server.binary.image import Symbol
from lsp_server.normalize.facts import LoopFacts
from lsp_server.normalize.flow.blocks import Block, Cycle, Graph, RawBlock, Routine
from lsp_server.normalize.flow.trips import MAX_TRIPS, Count

MAX_OPERATIONS = 240  # just past the 200 that gcc unrolls at -O3
_DIMENSIONS = 4
_MAX_FOR_DIMENSIONS = 720  # gcc does not count the helpers that it leaves as calls
_LANES = 8
_MAX_FOR_LANES = 512  # so many iterations become one of a vector loop, whatever their size
FEW_TRIPS = 2  # gcc unrolls these even around other loops
_MAX_ADDED_INSTRUCTIONS = 30_000


def short_loops(loops: Iterable[LoopFacts], earlier: Collection[object] = ()) -> set[int]:
    """The ids of those to unroll. The measure of size is the same in every build.

    `earlier` has the positions of those that were chosen before the graph was last unrolled.
    """
    chosen: set[int] = set()

    longest: dict[tuple[int, ...], int] = {(): 1}

    def operations(loop: LoopFacts) -> float:
        trips = loop.fixed_trips
        # A triangle's length is fixed once the loop around it is unrolled, and may then be 0.
        may_be_short = loop.trips or (loop.trips is not None and loop.position in earlier)
        if not trips and may_be_short and all(f in longest for f, _ in loop.trips or ()):
            trips = max(sum(max(c * longest[f], 0) if f else c for f, c in loop.trips or ()), 1)
        if trips:
            longest[loop.id,] = trips - 1
        total = sum(map(operations, loop.children)) + loop.operations
        is_small = trips is not None and trips <= _DIMENSIONS and not loop.children
        most = _MAX_FOR_DIMENSIONS if is_small else MAX_OPERATIONS
        if trips == _LANES and not (loop.children or loop.calls or loop.exits_early):
            most = _MAX_FOR_LANES
        if trips is None or trips > MAX_TRIPS or trips * total > most:
            if trips and trips <= FEW_TRIPS and _size(loop) <= MAX_OPERATIONS:
                chosen.add(loop.id)
            return total if loop.is_small_move else MAX_OPERATIONS + 1
        chosen.add(loop.id)
        return total if loop.is_small_move else trips * max(total, 1)

    for loop in loops:
        operations(loop)
    return chosen


def _size(loop: LoopFacts) -> int:
    return sum(inner.operations for inner in loop.nest())


def unroll(
    graph: Graph, counts: Mapping[Cycle, Count], chosen: set[int], vectors: Collection[int] = ()
) -> bool:
    """Changes the graph's edges, so that it must be analysed again. Returns whether it did.

    Each turn of the loops in `vectors` is several iterations.
    """
    members = {cycle: list(cycle.blocks) for cycle in graph.cycles}
    budget = _MAX_ADDED_INSTRUCTIONS
    for cycle in graph.cycles:
        count, blocks = counts[cycle], members[cycle]
        if count.index.id in chosen and count.last and not count.last.terms:
            last, tests = count.last.constant, count.tests
        elif count.at_most_twice and count.index.id not in vectors:
            last, tests = 1, []
        else:
            continue
        size = last * sum(len(block.code) for block in blocks)
        if 0 <= last <= MAX_TRIPS and size < budget and not cycle.irreducible:
            budget -= size + 1
            added = _repeat(cycle, blocks, tests, last)
            outer = cycle.parent
            while outer:
                members[outer] += added
                outer = outer.parent
    return budget < _MAX_ADDED_INSTRUCTIONS


def as_routine(graph: Graph, symbol: Symbol) -> Routine:
    """An unrolled graph, in the form that can be inlined."""
    keys = {graph.blocks[0]: symbol.address}
    blocks = [graph.blocks[0]]
    for block in blocks:
        for successor in block.successors:
            if successor not in keys:
                keys[successor] = -len(keys)
                blocks.append(successor)
    raw = {
        keys[block]: RawBlock(
            block.code,
            block.ending,
            [keys[successor] for successor in block.successors],
            block.callee,
            returns=bool(block.successors),
            leaves_frame=block.leaves_frame,
        )
        for block in blocks
    }
    return Routine(symbol, raw)


def _repeat(cycle: Cycle, blocks: list[Block], tests: list[Block], last: int) -> list[Block]:
    """The loop's own blocks become its last iteration. Returns the copies that come before."""
    inside = set(blocks)
    added: list[Block] = []
    following = cycle.header
    for _ in range(last):
        copies = {block: copy(block) for block in blocks}
        for block, twin in copies.items():
            twin.successors = [copies.get(s, s) for s in block.successors]
            twin.resumes = block.resumes and copies.get(block.resumes)
            if block in tests:
                _follow(twin, [copies[s] for s in block.successors if s in inside])
        copies[cycle.latch].successors = [following]
        following = copies[cycle.header]
        added += copies.values()
    for block in tests:
        _follow(block, [s for s in block.successors if s not in inside])
    cycle.latch.ending, cycle.latch.successors = "stop", []
    cycle.preheader.successors = [following]
    return added


def _follow(block: Block, successors: list[Block]) -> None:
    block.ending, block.successors = "next", successors
