"""Finds a loop's copy of itself, which jump threading nests in it."""

from lsp_server.normalize.flow.blocks import Cycle, Graph
from lsp_server.normalize.flow.cycles import rejoin
from lsp_server.normalize.flow.induction import Induction
from lsp_server.normalize.flow.nesting import Lines
from lsp_server.normalize.flow.shared_headers import is_scan
from lsp_server.normalize.flow.values import atoms
from lsp_server.normalize.lift.instruction import EQUAL


def rejoin_copies(graph: Graph, induction: Induction, line: Lines) -> bool:
    """Changes the graph's edges, so that it must be analysed again. Returns whether it did."""
    nests = 0
    for cycle in graph.cycles:
        # The counters of the others in its nest are only known anew after that.
        if cycle.mask & nests or cycle.irreducible:
            continue
        is_copy = any(test(cycle, induction) for test in (_goes_on, _takes_one_value, _counts_on))
        if is_copy or _has_outer_lines(cycle, induction, line):
            nests |= cycle.mask
            rejoin(cycle)
    return bool(nests)


def counted_nests(graph: Graph, induction: Induction) -> list[Cycle]:
    """The cycles that count from one start in each iteration of a counted one around them."""
    found = []
    for cycle in graph.cycles:
        count, outer = induction.counts[cycle], cycle.parent
        if outer and induction.counts[outer].tests and _starts_anew(cycle, outer, induction):
            found += [cycle] if all(map(outer.holds, count.tests[0].successors)) else []
    return found


def _starts_anew(cycle: Cycle, outer: Cycle, induction: Induction) -> bool:
    count = induction.counts[cycle]
    starts = [induction.resolve(start) for _, start, _ in count.counters[:1]]
    return bool(count.tests) and not any(start.loops & outer.bit for start in starts)


def _has_outer_lines(cycle: Cycle, induction: Induction, line: Lines) -> bool:
    """A loop with no counter starts above its inner loops, or else ends below the counted ones."""
    outer = cycle.parent
    if outer is None or induction.counts[outer].tests or is_scan(cycle.blocks):
        return False
    if _starts_anew(cycle, outer, induction):
        return False
    own = [b for b in outer.blocks if b.loop is outer]
    around = [found for b in own for at, _ in b.code if (found := line(b, at))]
    ends = [b for b in cycle.blocks if b.code and (b.successors[1:] or b.ending == "call")]
    inside = [found for b in ends if (found := line(b, b.code[-1][0]))]
    if not around or not inside:
        return False
    body = min(around)[:2]
    first = min(around)[2]
    last = max(found[2] for found in around if found[:2] == body)
    tests = [found[2] for found in inside if found[:2] == body]
    if not tests or min(tests) > first or len({first, last, *tests}) == 1:  # or a macro's
        return False
    code = (line(b, at) for b in cycle.blocks for at, _ in b.code)
    if last <= max(found[2] for found in code if found and found[:2] == body):
        return True
    # The outer one may start with code that was inlined, and so has other lines.
    before = [b for b in own if b.order < cycle.header.order]
    is_first = all((line(b, at) or ())[:2] == body for b in before for at, _ in b.code)
    # One that is counted by its head sets its counter first, and so has a header of its own.
    counting = (line(b, b.code[-1][0]) for b in induction.counts[cycle].tests)
    return is_first and all(found and found[2] > min(tests) for found in counting)


def _takes_one_value(cycle: Cycle, induction: Induction) -> bool:
    """After the iteration for `k == 0`, the optimiser may know that another follows."""
    outer, exits = cycle.parent, induction.counts[cycle].exits
    if outer is None or induction.counts[outer].tests or len(exits) != 1:
        return False
    (end,), values = exits, induction.values
    test = induction.trace.conditions[end] if end.ending == "branch" else values.zero
    stays = test if cycle.holds(end.successors[0]) else values.negate(test)
    own = induction.carried.get(stays.args[0]) if stays.op == "compare" else None
    if own is None or stays.data != (EQUAL, 0) or stays.args[1].loops & cycle.bit:
        return False
    return not own.next.loops & cycle.bit and own.initial in induction.carried


def _counts_on(cycle: Cycle, induction: Induction) -> bool:
    """A triangle's rows may be done in one cycle, and the last, empty ones in another around it.

    Both step one counter, and the inner one runs until that meets a bound that never changes.
    """
    count, outer, values = induction.counts[cycle], cycle.parent, induction.values
    if outer is None or induction.counts[outer].tests:
        return False
    if not count.last or not any(block.loop is not cycle for block in cycle.blocks):
        return False
    moving = [atom for atom in atoms(induction.resolve(count.last)) if atom.loops & outer.bit]
    own = induction.carried.get(moving[0]) if len(moving) == 1 else None
    if own is None:
        return False
    steps = [values.subtract(x, moving[0]) for x in induction.sums_of(induction.resolve(own.next))]
    is_shared = any(step.terms for step in steps)  # on one path it is where the inner one left it
    return is_shared and any(not step.terms and step.constant in (1, -1) for step in steps)


def _goes_on(cycle: Cycle, induction: Induction) -> bool:
    """For one side of a fixed test, a copy ends both loops when its counter runs out.

    It returns to the outer one only by a test that never changes. No loop of the source does that.
    """
    count, outer = induction.counts[cycle], cycle.parent
    if outer is None or not count.tests:
        return False
    returns = [
        block
        for block in count.exits
        if any(outer.holds(x) and not cycle.holds(x) for x in block.successors)
    ]
    if any(b in count.tests or b.ending != "branch" or b.loop is not cycle for b in returns):
        return False
    tests = [induction.resolve(induction.trace.conditions[block]) for block in returns]
    return bool(tests) and not any(test.loops & (cycle.bit | outer.bit) for test in tests)
