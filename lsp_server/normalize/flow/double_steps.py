"""Ends a path through a loop where its iteration ends.

Jump threading lets a path that knows how the next iteration starts go on, after the loop's test,
in the middle of the body. One way round the cycle is then two iterations.
"""

from collections.abc import Callable

from lsp_server.normalize.flow.blocks import Block, Cycle, Graph
from lsp_server.normalize.flow.induction import Induction
from lsp_server.normalize.flow.nesting import Lines, is_above, is_counted_end
from lsp_server.normalize.lift.instruction import Instruction


def without_double_steps(
    graph: Graph,
    line: Lines,
    analyse: Callable[[Graph], Graph],
    solve: Callable[[Graph], Induction],
) -> Graph:
    """`analyse` is for when its edges have changed. Only a loop that is then counted stays cut."""
    cuts = {
        end: (end.ending, end.successors, cycle.latch)
        for cycle in graph.cycles
        for test in ([] if cycle.irreducible else _middle_tests(cycle, line))
        if (end := _end_of_iteration(test, cycle, line))
    }
    if not cuts:
        return graph
    for end, (_, successors, latch) in cuts.items():
        assert end.loop is not None
        way = Block(_rest(end, line), successors=[latch], anchor=end.anchor, shortcut=True)
        end.successors = [*dict.fromkeys(way if end.loop.holds(x) else x for x in successors)]
        end.ending = end.ending if end.successors[1:] else "next"
    graph = analyse(graph)
    counts = solve(graph).counts
    failed = [end for end in cuts if not (end.loop in counts and counts[end.loop].tests)]
    for end in failed:
        end.ending, end.successors, _ = cuts[end]
    return analyse(graph) if failed else graph


def _rest(end: Block, line: Lines) -> list[tuple[int, Instruction]]:
    """What the iteration still does in the next block: copies, and code from further down."""
    assert end.loop is not None
    following = next(filter(end.loop.holds, end.successors))
    if not is_counted_end(end, line) or following.predecessors != [end] or not following.code:
        return []
    next_test = _number(line, following, following.code[-1][0])
    rest, spoiled = [], set[int]()
    for at, instruction in following.code:
        is_copy = all(value[0] in ("reg", "low") for _, value in instruction.writes)
        is_own = is_copy or (
            following.ending == "branch" and _number(line, following, at) > next_test
        )
        is_plain = instruction.flow == "next" and not instruction.stores
        if is_own and is_plain and spoiled.isdisjoint(instruction.reads):
            rest.append((at, instruction))
        else:
            spoiled |= instruction.sets
    return rest


def _end_of_iteration(test: Block, cycle: Cycle, line: Lines) -> Block | None:
    """The counter may be stepped, or set to its known value, only after its test."""
    if is_counted_end(test, line):
        return test
    following = next(filter(cycle.holds, test.successors))
    is_own = following.predecessors == [test] and all(map(cycle.holds, following.successors))
    is_plain = following.ending in ("next", "branch") and following.loop is cycle
    stores = any(instruction.stores for _, instruction in following.code)
    return following if is_own and is_plain and not stores else None


def _middle_tests(cycle: Cycle, line: Lines) -> list[Block]:
    branches = [b for b in cycle.blocks if b.loop is cycle and b.ending == "branch" and b.code]
    exits = [block for block in branches if not all(map(cycle.holds, block.successors))]
    if not exits[1:]:
        return []
    places = {block: at for block in exits if (at := line(block, block.code[-1][0]))}
    tests = [block for block, at in places.items() if at == min(places.values())]
    if not tests[1:] or not is_above(tests[0], {*branches} - {*tests}, line):
        return []
    plain = _reached([cycle.header], cycle, tests)
    lines = {_number(line, block, at) for block in plain for at, _ in block.code}
    found = []
    for test in (x for x in tests if x in plain and not x.dominates(cycle.latch)):
        later = _reached(test.successors, cycle, tests)
        work = (
            _number(line, block, at)
            for block in later - plain
            for at, instruction in block.code
            if instruction.stores or instruction.flow == "call"
        )
        if any(x in later and x in plain for x in tests) and lines.issuperset(work):
            found.append(test)
    return found


def _reached(starts: list[Block], cycle: Cycle, ends: list[Block]) -> set[Block]:
    """Within one way round the cycle."""
    found = set(filter(cycle.holds, starts))
    for block in cycle.blocks:
        if block in found and block not in ends and block is not cycle.latch:
            found.update(filter(cycle.holds, block.successors))
    return found


def _number(line: Lines, block: Block, address: int) -> tuple[int, ...]:
    return (line(block, address) or ())[:3]
