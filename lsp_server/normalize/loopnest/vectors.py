"""Finds how many iterations a vector loop does at once, and keeps the first of them."""

from itertools import combinations, pairwise

from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS, Algebra
from lsp_server.normalize.flow.blocks import Cycle
from lsp_server.normalize.flow.trips import MAX_TRIPS
from lsp_server.normalize.flow.values import Node, Terms, walk
from lsp_server.normalize.lift.elements import INTEGER_BYTES, element_sizes
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.lengths import start_earlier
from lsp_server.normalize.loopnest.packed import (
    branches_on_floats,
    copies_records,
    factor_by_tail,
    follows_few_pointers,
    has_rows,
    is_divided,
    lacks_lanes,
    reads_once,
    stride_of,
)
from lsp_server.normalize.loopnest.records import note_filled
from lsp_server.normalize.loopnest.rescaling import (
    Scaler,
    accumulate,
    rescale,
    spread_sums,
    summands,
)
from lsp_server.normalize.loopnest.statements import (
    Call,
    Loop,
    Read,
    Statement,
    Store,
    each,
    loops_in,
    replace,
    rewrite,
)

_MAX_VECTORS = 8  # of one array in an iteration, unless it was unrolled by a power of two
_RGB = 3  # bytes in a pixel


def devectorise(loops: list[Loop], body: list[Statement], context: Context) -> list[Loop]:
    """Returns those of the loops that were vector loops."""
    paired = {loop for loop in loops if _has_two_sums(loop, body)}
    candidates = [loop for loop in loops if loop not in paired or _reads_many_pairs(loop)]
    vectorised = [loop for loop in candidates if _devectorise(loop, body, context)]
    single = (loop for loop in vectorised if loop not in paired)
    if table := {k: v for loop in single for k, v in _second_lanes(loop).items()}:
        for loop in vectorised:
            loop.carried = [carried for carried in loop.carried if carried.variable not in table]
        rewrite(body, lambda value: context.values.substitute(value, table))
    return vectorised


def _second_lanes(loop: Loop) -> dict[Node, Node]:
    """Each variable that is in the second lane of a register, with the one in the first."""
    by_key = {carried.variable.data[1]: carried.variable for carried in loop.carried}
    return {
        variable: by_key[~key]
        for key, variable in by_key.items()
        if isinstance(key, int) and key < 0 and ~key in by_key
    }


def _has_two_sums(loop: Loop, body: list[Statement]) -> bool:
    """The two lanes of one sum are added after its loop. Those of two sums are stored apart."""
    seconds = _second_lanes(loop)
    stored = [s.value for s in each(body) if isinstance(s, Store)] if seconds else []
    for value in stored:
        lanes = [
            {n.args[0] for n in walk([lane], lambda n: n.op != "after") if n.op == "after"}
            for lane in (value.args if value.op == "pair" else (value,))
        ]
        if any(b in lane and a not in lane for lane in lanes for b, a in seconds.items()):
            return True
    return False


def _reads_many_pairs(loop: Loop) -> bool:
    """A sum of complex numbers has two lanes, however wide the vectors that it is read in."""
    return is_divided(loop) and any(isinstance(s, Read) and s.size > 16 for s in loop.body)


def _devectorise(loop: Loop, body: list[Statement], context: Context) -> bool:
    values = context.values
    own = list(each(loop.body, into_loops=False))
    if any(isinstance(statement, Call) for statement in own):
        return False
    narrow = 8 if 0 < loop.lane_bytes < 8 else 16
    tiles = _tiles(own, loop, values)
    wide = [s for s in tiles if s.size >= narrow and s.size.bit_count() == 1]
    if not _may_be_divided(loop) and (loops_in(own) or not _all_tile(own, tiles, loop)):
        return False  # only neighbouring statements were packed
    if is_row_loop(loop, context) or branches_on_floats(loop) or copies_records(own, loop, values):
        return False
    element = span = loop.lane_bytes or 8
    if wide:
        stores = [s for s in wide if isinstance(s, Store)]
        lead = (
            stores[0]
            if stores
            else max(wide, key=lambda s: abs(stride_of(s.address, loop, values)))
        )
        if isinstance(lead, Store):
            lanes = lead.value.args if lead.value.op == "pair" else (lead.value, lead.value)
            if lanes[0].op in FLOAT_OPERATIONS and lanes[0].data:
                element = span = lanes[0].data
            if context.shape(lanes[0]) != context.shape(lanes[1]) or (
                element == 8 and _share_data(lead.value, loop)
            ):
                span = 16  # the two parts of a complex number
            elif _uses_next_lane(lanes[0], _in_step(lead, wide, loop, values)):
                span = 8
        factor = abs(stride_of(lead.address, loop, values)) // span
        writes = any(isinstance(s, Store) and s.address.loops & loop.bit for s in own)
        if writes and not stores and loop.lanes == 2 < factor:  # it reads a record in pairs
            return False
    else:
        # The lanes were gathered one by one. Two lanes are more often one point's x and y.
        strides = [
            values.split(s.address, loop.index)[0] for s in own if isinstance(s, Store | Read)
        ]
        whole = all(values.divide(stride, values.integer(loop.lanes or 1)) for stride in strides)
        moving = any(stride is not values.zero for stride in strides)
        # A whole vector at a stride that is not constant is a short row, and not some iterations.
        rows = any(isinstance(s, Store) and s.size >= narrow and s.address.loops & loop.bit
                   and not stride_of(s.address, loop, values) for s in own)  # fmt: skip
        gathered = whole and moving and not rows and not loops_in(loop.body)
        gathered &= not lacks_lanes(own, tiles, loop, values)
        halved = _factor_by_count(loop, own, 4, values) == 2
        factor = loop.lanes if (loop.lanes > 2 or halved) and gathered else 0
    if factor < 2 or reads_once(own, loop, values):
        return False
    counted = _factor_by_count(loop, own, min(element, 4), values)
    firsts = _first_stores(own, loop, context)
    tiled = {s.address.terms for s in wide if isinstance(s, Store)}
    written = [s.address.terms for s in firsts if s.address.loops & loop.bit]
    if tiled or not written:  # lanes that are stored one by one tell it better
        counted = counted or _factor_by_elements(loop, tiles, span > element, context)
    # Vectors that fill an array with one statement hold elements, however many an iteration had.
    records = not tiled.issuperset(written) or len(set(written)) < len(written)
    records |= any(stride_of(s.address, loop, values) % factor for s in tiles)
    records |= any(abs(stride_of(s.address, loop, values)) < factor * min(element, 4) for s in wide)
    if 0 < counted < factor and not written:  # the lanes of a sum may be narrower than its terms
        element, factor = min(element * factor // counted, 8), counted
    stored_apart = 0 if tiled else _factor_by_stores(loop, own, context)
    if 0 < stored_apart < counted:
        factor = stored_apart  # its length was also divided by its step
    elif counted > factor or (counted and (records or not loop.trips or not loop.trips.terms)):
        factor = counted
    elif not counted and not tiled:
        factor = stored_apart or factor
    if (
        wide
        and not written
        and not (loop.trips and loop.trips.constant > 0 and not loop.trips.terms)
    ):
        factor = min(factor, factor_by_tail(wide[0], loop, body, context) or factor)
    factor = _factor_by_fields(factor, firsts, loop, values)
    if factor < 2 or has_rows(own, loop, factor, narrow, values):
        return False
    if follows_few_pointers(loop, factor, context):
        return False
    # Going down an array, the lowest lane is the last of its iterations.
    steps = [(s.size, stride_of(s.address, loop, values)) for s in firsts if s in wide]
    late = min((size * factor // -step - 1 if step < 0 else 0 for size, step in steps), default=0)

    kept: set[Statement] = set(firsts)
    if not firsts and not loop.carried:  # only its reads show what it does
        kept.update({read.address.terms: read for read in reversed(wide)}.values())
    fills = {s for s in firsts if s in wide and written.count(s.address.terms) == 1 and not late}

    note_filled(firsts, own, loop, values)
    copied = {abs(stride_of(s.address, loop, values)) for s in wide if isinstance(s, Read)}

    def change(statement: Statement) -> list[Statement] | None:
        if isinstance(statement, Read | Store) and statement.address.loops & loop.bit:
            if statement not in kept:
                return []
            is_complex = statement.size == 16 and 16 * factor in copied
            if (
                isinstance(statement, Store)
                and statement.size >= narrow
                and span < 16
                and not (is_complex and not stride_of(statement.address, loop, values))
            ):
                stride = abs(stride_of(statement.address, loop, values))
                most = stride if statement in fills else 8
                statement.size = min(max(stride // factor, 1), most) if stride else element
                statement.value = _first_lane(statement.value)
            elif isinstance(statement, Store):
                statement.size = min(statement.size, 16)
        return None

    # If they were the fields of a record after all, another field may use a variable.
    stored = [s.value for s in own if isinstance(s, Store) and s.address.loops & loop.bit]
    loop.hidden = [*loop.hidden, *stored]
    replace(loop.body, change, into_loops=False)
    for carried in loop.carried:
        terms = summands(carried)
        distinct = list({context.shape(term): term for term in reversed(terms)}.values())[::-1]
        if len(distinct) < len(terms):
            carried.next = accumulate(carried, distinct, values)
    rescale(loop, factor, Scaler(loop, factor, values).scale, values)
    start_earlier(loop, late, values)
    if not firsts:
        spread_sums(loop, values)
    loop.lane_bytes = element
    return True


def _share_data(value: Node, loop: Loop) -> bool:
    """Whether two doubles are made from the same elements, as when a point is normalised."""
    if value.op != "pair":
        return False
    first, second = ({x for x in walk([lane]) if x.op == "load"} for lane in value.args)
    return first == second and any(load.loops & loop.bit for load in first)


def _in_step(
    lead: Store, accesses: list[Store | Read], loop: Loop, values: Algebra
) -> list[Store | Read]:
    step = abs(stride_of(lead.address, loop, values))
    return [x for x in accesses if abs(stride_of(x.address, loop, values)) == step]


def _uses_next_lane(value: Node, wide: list[Store | Read]) -> bool:
    """Whether a first float is made from its vector's second, as in a complex product."""
    starts = {(s.address.terms, s.address.constant) for s in wide if isinstance(s, Read)}
    loads = [node.args[0] for node in walk([value]) if node.op == "load" and node.data == 4]
    places = {(address.terms, address.constant) for address in loads} - starts
    return any((terms, offset - 4) in starts for terms, offset in places)


def _factor_by_count(loop: Loop, own: list[Statement], least: int, values: Algebra) -> int:
    """What its length was divided by. The vectors tell less: they may hold records, or halves."""
    if not (loop.trips and is_divided(loop)):
        return 0
    factor = 1 << min(abs(loop.trips.args[1].constant), 16)
    strides = {abs(stride_of(s.address, loop, values)) for s in own if isinstance(s, Store | Read)}
    # Otherwise it was a length in bytes.
    widest = max(strides, default=0)
    fits = not any(stride % factor for stride in strides) and (
        not widest or widest >= least * factor or widest == _RGB * factor
    )
    return factor if fits and factor > 1 else 0


def _elements(loop: Loop, access: Store | Read, context: Context) -> set[int]:
    """The sizes that it works on. What it only stores was made before it, on the same line."""
    return own_elements(loop) or context.elements.get(context.line(access.site), set())


def own_elements(loop: Loop) -> set[int]:
    """The sizes that its vector instructions work on, without those of its inner loops."""
    cycle = loop.index.data
    blocks = [b for b in cycle.blocks if b.loop is cycle] if isinstance(cycle, Cycle) else []
    return {size for block in blocks for _, i in block.code for size in element_sizes(i)}


def _factor_by_elements(
    loop: Loop, tiles: list[Store | Read], has_pairs: bool, context: Context
) -> int:
    """A fixed length is divided at compile time. The smallest elements move the least far."""
    vectors = [x for x in tiles if x.size >= 16]
    vectors = vectors or [x for x in tiles if x.size == 8 and _elements(loop, x, context) & {1, 2}]
    if not vectors or loop.trips is None or loop.trips.terms or loops_in(loop.body):
        return 0
    steps = {x: abs(stride_of(x.address, loop, context.values)) for x in tiles}
    declared = [(steps[x], s) for x in vectors if (s := context.declared_strides(x.address))]
    if declared:
        factor = min(step // strides[-1] for step, strides in declared)
    else:
        halves = [x for x in tiles if x.size == 8 and len(_elements(loop, x, context)) > 1]
        least = min(vectors + halves, key=steps.__getitem__)
        sizes = _elements(loop, least, context) or {INTEGER_BYTES}
        factor = 0 if has_pairs and len(sizes) == 1 else steps[least] // min(sizes)
    return factor if factor and not any(step % factor for step in steps.values()) else 0


def is_row_loop(loop: Loop, context: Context) -> bool:
    """Whether its vectors are those of an inner loop, which was too long to be a short one."""
    own = each(loop.body, into_loops=False)
    wide = [s for s in own if isinstance(s, Store | Read) and s.size >= 16]
    is_whole = bool(wide) and not _may_be_divided(loop)
    is_part = not is_whole and bool(loop.trips and loop.trips.terms)
    widest = max((access.size for access in wide), default=0)
    for access in wide:
        step = abs(stride_of(access.address, loop, context.values))
        strides = context.declared_strides(access.address)
        sizes = strides[-1:] or _elements(loop, access, context) or {INTEGER_BYTES}
        is_odd = step.bit_count() > 1 and step > _MAX_VECTORS * widest and not is_part
        if step // max(sizes) > MAX_TRIPS and (step in strides[:-1] or is_whole or is_odd):
            return True
    return False


def _factor_by_stores(loop: Loop, own: list[Statement], context: Context) -> int:
    """Lanes that are stored one by one lie evenly over an iteration's stretch of their array."""
    groups: dict[tuple[object, object, int], set[int]] = {}
    for store in (s for s in own if isinstance(s, Store)):
        if stride := abs(stride_of(store.address, loop, context.values)):
            key = context.origin(store.site), store.address.terms, stride
            groups.setdefault(key, set()).add(store.address.constant)
    counts = {
        len(offsets) * all((b - a) * len(offsets) == stride for a, b in pairwise(sorted(offsets)))
        for (_, _, stride), offsets in groups.items()
    }
    return counts.pop() if len(counts) == 1 and min(counts) > 1 else 0


def _factor_by_fields(factor: int, firsts: list[Store], loop: Loop, values: Algebra) -> int:
    """Unlike stores that share a stretch of their array are fields of one of its records."""
    for first, second in combinations(firsts, 2):
        if first.address.terms != second.address.terms:
            continue
        stride = abs(stride_of(first.address, loop, values))
        if (gap := abs(first.address.constant - second.address.constant)) < stride:
            factor = next(n for n in range(factor, 0, -1) if not factor % n and n * gap < stride)
    return factor


def _may_be_divided(loop: Loop) -> bool:
    """Whether its length may be another's over a power of two."""
    if loop.trips is None or not loop.trips.terms:
        return True
    if any(factors[1:] for factors, _ in loop.trips.terms):
        return False
    parts = walk([loop.trips], lambda node: node.op != "load")
    return any(
        node.op in ("shr", "and", "join") or (node.op == "div" and _is_power_of_two(node.args[1]))
        for node in parts
    )


def _is_power_of_two(node: Node) -> bool:
    return not node.terms and node.constant.bit_count() == 1


def _all_tile(own: list[Statement], tiles: list[Store | Read], loop: Loop) -> bool:
    moving = [s for s in own if isinstance(s, Store | Read) and s.address.loops & loop.bit]
    tiling = {s.address.terms for s in tiles}
    return all(s.address.terms in tiling for s in moving)


def _first_lane(value: Node) -> Node:
    return value.args[0] if value.op == "pair" else value


def _tiles(own: list[Statement], loop: Loop, values: Algebra) -> list[Store | Read]:
    """The accesses whose like cover all the bytes that an iteration moves over."""
    accesses = [s for s in own if isinstance(s, Store | Read)]
    widest: dict[tuple[type, Terms, int], int] = {}
    for access in accesses:
        place = type(access), access.address.terms, access.address.constant
        widest[place] = max(access.size, widest.get(place, 0))

    def tiles(access: Store | Read) -> bool:
        address, size = access.address, access.size
        stride = abs(stride_of(address, loop, values))
        return (
            bool(stride)
            and not stride % size
            and any(
                all(
                    widest.get((type(access), address.terms, address.constant + sign * step), 0)
                    >= size
                    for step in range(0, stride, size)
                )
                for sign in (1, -1)
            )
        )

    return list(filter(tiles, accesses))


def _first_stores(own: list[Statement], loop: Loop, context: Context) -> list[Store]:
    """Those that no like one comes before, within one iteration's stretch of the array."""
    stores = [s for s in own if isinstance(s, Store)]
    alike: dict[object, list[Store]] = {}
    for store in stores:
        for kind in _kinds(store, context):
            alike.setdefault(kind, []).append(store)
    firsts: list[Store] = []
    seen = set()
    for store in stores:
        place = context.base(store.address), context.origin(store.site)
        if stride := stride_of(store.address, loop, context.values):
            others = (other for kind in _kinds(store, context) for other in alike[kind])
            repeats = any(_comes_before(other, store, stride) for other in others)
        else:  # the lanes of a scatter
            repeats = place in seen and bool(store.address.loops & loop.bit)
        seen.add(place)
        firsts += [] if repeats else [store]
    return firsts


def _kinds(store: Store, context: Context) -> list[object]:
    """Like stores share their array, and their arithmetic or their place in the source."""
    traits = context.shape(store.value), context.origin(store.site)
    return [(store.address.terms, trait) for trait in traits if trait is not None]


def _comes_before(other: Store, store: Store, stride: int) -> bool:
    gap = store.address.constant - other.address.constant
    return 0 < gap / stride < 1 and abs(gap) >= min(store.size, other.size)
