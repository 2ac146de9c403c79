"""Puts back the loops that set or update an array that was kept whole in vector registers.

Only the C and the model's facts rest on this. Verdicts and costs do not.
"""

from collections.abc import Collection
from functools import partial

from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS
from lsp_server.normalize.flow.trips import MAX_TRIPS
from lsp_server.normalize.flow.values import Node, by_age, walk
from lsp_server.normalize.lift.elements import INTEGER_BYTES
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.merges import choices
from lsp_server.normalize.loopnest.statements import (
    Carried,
    Loop,
    Read,
    Site,
    Statement,
    Store,
    drop,
    each,
    loops_in,
    replace,
    rewrite,
)
from lsp_server.normalize.loopnest.sweeps import Sweep


def restore_updates(level: list[Statement], sweep: Sweep, context: Context) -> bool:
    """Returns whether the sweep only stores what one loop of this level left."""
    values = context.values
    stores = [s for s in sweep.accesses if isinstance(s, Store)]
    for loop in loops_in(level, into_loops=False) if stores else ():
        ends = {loop.final(carried.variable, values): carried for carried in loop.carried}
        held = {s: ends[x] for s in stores for x in choices(s.value, {}) if x in ends}
        if stores[0] not in held or 2 * len(held) <= len(stores):
            continue
        update = held[stores[0]].next
        element = (update.op in FLOAT_OPERATIONS and update.data) or INTEGER_BYTES
        if sweep.size // element <= MAX_TRIPS:
            continue
        for store, carried in held.items():
            old = {carried.variable: values.load(store.address, store.size)}
            store.value = values.substitute(carried.next, old)
        # Each copy of the loop has its own registers, and stores them itself.
        own = [s for s in each(level, into_loops=False) if isinstance(s, Store)]
        drop(level, [s for s in own if sweep.holds(s.address) and _is_left(s, held)])
        loop.body += held
        shape = context.shape(update)
        loop.carried = [c for c in loop.carried if not _is_part(c, sweep, shape, context)]
        return True
    return False


def restore_producers(loop: Loop, around: Loop, body: list[Statement], context: Context) -> None:
    """What `loop` seems to compute on a line above `around` is an array of an earlier loop."""
    values, head = context.values, context.line(around.site)

    def is_held(node: Node) -> bool:
        line = context.line(Site(node.address))
        is_above = bool(head and line and line[0] == head[0] and line < head)
        is_element = node.loops & loop.bit and not node.loops & around.bit
        return is_above and bool(is_element) and node.op not in ("load", "index", "phi")

    roots = [carried.next for carried in loop.carried]
    roots += [s.value for s in loop.body if isinstance(s, Store)]
    parts = walk(roots, lambda node: node.op != "load" and not is_held(node))
    for value in by_age(filter(is_held, parts)):
        loads = {x.args[0] for x in walk([value]) if x.op == "load"}
        reads = [s for s in loop.body if isinstance(s, Read) and s.address in loads]
        if not reads:
            continue
        size, site = reads[0].size, Site(value.address)
        element = values.add(values.node("stack", (), value), loop.index, size)
        drop(loop.body, reads)
        loop.body.insert(0, Read(loop.site, element, size))
        rewrite([loop], partial(values.substitute, table={value: values.load(element, size)}))
        index = context.new_index()
        own: list[Statement] = [*reads, Store(site, element, value, size)]
        rewrite(own, partial(values.substitute, table={loop.index: index}))
        producer = Loop(site, index, own, counted=True, trips=loop.trips, merged=True)
        replace(body, partial(_put_before, around, producer))


def _put_before(loop: Loop, new: Loop, statement: Statement) -> list[Statement] | None:
    return [new, loop] if statement is loop else None


def _is_left(store: Store, held: Collection[Store]) -> bool:
    return store in held or any(x.op in ("after", "join") for x in choices(store.value, {}))


def _is_part(carried: Carried, sweep: Sweep, shape: int, context: Context) -> bool:
    is_loaded = carried.initial.op == "load" and sweep.holds(*carried.initial.args)
    return is_loaded or context.shape(carried.next) == shape
