"""Puts loops back where their source lines say that they belong.

Loops that follow each other in the source share no line, so one whose line lies within another's
is a part or a copy of that one.
"""

from functools import partial

from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS
from lsp_server.normalize.flow.blocks import Cycle
from lsp_server.normalize.flow.values import Node, atoms, by_age, walk
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.merges import choices
from lsp_server.normalize.loopnest.prune import leaves
from lsp_server.normalize.loopnest.statements import (
    Break,
    Call,
    Loop,
    Read,
    Site,
    Statement,
    Store,
    accumulates,
    assignments,
    drop,
    each,
    exchange,
    instructions,
    loops_in,
    replace,
    rewrite,
)


def lines_of(loop: Loop, context: Context) -> range:
    """From after its own line to that of its last statement."""
    here, source = context.position(loop.site), context.function.source
    if here is None or (source and here.file == source.file and here.line < source.line):
        return range(0)  # a callee's line may stray out of its code
    sites = [s.site for s in each(loop.body) if isinstance(s, Store | Call | Loop)]
    sites += loop.rolled
    # One store may serve both arms of a test, and then has the loop's line.
    merged = [
        s for s in each(loop.body) if isinstance(s, Store) and context.position(s.site) == here
    ]
    arms = [arm for store in merged for arm in choices(store.value, {}) if arm.loops and arm.args]
    sites += [Site(arm.address, loop.site.anchor) for arm in arms if arm.op in FLOAT_OPERATIONS]
    sites += [
        Site(update.address, loop.site.anchor)
        for inner in loops_in([loop])
        for c in inner.carried
        for update in choices(c.next, {})
        if update.op != "sum" or not update.constant
        if accumulates(c.variable, update)
    ]
    lines = [p.line for p in map(context.position, sites) if p and p.file == here.file]
    if source and context.values.fortran and not context.function.inlined_into:
        lines = [line for line in lines if line != source.end_line]  # that of its `end`
    return range(here.line + 1, max(lines, default=0) + 1)


def lies_within(loop: Loop, other: Loop, context: Context) -> bool:
    here, there = context.position(loop.site), context.position(other.site)
    if here is None or there is None or here.file != there.file:
        return False
    return here.line in lines_of(other, context)


def has_its_lines(vector: Loop, other: Loop, context: Context) -> bool:
    """Whether a vector loop's code has only lines that another loop of several lines has too."""
    if vector.factor == 1 or other.factor > 1 or not lines_of(other, context):
        return False
    own, others = ({context.line(site) for site in instructions(x)} for x in (vector, other))
    return len(own) > 1 and own <= others


def is_its_end(vector: Loop, other: Loop, context: Context) -> bool:
    """Whether a vector loop of one line is where a Fortran loop of its length has its `end do`."""
    here, span = context.line(vector.site), lines_of(other, context)
    if not (context.values.fortran and vector.lanes and here and span and here[1] == span.stop):
        return False
    own, others = (leaves([x.trips] if x.trips else []) for x in (vector, other))
    return bool(own) and own == others and not lines_of(vector, context)


def is_its_range(part: Loop, other: Loop, context: Context) -> bool:
    """Whether it is the other's iterations on one side of a test, at whose line it ends."""
    is_plain = all(x.counted and not (x.library or x.early_exit) for x in (part, other))
    if not (is_plain and part.factor == other.factor == 1 and lies_within(part, other, context)):
        return False
    if all(x.trips and not x.trips.terms for x in (part, other)):  # a stray line is likelier
        return False
    return part.trips is not other.trips or set_same_arrays(part, other, context)


def is_its_rest(
    vector: Loop, first: Loop, merges: dict[Node, list[Node]], context: Context
) -> bool:
    """Whether a loop with no head goes on where another stopped, at a test of its index."""
    bounds = [x for x in atoms(first.trips) if x.op == "min"] if first.trips else []
    if not (bounds and vector.trips and vector.factor > 1) or lines_of(vector, context):
        return False
    starts = [x for x in walk([vector.trips], lambda x: x.op != "load") if x.op == "join"]
    ends = [end for start in starts for end in choices(start, merges)]
    return any(end.terms == bounds[0].terms for end in ends)


def is_its_way_out(loop: Loop, search: Loop) -> bool:
    """Whether it runs where a search has stopped, for as long as that one did."""
    ends = (x for x in walk(loop.inputs[-1:]) if x.op == "after")
    return bool(search.early_exit) and any(end.args[0] is search.index for end in ends)


def set_same_arrays(loop: Loop, other: Loop, context: Context) -> bool:
    own, others = (
        {context.base(s.address) for s in each(x.body) if isinstance(s, Store)}
        for x in (loop, other)
    )
    return own == others


def stores_within(loop: Loop, other: Loop, context: Context) -> bool:
    """Whether its stores lie in the other's body, and above its own line, which is then wrong."""
    span, head = lines_of(other, context), context.position(loop.site)
    stores = [s for s in each(loop.body) if isinstance(s, Store) and s.address.loops]
    places = [x for s in stores if (x := context.position(s.site))]
    if not (head and places and loop.counted and other.counted):
        return False
    return all(x.file == head.file and x.line < head.line and x.line in span for x in places)


def are_apart(loop: Loop, other: Loop, context: Context) -> bool:
    """Whether two loops at one position are different ones of a C macro."""
    if context.function.language == "fortran":
        return False
    first, second = (_branches(x, context) for x in (loop, other))
    return bool(first and second) and first.isdisjoint(second)


def _branches(loop: Loop, context: Context) -> set[int]:
    """Its discriminators, unless it spans several lines and so is no macro's."""
    cycle, lines = loop.index.data, context.lines
    blocks = [b for b in cycle.blocks if b.loop is cycle] if isinstance(cycle, Cycle) else []
    addresses = [address for block in blocks for address, _ in block.code]
    if lines_of(loop, context):
        return set()
    return {lines.branches[address] for address in addresses if address in lines.branches}


def rejoin_nests(body: list[Statement], context: Context) -> bool:
    """Returns whether it changed anything."""
    changed = False
    for level in [body, *(loop.body for loop in loops_in(body))]:
        loops = loops_in(level, into_loops=False)
        has_moves = any(x.library for x in loops)
        hosts = [x for x in loops if x.counted and (has_moves or loops_in(x.body))]
        spans = {x: lines_of(x, context) for x in hosts}
        for part in (x for x in loops if spans and (x.library or _has_own_head(x, context))):
            line = context.line(part.site)
            nests = (x for x, span in spans.items() if line and line[1] in span)
            # One that follows the nest may be on a way out of it.
            nests = (
                x
                for x in nests
                if part.library or (loops_in(x.body) and loops.index(part) < loops.index(x))
            )
            nest = next((x for x in nests if lies_within(part, x, context)), None)
            if nest := nest or next((x for x in spans if _ends_nest(part, x, context)), None):
                _take_back(part, nest, level, context)
                changed = True
    count = len(loops_in(body))
    replace(body, partial(_without_repeat, context=context))
    return changed or len(loops_in(body)) < count


def _ends_nest(move: Loop, nest: Loop, context: Context) -> bool:
    """A Fortran loop of its own would lie further down, after the nest's `end do` and its `do`."""
    if not (move.library and move.trips and nest.trips and loops_in(nest.body)):
        return False
    here, span = context.line(move.site), lines_of(nest, context)
    inner = loops_in(nest.body, into_loops=False)
    # After a statement of its own, the next line is still the nest's, or else ends it.
    ends = [context.line(s.site) for s in nest.body if isinstance(s, Store | Call)]
    if here and (here[0], here[1] - 1) in ends and here[1] == span.stop:
        return leaves([move.trips]) == leaves([nest.trips])
    if not context.values.fortran or move.trips is not nest.trips:
        return False
    is_last = any(lines_of(x, context).stop == span.stop > span.start for x in inner)
    return is_last and here is not None and here[1] == span.stop + 1


def fuse_statements(body: list[Statement], context: Context) -> bool:
    """Gives a Fortran statement one loop, however many its temporaries and masks took."""
    merges: dict[Node, list[Node]] | None = None
    fused: list[Loop] = []
    firsts: dict[object, Loop] = {}
    loops = loops_in(body, into_loops=False)
    for loop in loops:
        origin = context.origin(loop.site)
        first = firsts.setdefault(origin, loop) if origin and loop.counted else loop
        if first is not loop and not any(x.carried or x.early_exit for x in (first, loop)):
            rewrite([loop], partial(context.values.substitute, table={loop.index: first.index}))
            merges = assignments(body) if merges is None else merges
            _pass_temporaries(first, loop, merges, context)
            first.body += loop.body
            fused.append(loop)
    drop(body, fused)
    within = [fuse_statements(loop.body, context) for loop in loops if loop not in fused]
    return bool(fused) or any(within)


def _pass_temporaries(
    first: Loop, second: Loop, merges: dict[Node, list[Node]], context: Context
) -> None:
    """What one loop leaves in allocated memory for the next is handed on directly."""

    def places(address: Node) -> set[Node]:
        """The memory may come from any of several calls."""
        root = context.base(address).root
        ways = [way for way in choices(root, merges) if way.terms]
        is_allocated = all(way.op == "result" for way in ways)
        return {context.values.substitute(address, {root: way}) for way in ways if is_allocated}

    held = {x: s for s in first.body if isinstance(s, Store) for x in places(s.address)}
    for store in [s for s in second.body if isinstance(s, Store) and s.value.op == "load"]:
        (source,) = store.value.args
        if temporary := next((held[x] for x in by_age(places(source)) if x in held), None):
            store.value = temporary.value
            drop(first.body, [temporary])
            drop(
                second.body, [s for s in second.body if isinstance(s, Read) and s.address is source]
            )


def _has_own_head(loop: Loop, context: Context) -> bool:
    return loop.counted and not loop.lanes and bool(lines_of(loop, context))


def _take_back(part: Loop, nest: Loop, level: list[Statement], context: Context) -> None:
    """The optimiser had split off a call to memset or memcpy, or a loop of the first iteration."""
    drop(level, [part])
    if part.library and (not _is_product(part.trips) or part.trips is nest.trips):
        rewrite(part.body, partial(context.values.substitute, table={part.index: nest.index}))
        nest.body[:0] = part.body
    else:
        nest.body.insert(0, part)


def _is_product(trips: Node | None) -> bool:
    return trips is not None and any(factors[1:] for factors, _ in trips.terms)


def _without_repeat(loop: Statement, context: Context) -> list[Statement] | None:
    """Jump threading can leave a loop inside itself."""
    if not isinstance(loop, Loop) or (origin := context.origin(loop.site)) is None:
        return None
    children = loops_in(loop.body, into_loops=False)
    inner = next((x for x in children if context.origin(x.site) == origin), None)
    if inner is None or loop.counted or (inner.counted and not inner.early_exit):
        return None
    calls = [s for s in each(loop.body, into_loops=False) if isinstance(s, Call)]
    if any((at := context.position(s.site)) and at < (origin[1] or at) for s in calls):
        return None  # its own head is further up
    starts = [start for _, start, _ in inner.counters] if inner.counted else []
    starts_anew = starts and not any(start.loops & loop.bit for start in starts)
    if starts_anew or are_apart(loop, inner, context):
        return None
    if inner.counted and inner.trips and not loop.counted and _carries_on(loop, inner):
        known = {context.origin(s.site) for s in each([inner])}
        for statement in each(loop.body, into_loops=False):
            is_work = isinstance(statement, Store | Call | Loop) and statement is not inner
            if is_work and context.origin(statement.site) not in known:
                inner.body.append(statement)
        return [inner]
    _dissolve(inner, loop, context)
    return None


def _dissolve(inner: Loop, loop: Loop, context: Context) -> None:
    own: list[Statement] = [s for s in inner.body if not isinstance(s, Break)]
    exchange(loop.body, inner, own)
    loop.carried += inner.carried
    stand_in = context.values.node("phi", (), (loop.index, inner.index), loop.bit)
    rewrite([loop], partial(context.values.substitute, table={inner.index: stand_in}))


def join_retries(body: list[Statement], context: Context) -> bool:
    """`do { do ... while (a); ... } while (b)` has one header, until an optimiser splits it."""
    joined = False
    for loop in reversed(loops_in(body)):
        own = [s for s in each(loop.body, into_loops=False) if isinstance(s, Call | Loop | Break)]
        lines = {s: found.line for s in (*own, loop) if (found := context.position(s.site))}
        first = min(lines, key=lines.__getitem__, default=loop)
        if not isinstance(first, Loop) or first is loop or first.counted or loop.counted:
            continue
        if lines[first] < lines.get(loop, 0) and _only_calls(first):
            _dissolve(first, loop, context)
            joined = True
    return joined


def _only_calls(loop: Loop) -> bool:
    own = each(loop.body)
    moves = any(isinstance(s, Store | Read) and loop.index in s.address.args for s in own)
    return not moves and any(isinstance(s, Call) for s in own)


def _carries_on(loop: Loop, inner: Loop) -> bool:
    """Whether each run of the inner loop starts where the last one stopped."""
    assert inner.trips is not None
    steps = [c.next for c in loop.carried if c.variable in inner.trips.args]
    return bool(steps) and all(step.op == "sum" for step in steps)
