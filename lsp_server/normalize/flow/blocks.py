"""Control-flow graphs: of a symbol as decoded, and of a function after inlining."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from lsp_server.binary.image import Symbol
from lsp_server.binary.program import Arity
from lsp_server.normalize.lift.instruction import Instruction

Code = list[tuple[int, Instruction]]
Ending = Literal["next", "branch", "switch", "call", "return", "stop"]


@dataclass
class RawBlock:
    """A branch's successors are the taken one, then the other. A tail call has none."""

    code: Code
    ending: Ending
    successors: list[int] = field(default_factory=list)
    callee: int | None = None
    returns: bool = True
    """For a call: whether it comes back."""
    outlined: int | None = None
    """For a call: the parallel region that the function last took the address of."""
    leaves_frame: bool = False


def _is_way_out(block: RawBlock) -> bool:
    leaves = block.ending == "return" or (block.ending == "call" and block.returns)
    return leaves and not block.successors


def _reached(starts: list[int], edges: dict[int, list[int]]) -> set[int]:
    seen, pending = set(starts), list(starts)
    for start in pending:
        pending += [successor for successor in edges[start] if successor not in seen]
        seen.update(edges[start])
    return seen


@dataclass
class Routine:
    symbol: Symbol
    blocks: dict[int, RawBlock]

    @cached_property
    def size(self) -> int:
        return sum(len(block.code) for block in self.blocks.values())

    @cached_property
    def calls(self) -> list[RawBlock]:
        return [block for block in self.blocks.values() if block.ending == "call"]

    @cached_property
    def ordinary_calls(self) -> list[RawBlock]:
        """Without those that only report a fatal error."""
        sources: dict[int, list[int]] = {start: [] for start in self.blocks}
        for start, block in self.blocks.items():
            for successor in block.successors:
                sources[successor].append(start)
        returning = [start for start, block in self.blocks.items() if _is_way_out(block)]
        for start in returning:
            returning += sources.pop(start, ())
        return [
            b for start, b in self.blocks.items() if b.ending == "call" and start not in sources
        ]

    @cached_property
    def returns(self) -> bool:
        return any(map(_is_way_out, self.blocks.values()))

    @cached_property
    def loops(self) -> list[set[int]]:
        """The blocks of each outermost one."""
        edges = {start: block.successors for start, block in self.blocks.items()}
        reach = {start: _reached(successors, edges) for start, successors in edges.items()}
        groups = {
            frozenset(x for x in found if start in reach[x]) for start, found in reach.items()
        }
        return [set(group) for group in groups if group]

    @cached_property
    def has_loop(self) -> bool:
        waiting = dict.fromkeys(self.blocks, 0)
        for block in self.blocks.values():
            for successor in block.successors:
                waiting[successor] += 1
        ready = [address for address, count in waiting.items() if not count]
        for address in ready:
            for successor in self.blocks[address].successors:
                waiting[successor] -= 1
                ready += [] if waiting[successor] else [successor]
        return len(ready) < len(self.blocks)


@dataclass(eq=False, repr=False, slots=True)
class Block:
    code: Code = field(default_factory=list)
    ending: Ending = "next"
    successors: list["Block"] = field(default_factory=list)
    callee: int | None = None
    anchor: int | None = None
    """For inlined code: the call, in the function's own code, that it stands for."""
    leaves_frame: bool = False
    """An inlined callee has just returned."""
    spares: frozenset[int] = frozenset()
    """For a call: the result registers that the callee can be seen to leave alone."""
    arity: Arity | None = None
    """For a call: its arguments, if the callee's prototype is known."""
    enters: str | None = None
    """The symbol of the callee that is inlined after it."""
    shortcut: bool = False
    """It was the latch of a loop that jump threading made, and now leads to the real one's."""
    resumes: "Block | None" = None
    """Where in the middle of the body the machine code of that shortcut goes on."""
    predecessors: list["Block"] = field(default_factory=list)
    order: int = -1
    dominator: "Block | None" = None
    first: int = 0
    last: int = 0
    """The range of this block's subtree in a walk of the dominator tree."""
    loop: "Cycle | None" = None

    def dominates(self, other: "Block") -> bool:
        return self.first <= other.first <= self.last


@dataclass(eq=False, repr=False, slots=True)
class Cycle:
    """A loop in machine code. It has one edge into its header from outside, and one back."""

    header: Block
    preheader: Block
    latch: Block
    bit: int
    blocks: list[Block] = field(default_factory=list)
    """Those of inner loops too."""
    parent: "Cycle | None" = None
    mask: int = 0
    """Its own bit, and those of the loops around it."""
    irreducible: bool = False
    rejoined: bool = False
    """The optimiser had split it into a nest."""

    def holds(self, block: Block) -> bool:
        return block.loop is not None and bool(block.loop.mask & self.bit)


@dataclass
class Graph:
    blocks: list[Block]
    """In reverse postorder."""
    exit: Block
    cycles: list[Cycle]
    """Inner ones first."""


def blocks_before(ends: list[Block], start: Block) -> set[Block]:
    """Those on the ways from a block to some that it dominates."""
    found, pending = set(ends), list(ends)
    for block in pending:
        fresh = {*block.predecessors} - found if block is not start else set()
        found |= fresh
        pending += fresh
    return found
