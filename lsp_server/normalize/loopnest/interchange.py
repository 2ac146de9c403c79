"""Puts innermost the loop of a perfect nest that goes along its arrays, as gcc may at -O3.

Only the C and the model's facts rest on this. Verdicts and costs do not.
"""

from functools import partial
from math import inf

from lsp_server.normalize.flow.values import Node, walk
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.prune import shows
from lsp_server.normalize.loopnest.statements import (
    Call,
    Loop,
    Statement,
    Store,
    each,
    loops_in,
    operands,
    rewrite,
)


def order_nests(body: list[Statement], context: Context) -> bool:
    """Returns whether it changed any."""
    changed = False
    for loop in loops_in(body):  # outermost first, so a loop can sink through several
        inner = _only_child(loop)
        if inner and _goes_across(loop, inner, context):
            table = {loop.index: inner.index, inner.index: loop.index}
            rewrite(inner.body, partial(context.values.substitute, table=table))
            loop.trips, inner.trips = inner.trips, loop.trips
            loop.site, inner.site = inner.site, loop.site
            changed = True
    return changed


def _only_child(loop: Loop) -> Loop | None:
    inner, *others = [s for s in loop.body if shows(s)] or [loop]
    if others or inner is loop or not isinstance(inner, Loop) or not inner.trips:
        return None
    is_plain = all(x.counted and not (x.early_exit or x.carried) for x in loops_in([loop]))
    calls = any(isinstance(s, Call) for s in each(inner.body))
    return inner if is_plain and not calls and not inner.trips.loops & loop.bit else None


def _goes_across(loop: Loop, inner: Loop, context: Context) -> bool:
    """Whether more accesses go along their array in the outer loop, and none depends on another."""
    own = [s for s in each(inner.body) if shows(s)]
    parts = list(walk(value for statement in own for value in operands(statement)))
    written = {s.address for s in own if isinstance(s, Store)}
    addresses = written | {node.args[0] for node in parts if node.op == "load"}
    arrays = {context.base(address) for address in written}
    for array in arrays:  # but for the parts of a record, each is touched in one place
        first, *others = (address for address in addresses if context.base(address) == array)
        step = abs(context.values.split(first, loop.index)[0].constant)
        if any(x.terms != first.terms or abs(x.constant - first.constant) >= step for x in others):
            return False
    if any(not address.loops & x.bit for address in written for x in (loop, inner)):
        return False
    both = [x for x in addresses if x.loops & loop.bit and x.loops & inner.bit]
    steps = [(_step(x, loop, context), _step(x, inner, context)) for x in both]
    return sum(a < b for a, b in steps) > 2 * sum(b < a for a, b in steps)


def _step(address: Node, loop: Loop, context: Context) -> float:
    step, rest = context.values.split(address, loop.index)
    return inf if step.terms or rest.loops & loop.bit else abs(step.constant)
