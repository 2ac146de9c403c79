"""Unrolls short loops of a fixed length, as an optimiser may already have done.

What the optimiser unrolled cannot be rolled up again: its counter is gone, and its small arrays
are in registers. So the form that every build can reach is the unrolled one.
"""

from collections.abc import Iterable, Mapping
from copy import copy

from lsp_server.binary.image import Symbol
from lsp_server.normalize.facts import LoopFacts
from lsp_server.normalize.flow.blocks import Block, Cycle, Graph, RawBlock, Routine
from lsp_server.normalize.flow.trips import Count

# Just past what gcc unrolls at -O3: 16 iterations after the first, and 200 operations in all.
_MAX_TRIPS = 17
_MAX_OPERATIONS = 240
_MAX_ADDED_INSTRUCTIONS = 30_000


def short_loops(loops: Iterable[LoopFacts]) -> set[int]:
    """The ids of those to unroll. The measure of size is the same in every build."""
    chosen: set[int] = set()

    def operations(loop: LoopFacts) -> float:
        work = loop.work
        total = sum(map(operations, loop.children)) + sum(a.moves_data for a in loop.accesses)
        total += work.flops + work.bit_operations + work.math_calls + len(loop.calls)
        trips = loop.fixed_trips
        if trips is None or trips > _MAX_TRIPS or trips * total > _MAX_OPERATIONS:
            return _MAX_OPERATIONS + 1
        chosen.add(loop.id)
        return trips * max(total, 1)

    for loop in loops:
        operations(loop)
    return chosen


def unroll(graph: Graph, counts: Mapping[Cycle, Count], chosen: set[int]) -> bool:
    """Changes the graph's edges, so that it must be analysed again. Returns whether it did."""
    members = {cycle: list(cycle.blocks) for cycle in graph.cycles}
    budget = _MAX_ADDED_INSTRUCTIONS
    for cycle in graph.cycles:
        count, blocks = counts[cycle], members[cycle]
        last = count.last
        if count.index.id not in chosen or cycle.irreducible or last is None or last.terms:
            continue
        size = last.constant * sum(len(block.code) for block in blocks)
        if 0 <= last.constant <= _MAX_TRIPS and size < budget:
            budget -= size + 1
            added = _repeat(cycle, blocks, count.tests, last.constant)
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
