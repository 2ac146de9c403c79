"""Gives the start of an iteration back to it.

Jump threading copies the first statements of a loop's body behind the test at its end. They then
touch the next iteration's elements, and would seem to be a dependence.
"""

from functools import partial
from itertools import dropwhile

from lsp_server.normalize.flow.values import Node, walk
from lsp_server.normalize.loopnest.carried import is_repeatable
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.statements import (
    Loop,
    Read,
    Statement,
    Store,
    drop,
    each,
    loops_in,
    operands,
    rewrite,
)


def rotate_back(body: list[Statement], context: Context) -> None:
    table: dict[Node, Node] = {}
    for loop in (x for x in loops_in(body) if x.ahead and x.lanes <= 2):
        head = context.position(loop.site)
        own = set(each(loop.body, into_loops=False))
        ahead = {s for s in loop.ahead if isinstance(s, Store | Read) and s in own}
        # A `break` in the source may test the counter too.
        is_head = head and all(context.position(site) == head for site in loop.tests)
        if head and is_head and all(_line(s, context) >= head.line for s in ahead):
            table |= _rotate_nest(loop, context) or _rotate(loop, ahead, body, context)
    if table:
        rewrite(body, partial(context.values.substitute, table=table))


def _rotate_nest(loop: Loop, context: Context) -> dict[Node, Node]:
    """An inner loop that the first iteration skips, as one up to `i` does, is moved to the end.

    Returns the inner loop's result for each variable that took it to the next iteration.
    """
    values, ahead = context.values, set(loop.ahead)
    tail = list(dropwhile(lambda s: ahead.isdisjoint(each([s])), loop.body))
    front = loop.body[: len(loop.body) - len(tail)]
    early, late = ([s for s in each(part) if isinstance(s, Store | Read)] for part in (tail, front))
    if not late or not loops_in(tail) or not ahead.issuperset(early):
        return {}
    last = max((_line(s, context) for s in early), default=0)
    if not 0 < last <= min(_line(s, context) for s in late):
        return {}
    results = {c.variable for inner in loops_in(tail) for c in inner.carried}
    held = [c for c in loop.carried if not results.isdisjoint(walk([c.next]))]
    used = [*(c.next for c in held), *(value for s in each(tail) for value in operands(s))]
    if not held or not {c.variable for c in loop.carried}.isdisjoint(walk(used)):
        return {}
    table = {loop.index: values.subtract(loop.index, values.one)}
    rewrite(tail, partial(values.substitute, table=table))
    loop.body[:] = [*tail, *front]
    loop.carried = [c for c in loop.carried if c not in held]
    return {c.variable: values.substitute(c.next, table) for c in held}


def _rotate(
    loop: Loop, ahead: set[Store | Read], function: list[Statement], context: Context
) -> dict[Node, Node]:
    """Returns the element for each variable that only held the next iteration's."""
    values, own = context.values, each(loop.body, into_loops=False)
    earlier = partial(
        values.substitute, table={loop.index: values.subtract(loop.index, values.one)}
    )
    accesses = [s for s in own if isinstance(s, Store | Read) and s.address.loops & loop.bit]
    kinds = {_kind(s, context) for s in accesses if s not in ahead}
    made = {(_kind(s, context), s.address) for s in accesses if s not in ahead}
    last = max((_line(s, context) for s in accesses if s not in ahead), default=0)
    early = [s for s in accesses if s in ahead and _line(s, context) <= last]
    early = [s for s in early if is_repeatable(s.address, loop)]
    copies = [s for s in early if (_kind(s, context), earlier(s.address)) in made]
    # The only copy of a statement in the loop has another before it, for the first iteration.
    lone = [s for s in early if _kind(s, context) not in kinds and s in loop.body]
    outside = each(function) if lone else []
    peeled = {_kind(s, context) for s in outside if isinstance(s, Store | Read) and s not in own}
    moved = [s for s in lone if _kind(s, context) in peeled]
    elements = {values.load(s.address, s.size) for s in (*copies, *moved) if isinstance(s, Read)}
    held = [c for c in loop.carried if c.next in elements]
    loop.carried = [c for c in loop.carried if c not in held]
    drop(loop.body, [*copies, *moved])
    rewrite(list(moved), earlier)
    loop.body[:0] = moved
    loop.merged |= bool(copies or moved)
    return {c.variable: earlier(c.next) for c in held}


def _kind(access: Store | Read, context: Context) -> object:
    return type(access), context.origin(access.site), context.base(access.address)


def _line(access: Store | Read, context: Context) -> int:
    position = context.position(access.site)
    return position.line if position else 0
