"""Drops what the lanes that a mask leaves out still hold.

A masked load keeps its register's old content there, and so seems to hand a value on to the next
iteration. No loop that really used such a value could have been vectorised.
"""

from lsp_server.normalize.flow.values import Node, by_age, walk
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.merges import choices
from lsp_server.normalize.loopnest.statements import (
    Assign,
    Loop,
    Read,
    Statement,
    each,
    loops_in,
    operands,
    rewrite,
)

_LEAST_BYTES = 32


def drop_idle_lanes(body: list[Statement], context: Context) -> None:
    table: dict[Node, Node] = {}
    for loop in loops_in(body):
        keepers = [c for c in loop.carried if c.variable in choices(c.next, {})]
        reads = (s for s in each(loop.body, into_loops=False) if isinstance(s, Read))
        if keepers and (loop.lanes > 2 or any(read.size >= _LEAST_BYTES for read in reads)):
            table |= _without_masks(loop, {c.variable for c in keepers}, context)
    if table:
        rewrite(body, lambda value: context.values.substitute(value, table))


def _without_masks(loop: Loop, variables: set[Node], context: Context) -> dict[Node, Node]:
    """Each masked load with what it loads. Their variables leave the loop."""
    roots = [x for s in each(loop.body) if not isinstance(s, Assign) for x in operands(s)]
    roots += [*loop.hidden, *(c.next for c in loop.carried if _adds_up(c.next))]
    # One that the loop itself does not use is a search for a last match.
    variables &= set(walk(roots, lambda node: bool(node.loops)))
    nodes = walk([*roots, *(c.next for c in loop.carried)], lambda node: bool(node.loops))
    blends = by_age(x for x in nodes if x.op == "select")
    while variables:
        table: dict[Node, Node] = {}
        tests = []
        for blend in blends:
            mask, *arms = (context.values.substitute(arg, table) for arg in blend.args)
            if len(fresh := [arm for arm in arms if arm not in variables]) == 1:
                table[blend] = fresh[0]
                tests.append(mask)
        ends = [context.values.substitute(x, table) for x in (*roots, *_nexts(loop))]
        if variables.isdisjoint(needed := set(walk([*tests, *ends]))):
            loop.carried = [c for c in loop.carried if c.variable not in variables]
            return table
        variables -= needed
    return {}


def _nexts(loop: Loop) -> list[Node]:
    return [carried.next for carried in loop.carried]


def _adds_up(following: Node) -> bool:
    """Whether it is more than a choice among elements and variables."""
    return any(arm.args and arm.op != "load" for arm in choices(following, {}))
