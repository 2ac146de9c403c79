"""Explains a merge by the branches above it, so that it can be written as `c ? a : b`."""

from lsp_server.normalize.flow.blocks import Block
from lsp_server.normalize.flow.cycles import common_dominator

_MAX_SOURCES = 7
_MAX_BRANCHES = 6
_MAX_BLOCKS = 24

Gate = int | tuple[Block, "Gate", "Gate"]
"""Which predecessor was taken: its index, or a branch and the answer for each of its sides."""


def gate_of(join: Block) -> Gate | None:
    sources = join.predecessors
    if len(sources) > _MAX_SOURCES or any(source.shortcut for source in sources):
        return None
    return _nested(join, list(range(len(sources)))) or _by_paths(join)


def _nested(join: Block, indices: list[int]) -> Gate | None:
    if len(indices) == 1:
        return indices[0]
    sources = [join.predecessors[index] for index in indices]
    branch = common_dominator(sources)
    if branch.ending != "branch" or branch.loop is not join.loop:
        return None
    sides = []
    for successor in branch.successors:
        if successor is join:
            side = [i for i in indices if join.predecessors[i] is branch]
        elif successor.predecessors == [branch]:
            side = [i for i in indices if successor.dominates(join.predecessors[i])]
        else:
            return None
        sides.append(side)
    if not all(sides) or sorted(sides[0] + sides[1]) != indices:
        return None
    taken, other = (_nested(join, side) for side in sides)
    return None if taken is None or other is None else (branch, taken, other)


def _by_paths(join: Block) -> Gate | None:
    """Where several tests lead to one block, as with `a && b`, the branches do not nest."""
    top = join.dominator
    between = list(join.predecessors)
    for block in between:
        if block.loop is not join.loop or block.ending == "switch" or len(between) > _MAX_BLOCKS:
            return None
        if block is not top:
            between += [source for source in block.predecessors if source not in between]
    gates: dict[Block, Gate] = {}
    for block in sorted(between, key=lambda block: -block.order):
        sides = [
            join.predecessors.index(block) if successor is join else gates[successor]
            for successor in block.successors
            if successor is join or successor in gates
        ]
        if not sides:
            return None
        gates[block] = sides[0] if sides[0] == sides[-1] else (block, sides[0], sides[1])
    gate = gates.get(top) if top else None
    return gate if gate is not None and _branches(gate) <= _MAX_BRANCHES else None


def _branches(gate: Gate) -> int:
    return 0 if isinstance(gate, int) else 1 + _branches(gate[1]) + _branches(gate[2])
