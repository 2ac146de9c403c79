"""Drops a loop that only repeats its neighbour, or goes on with the loop around it."""

from functools import partial

from lsp_server.normalize.flow.values import Node, walk
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.fields import is_new_field
from lsp_server.normalize.loopnest.sizes import is_small_move
from lsp_server.normalize.loopnest.statements import (
    Call,
    Loop,
    Statement,
    Store,
    drop,
    each,
    loops_in,
    replace,
    rewrite,
)


def drop_repeats(body: list[Statement], context: Context) -> bool:
    """Drops the loops that were copied with a part of the graph. Returns whether it did."""
    before = loops_in(body)
    if len({loop.site for loop in before}) == len(before):
        return False
    table: dict[Node, Node] = {}
    for level in [body, *(loop.body for loop in before)]:
        loops = loops_in(level, into_loops=False)
        # One copy may be that for when the inner loops are empty.
        ranked = sorted(loops, key=lambda loop: -len(loops_in(loop.body)))
        firsts = {loop.site: loop for loop in reversed(ranked)}
        repeats = [loop for loop in loops if firsts[loop.site] is not loop]
        repeats = [loop for loop in repeats if not is_small_move(loop, context)]  # each is a store
        for loop in repeats:
            first, values = firsts[loop.site], context.values
            fields = [s for s in loop.body if is_new_field(s, loop, first, values)]
            rewrite(fields, partial(values.substitute, table={loop.index: first.index}))
            first.body += fields
            table |= _finals(loop, first, context) if loops.index(first) < loops.index(loop) else {}
        # One copy of the loop around it may have been short enough to be unrolled.
        nested = {x.site for loop in firsts.values() for x in loops_in(loop.body)}
        drop(level, repeats + [x for x in loops if x.site in nested and not loops_in(x.body)])
    if table:
        rewrite(body, partial(context.values.substitute, table=table))
    return len(loops_in(body)) < len(before)


def _finals(repeat: Loop, first: Loop, context: Context) -> dict[Node, Node]:
    """What a repeat leaves in its variables is taken from the loop that stands for it."""
    by_cell = {carried.variable.data[1]: carried.variable for carried in first.carried}
    return {
        repeat.final(c.variable, context.values): first.final(own, context.values)
        for c in repeat.carried
        if (own := by_cell.get(c.variable.data[1]))
    }


def share_reductions(body: list[Statement], context: Context) -> bool:
    """In `a(maxval(n), maxval(n))` one loop does for both. Returns whether there were any."""
    table: dict[Node, Node] = {}
    values = context.values
    for level in [body, *(loop.body for loop in loops_in(body))]:
        firsts: dict[object, Loop] = {}
        for loop in loops_in(level, into_loops=False):
            works = any(isinstance(s, Store | Call | Loop) for s in each(loop.body))
            if works or len(loop.carried) != 1 or not (origin := context.origin(loop.site)):
                continue
            (own,) = loop.carried
            step = values.substitute(own.next, {own.variable: values.stack, loop.index: values.one})
            first = firsts.setdefault((origin, step, loop.trips), loop)
            if first is not loop:
                drop(level, [loop])
                table[loop.final(own.variable, values)] = first.final(
                    first.carried[0].variable, values
                )
    if table:
        rewrite(body, partial(values.substitute, table=table))
    return bool(table)


def goes_on_from(inner: Loop, loop: Loop) -> bool:
    """Whether its length is what a variable of the loop around it, which has no counter, leaves."""
    parts = set(walk([inner.trips] if inner.trips and not loop.counted else []))
    return any(carried.variable in parts for carried in loop.carried)


def _join_appends(loop: Loop, inner: Loop, context: Context) -> None:
    """A loop that appends may run in a copy of itself for as long as its container has room."""
    is_copy = goes_on_from(inner, loop) and context.line(inner.site) == context.line(loop.site)
    if not is_copy or any(carried.next.op != "changed" for carried in inner.carried):
        return
    if not any(isinstance(s, Call) and s.known and s.known.token == "append" for s in inner.body):
        return
    table = {inner.index: loop.index} | {c.variable: c.initial for c in inner.carried}
    rewrite(inner.body, partial(context.values.substitute, table=table))
    replace(loop.body, lambda statement: inner.body if statement is inner else None)
    context.dropped.add(inner.index)


def drop_continuations(loop: Loop, context: Context) -> None:
    """On finding its rows too short for a vector, a loop may do the rest in a copy of itself."""
    inner = loops_in(loop.body, into_loops=False)
    if loop.counted or not inner or context.origin(loop.site) is None:
        return
    if not inner[1:]:
        _join_appends(loop, inner[0], context)
        return
    heads = {context.origin(child.site) for child in inner}
    copies = [
        child
        for child in inner
        if goes_on_from(child, loop)
        if context.origin(child.site) == context.origin(loop.site)
        or not heads.isdisjoint(context.origin(x.site) for x in loops_in(child.body))
    ]
    if len(copies) == len(inner):
        return
    drop(loop.body, copies)
    for copy in copies:
        context.dropped.add(copy.index)
        known = {context.origin(x.site) for x in loops_in(loop.body)}
        missing: list[Statement] = [
            x for x in loops_in(copy.body, into_loops=False) if context.origin(x.site) not in known
        ]
        stored = {context.origin(s.site) for s in each(loop.body) if isinstance(s, Store)}
        own = each(copy.body, into_loops=False)
        missing += [s for s in own if isinstance(s, Store) and context.origin(s.site) not in stored]
        rewrite(missing, partial(context.values.substitute, table={copy.index: loop.index}))
        loop.body += missing
