"""Takes a variable that every path moves the same way for the loop's counter.

Jump threading gives some paths a part of the next iteration, so that the counter no longer has one
step. Only the C and the model's facts rest on this. Verdicts and costs do not.
"""

from lsp_server.normalize.flow.values import Node, atoms, walk
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.guesses import replace_variables
from lsp_server.normalize.loopnest.merges import paths
from lsp_server.normalize.loopnest.statements import (
    Carried,
    Loop,
    Read,
    Statement,
    Store,
    assignments,
    each,
    loops_in,
    operands,
)


def assume_counters(body: list[Statement], context: Context) -> bool:
    """Returns whether it found any."""
    values, table = context.values, {}
    skipped = _skip_dropped(body, context)
    loops = [loop for loop in loops_in(body) if loop.carried]
    merges = assignments(body) if loops else {}
    for loop in loops:
        addresses = [s.address for s in each(loop.body) if isinstance(s, Store | Read)]
        used = set(walk(addresses, lambda node: node.op in ("sum", "select")))
        movers = [c for c in loop.carried if c.variable in used or not loop.counted]
        steps = {c: _step(c, loop, merges, context) for c in movers}
        for carried, step in steps.items():
            if step:
                moved = values.multiply(step, loop.index)
                table[carried.variable] = values.add(carried.initial, moved)
    replace_variables(body, table, context)
    return skipped or bool(table)


def _skip_dropped(body: list[Statement], context: Context) -> bool:
    """A counter may go on from where a copy of its loop stopped."""
    if not context.dropped:
        return False
    nodes = walk(value for statement in each(body) for value in operands(statement))
    ends = [node for node in nodes if node.op == "after" and node.args[0] in context.dropped]
    replace_variables(body, dict.fromkeys(ends, context.values.zero), context)
    return bool(ends)


def _step(
    carried: Carried, loop: Loop, merges: dict[Node, list[Node]], context: Context
) -> Node | None:
    """The shortest, if the others are multiples of it."""
    values = context.values
    found = paths(carried.next, loop, merges, values)
    twins = {c.variable for c in loop.carried if c.initial is carried.initial}
    steps = set()
    for path in found:
        moving = [atom for atom in atoms(path) if atom.loops & loop.bit]
        if not moving and context.optimised and path.op not in ("load", "changed"):
            continue  # the optimiser knew its value on this path
        if len(moving) != 1 or moving[0] not in twins:
            return None
        steps.add(values.subtract(path, moving[0]))
    for step in sorted(steps, key=lambda node: node.id):
        ratios = [values.divide(other, step) for other in steps]
        if all(ratio and not ratio.terms and ratio.constant > 0 for ratio in ratios):
            return None if step.loops & loop.bit else step
    return None
