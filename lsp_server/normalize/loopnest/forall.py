"""Orders the loops of a `forall` or a `do concurrent`, as gfortran does when it optimises.

The source leaves their order open. Only the C and the model's facts rest on this. Verdicts and
costs do not.
"""

from functools import partial

from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.prune import shows
from lsp_server.normalize.loopnest.statements import Loop, Statement, Store, each, loops_in, rewrite


def order_by_stride(body: list[Statement], context: Context) -> bool:
    """The loop with the shortest steps goes innermost. Returns whether it moved any."""
    moved = False
    for _ in range(2):  # enough for three indices
        for outer in loops_in(body):
            inner = _only_child(outer, context)
            if inner and _step(outer, context) < _step(inner, context):
                _exchange(outer, inner, context)
                moved = True
    return moved


def _only_child(outer: Loop, context: Context) -> Loop | None:
    """One of the same statement, whose length does not depend on the outer one."""
    shown = [s for s in outer.body if shows(s)]
    inner = shown[0] if len(shown) == 1 else None
    if not isinstance(inner, Loop) or inner.trips is None or outer.trips is None:
        return None
    if inner.trips.loops & outer.bit or any(x.carried or x.early_exit for x in (outer, inner)):
        return None
    line = context.line(outer.site)
    return inner if line and line == context.line(inner.site) else None


def _step(loop: Loop, context: Context) -> tuple[int, int]:
    """How many unknown extents its stores step over. A later dimension's stride is made later."""
    stores = (s for s in each(loop.body) if isinstance(s, Store) and s.address.loops & loop.bit)
    steps = (context.values.split(store.address, loop.index)[0] for store in stores)
    return max(((len(f), max(f)) for step in steps for f, _ in step.terms), default=(0, 0))


def _exchange(outer: Loop, inner: Loop, context: Context) -> None:
    table = {outer.index: inner.index, inner.index: outer.index}
    rewrite(inner.body, partial(context.values.substitute, table=table))
    outer.trips, inner.trips = inner.trips, outer.trips
