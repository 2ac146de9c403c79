"""Tells from the machine code whether two cycles are two loops of the source, or one."""

from collections.abc import Callable, Iterable
from functools import cache, partial

from lsp_server.normalize.flow.blocks import Block, Cycle
from lsp_server.normalize.flow.headers import Marks, is_same_loop
from lsp_server.normalize.lift.instruction import FLAGS, Instruction, Template, registers_in

Line = tuple[int, int, int, int]
"""How deep in inlined code it is, which inlined body that is, and its number and column there."""
Lines = Callable[[Block, int], Line | None]
"""Of the instruction at an address, where the code is optimised."""


def split_loops(cycles: list[Cycle], line: Lines, marks: Marks | None) -> list[Cycle]:
    """Inner loops that are the same source loop as the one around them.

    Jump threading lets one path through a body skip a test at the top, and so gives it a header of
    its own. Such a loop shows by its first exit in the source, which leaves both.
    """
    exits: dict[Cycle, list[tuple[Line, bool]]] = {}
    for cycle in cycles:
        exits[cycle] = [
            (number, cycle.parent is None or cycle.parent.holds(successor))
            for block in cycle.blocks
            if block.loop is cycle and block.successors[1:]
            if (number := line(block, block.code[-1][0]))
            for successor in block.successors
            if not cycle.holds(successor)
        ]
    split: list[Cycle] = []
    steps_of = cache(partial(_steps_by_line, line=line))
    for cycle in cycles:
        if cycle.parent is None or any(other.parent is cycle for other in split):
            continue
        ends = (b for b in cycle.blocks if not all(map(cycle.holds, b.successors)))
        counts = marks is None or any(_counts(block, line) for block in ends)
        is_same = bool(marks and is_same_loop(cycle, marks, counts=counts))
        if exits[cycle]:
            first = min(exits[cycle])[0]
            is_first = all(first <= number for number, _ in exits[cycle.parent])
            is_same |= is_first and (first, False) in exits[cycle]
        is_same = is_same or _steps_outer_counter(cycle, cycle.parent, exits, steps_of)
        if is_same and not _starts_anew(cycle, cycle.parent):
            split.append(cycle)
    return split


def _steps_by_line(cycle: Cycle, line: Lines) -> set[tuple[object, int]]:
    """The registers that its own code steps, each with the line on which it does."""
    return {
        ((line(block, at) or ())[:3], register)
        for block in cycle.blocks
        if block.loop is cycle
        for at, instruction in block.code
        for register, value in instruction.writes
        if _is_step(register, value)
    }


def _steps_outer_counter(
    cycle: Cycle,
    outer: Cycle,
    exits: dict[Cycle, list[tuple[Line, bool]]],
    steps_of: Callable[[Cycle], set[tuple[object, int]]],
) -> bool:
    """On a path where the bound cannot be reached yet, the head only counts, and has no test."""
    if not (exits[cycle] and exits[outer]):
        return False
    head = min(exits[outer])[0][:3]
    if head >= min(exits[cycle])[0][:3]:
        return False
    shared = [register for at, register in steps_of(cycle) & steps_of(outer) if at == head]
    # One that is loaded anew only holds a sum for a moment.
    writes = _writes(block for block in cycle.blocks if block.loop is cycle)
    return any(all(x[0] not in ("load", "low") for x in writes[r]) for r in shared)


def _starts_anew(cycle: Cycle, outer: Cycle) -> bool:
    """Whether the outer loop sets back what its exits test, so that no counter goes on in it."""
    inside, around = _writes(cycle.blocks), _writes(outer.blocks)
    ends = [b for b in cycle.blocks if b.loop is cycle and not all(map(cycle.holds, b.successors))]
    tests = [found[-1] for block in ends if (found := _writes([block]).get(FLAGS))]
    # A flag is only ever set to numbers.
    pending = {x for x in inside.keys() & registers_in(tuple(tests)) if registers_in((*inside[x],))}
    changing = around.keys() - (_counters(around) - inside.keys())
    fresh, block = set(), cycle.preheader
    while outer.holds(block) and block.dominator:
        for register, value in (pair for _, i in reversed(block.code) for pair in i.writes):
            is_fixed = "load" not in str(value) and changing.isdisjoint(registers_in((value,)))
            is_fixed |= value[0] == "xor" and value[1] == value[2]
            fresh |= {register} & pending if is_fixed else set()
            pending.discard(register)
        block = block.dominator
    tested = _counters(inside) & registers_in(tuple(tests))
    return bool(fresh) and tested <= fresh


def counters_of(blocks: Iterable[Block]) -> set[int]:
    """The registers that they only step."""
    return _counters(_writes(blocks))


def set_anew(block: Block) -> set[int]:
    """The registers that it gives a value without reading them."""
    return {
        register
        for register, (first, *_) in _writes([block]).items()
        if register not in registers_in((first,)) or (first[0] == "xor" and first[1] == first[2])
    }


def _counters(writes: dict[int, list[Template]]) -> set[int]:
    return {
        register
        for register, found in writes.items()
        if all(
            _is_step(register, x) and writes.keys().isdisjoint(registers_in(x[2:])) for x in found
        )
    }


def _writes(blocks: Iterable[Block]) -> dict[int, list[Template]]:
    found: dict[int, list[Template]] = {}
    for block in blocks:
        for _, instruction in block.code:
            for register, value in instruction.writes:
                found.setdefault(register, []).append(value)
    return found


def _is_step(register: int, value: Template) -> bool:
    return (
        value[0] in ("add", "sub")
        and value[1] == ("reg", register)
        and value[2][0] in ("int", "reg")
    )


def is_above(end: Block, others: Iterable[Block], line: Lines) -> bool:
    """Whether its branch comes before theirs in the source, as a loop's head does."""
    head = line(end, end.code[-1][0])
    found = [line(block, block.code[-1][0]) for block in others if block.code]
    return head is not None and all(other is None or head < other for other in found)


def is_counted_end(block: Block, line: Lines) -> bool:
    """Whether it steps a counter on the line of its test, as the head of a `for` or `do` does."""
    test = line(block, block.code[-1][0]) if block.ending == "branch" else None
    # The step may have been scheduled before the body's last call.
    before = [x for x in block.predecessors if x.ending == "call" and not block.predecessors[1:]]
    lines = [line(x, at) for x in (block, *before) for at, i in x.code if steps(i)]
    return test is not None and any(step and step[:3] == test[:3] for step in lines)


def _counts(end: Block, line: Lines) -> bool:
    """A vector loop may have lost the line of its head."""
    return is_counted_end(end, line) or any(i.lane_bytes for _, i in end.code)


def steps(instruction: Instruction) -> bool:
    """A register, or a counter that was spilled."""
    return any(_is_step(register, value) for register, value in instruction.writes) or any(
        value[0] in ("add", "sub") and value[1][:2] == ("load", address) and value[2][0] == "int"
        for address, value, _ in instruction.stores
    )
