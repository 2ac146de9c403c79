"""Takes apart the neighbouring scalars that the compiler packed into one register."""

from collections.abc import Collection

from lsp_server.normalize.flow.float_idioms import X87_BYTES
from lsp_server.normalize.flow.values import Node, Terms, Values, walk
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.statements import (
    Loop,
    Read,
    Statement,
    Store,
    each,
    loops_in,
    replace,
)

_MAX_PADDING = 4
_LEAST_PADDED = 16


def is_filled(step: int, fields: Collection[tuple[int, int]]) -> bool:
    """Whether fields of these offsets and sizes leave only padding of a record of `step` bytes."""
    fields = [(at, 16 if size == X87_BYTES else size) for at, size in fields]
    if step >= _LEAST_PADDED and any(size == 8 and not at % 8 for at, size in fields):
        words = [(at - at % 8, -(-(at % 8 + size) // 8) * 8) for at, size in fields]
        fields = words if not step % 8 else [(offset, max(size, 4)) for offset, size in fields]
    if sum(size for _, size in fields) + _MAX_PADDING < step:
        return False
    touched = {(offset + byte) % step for offset, size in fields for byte in range(size)}
    return len(touched) + _MAX_PADDING * (step >= _LEAST_PADDED) >= step


def note_filled(kept: list[Store], vectors: list[Statement], loop: Loop, values: Values) -> None:
    """Marks the stores into an array in which a vector loop's own leave no gap."""
    arrays: dict[Terms, list[tuple[Node, int, int]]] = {}
    for store in (s for s in vectors if isinstance(s, Store)):
        step, start = values.split(store.address, loop.index)
        arrays.setdefault(start.terms, []).append((step, start.constant, store.size))
    for store in kept:
        alike = arrays.get(values.split(store.address, loop.index)[1].terms, [])
        steps = {0 if step.terms else abs(step.constant) for step, _, _ in alike}
        if len(steps) == 1 and 0 not in steps:
            store.fills = is_filled(min(steps), [(at, size) for _, at, size in alike])


def split_records(body: list[Statement], context: Context) -> None:
    values = context.values
    sums = {c.next: c.variable for loop in loops_in(body) if loop.lanes > 2 for c in loop.carried}
    blocks = {(s.address, s.size) for s in each(body) if isinstance(s, Read) and s.size >= 16}
    wide: dict[Node, int] = {}
    for read in each(body):
        if isinstance(read, Read) and read.size > 16:
            for address in (read.address, values.add(read.address, values.integer(8))):
                wide[address] = max(read.size, wide.get(address, 0))

    def change(store: Statement) -> list[Statement] | None:
        if not isinstance(store, Store) or store.size not in (16, 32, 64):
            return None
        lanes = store.value.args if store.value.op == "pair" else (store.value, store.value)
        if store.value.op == "load" and (store.value.args[0], store.size) in blocks:
            lanes = store.value, values.load(values.add(store.value.args[0], values.integer(8)), 8)
        total = sums.get(lanes[0])
        if total and total is not lanes[0] and lanes[1] not in sums and total in lanes[1].args:
            # Only the first lane of these sums is followed round the loop.
            return [Store(store.site, store.address, lanes[0], 8, store.conditional)]
        parts = walk(lanes, lambda node: node.op != "load") if wide and store.size > 16 else ()
        loads = [x for x in parts if x.op == "load" and wide.get(x.args[0], 0) >= store.size]
        return [
            Store(
                store.site,
                values.add(store.address, values.integer(8 * n)),
                _further(lanes[n % 2], loads, 16 * (n // 2), context),
                8,
                store.conditional,
            )
            for n in range(store.size // 8)
        ]

    replace(body, change)


def _further(lane: Node, loads: list[Node], distance: int, context: Context) -> Node:
    """A lane past the two that are followed is computed alike, from further on in its vectors."""
    values, step = context.values, context.values.integer(distance)
    table = {load: values.load(values.add(load.args[0], step), load.data) for load in loads}
    return values.substitute(lane, table) if distance and table else lane
