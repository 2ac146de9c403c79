"""How large a loop's body is, which decides if it is unrolled. Every build must give the same."""

from collections.abc import Collection

from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS, is_condition
from lsp_server.normalize.flow.values import Node, walk
from lsp_server.normalize.library import MAX_INLINE_BYTES
from lsp_server.normalize.lift.elements import INTEGER_BYTES
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.reductions import family
from lsp_server.normalize.loopnest.statements import Loop, Read, Store, each
from lsp_server.normalize.loopnest.sweeps import stretches, vector_accesses
from lsp_server.normalize.loopnest.vectors import own_elements

_MIN_LANES = 4  # two are followed, and so counted anyway
_COUNTED = (*FLOAT_OPERATIONS, "shl", "shr", "bits")


def operations(loop: Loop, followed: int) -> int:
    """Of one iteration. `followed` counts those that its statements show."""
    if loop.factor > 1:
        return followed
    if _moves_row(loop):
        return min(followed, 2)
    own = each(loop.body, into_loops=False) if (sizes := own_elements(loop)) else []
    accesses = [s for s in own if isinstance(s, Store | Read) and s.address.loops & loop.bit]
    totals = [carried.next for carried in loop.carried if family(carried.next)]
    return max(followed, row_operations(accesses, totals, sizes))


def is_small_move(loop: Loop, context: Context) -> bool:
    """Whether it only copies or fills a block, as a single store does in another build."""
    if loop.trips is None or loop.trips.terms or not _moves_row(loop):
        return False
    stores = [s for s in loop.body if isinstance(s, Store)]
    size = sum(store.size for store in stores)
    places = [x for s in stores for x in (s.address, *s.value.args) if x.loops & loop.bit]
    steps = {context.values.split(place, loop.index)[0] for place in places}
    return loop.trips.constant * size <= MAX_INLINE_BYTES and steps == {
        context.values.integer(size)
    }


def _moves_row(loop: Loop) -> bool:
    """Whether an iteration only copies or fills one stretch of an array."""
    if loop.carried or not all(isinstance(s, Store | Read) for s in loop.body):
        return False
    stores = [s for s in loop.body if isinstance(s, Store)]
    varying = [store for store in stores if store.value.loops & loop.bit]
    if any(store.value.op != "load" for store in varying):
        return False
    sources = [Read(store.site, store.value.args[0], store.size) for store in varying]
    return len(stretches([*stores])) == 1 and len(stretches([*sources])) <= 1


def row_operations(accesses: list[Store | Read], totals: list[Node], sizes: Collection[int]) -> int:
    """Those of all the lanes, where vector code goes once along a row of each of its arrays.

    `sizes` are those of the elements that its instructions work on.
    """
    rows = [row for row in stretches(accesses) if vector_accesses(row.accesses)]
    length = min(row.size for row in rows) // min(sizes) if rows and sizes else 0
    if length < _MIN_LANES:
        return 0
    count = length * sum(map(_arithmetic, totals))
    for row in rows:
        element, first = max(row.size // length, 1), row.accesses[0]
        if isinstance(first, Store):  # scalar code cuts each result to its size
            count += length * (1 + _arithmetic(first.value) + (element < INTEGER_BYTES))
        else:
            widest = {x.address: x.size for x in reversed(vector_accesses(row.accesses))}
            count += sum(widest.values()) // element
    return count


def _arithmetic(value: Node) -> int:
    lane = value.args[0] if value.op == "pair" else value
    parts = walk([lane], lambda node: node.op != "load")
    return sum(part.op in _COUNTED and not is_condition(part) for part in parts)
