"""Tells an array's element that the optimiser holds in a register from a reduction."""

from lsp_server.normalize.flow.values import Node, walk
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.statements import (
    Carried,
    Loop,
    Site,
    Statement,
    Store,
    definitions,
    each,
    loops_in,
)


def demote_elements(body: list[Statement], context: Context) -> bool:
    """The optimiser may give the last bin of a histogram a path and a sum of its own.

    So it may the element that an inner loop starts with.
    """
    found = False
    for loop in loops_in(body):
        stores = [s for s in each(loop.body) if isinstance(s, Store)] if loop.carried else []
        inner = sum(nested.bit for nested in loops_in(loop.body))
        moving = [s for s in stores if s.address.loops & loop.bit and s.conditional]
        moving += [s for s in stores if s.address.loops & inner]
        rows = [s for s in moving if s.address.loops & inner and _adds_to_itself(s, loop)]
        for carried in list(loop.carried) if moving else ():
            home = carried.home or (carried.initial.op == "load" and carried.initial.args[0])
            updates = [x for x in _updates(carried, loop) if x.args]
            lines = {_lines(Site(update.address), context) for update in updates}
            lines |= {_lines(s.site, context) for s in stores if s.address is home}
            if any(
                _lines(s.site, context) in lines
                and (s in rows or (home and context.base(s.address) == context.base(home)))
                for s in moving
            ):
                carried.stepper = found = True
    return found


def _updates(carried: Carried, loop: Loop) -> list[Node]:
    """The values that it may get, also in inner loops."""
    sources, found = definitions(loop.body), [carried.next]
    for node in found:
        parts = sources.get(node) or {"select": node.args[1:], "after": node.args}.get(node.op, ())
        found += [part for part in dict.fromkeys(parts) if part not in found]
    return [node for node in found if node.op not in ("select", "after")]


def _adds_to_itself(store: Store, around: Loop) -> bool:
    """Also by way of a register in which the loop around its own holds the element."""
    if any(c.initial.op == "load" and c.variable in store.value.args for c in around.carried):
        return True
    return any(x.op == "load" and x.args[0] is store.address for x in walk([store.value]))


def _lines(site: Site, context: Context) -> object:
    """Its own, and the place of the call which it was inlined for."""
    origin = context.origin(site)
    return origin and (origin[0][:2], origin[1])
