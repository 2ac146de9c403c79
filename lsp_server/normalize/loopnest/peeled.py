"""Rolls up a loop that the optimiser peeled completely, because it knew a bound on its length.

What is left of one is a chain of tests from one place in the source, each inside the one before.
It may start with some vector iterations, so the last link of the chain is taken for the body.
"""

from collections.abc import Collection, Hashable
from itertools import pairwise

from lsp_server.binary.names import is_standard_library
from lsp_server.normalize.flow.algebra import widened
from lsp_server.normalize.flow.trips import MAX_TRIPS
from lsp_server.normalize.flow.values import Node, Terms
from lsp_server.normalize.library import is_plain
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.extents import lines_of
from lsp_server.normalize.loopnest.peeled_sums import carried_by, elements_in_registers
from lsp_server.normalize.loopnest.prune import leaves
from lsp_server.normalize.loopnest.statements import (
    Assign,
    Break,
    Call,
    If,
    Loop,
    Read,
    Site,
    Statement,
    Store,
    bodies,
    duplicate,
    each,
    loops_in,
    replace,
    rewrite,
)


def peeled_accesses(body: list[Statement], context: Context) -> set[Statement]:
    """Those under a chain of tests. The vector code near one is not of the loop around it."""
    tests: list[Statement] = []
    for loop in (None, *loops_in(body)):
        chains = _chains(loop.body if loop else body, context)
        tests += [first for chain in chains for first, _ in _links(chain, context)]
        if loop and chains:
            loop.lanes = loop.lane_bytes = 0
    return {statement for statement in each(tests) if isinstance(statement, Store | Read)}


def _chains(level: list[Statement], context: Context) -> list[list[If]]:
    """Those that are no epilogue of a loop."""
    chains: dict[Hashable, list[If]] = {}
    for test in each(level, into_loops=False):
        if isinstance(test, If) and test.condition.op == "compare" and not test.condition.data[1]:
            chains.setdefault(context.origin(test.site), []).append(test)
    found = [chain for origin, chain in chains.items() if origin and _links(chain, context)]
    found.sort(key=_counts_vectors)
    return [chain for chain in found if not _is_taken(chain, level, context)]


def _counts_vectors(chain: list[If]) -> bool:
    """A scalar iteration is the source's body exactly, so its chain is better."""
    return chain[0].condition.args[0].op == "shr"


def _is_taken(chain: list[If], level: list[Statement], context: Context) -> bool:
    loops, at = loops_in(level, into_loops=False), context.line(chain[0].site)
    if not at or at[1] in lines_around(loops, context):
        return True
    # The version that was kept of a loop may have the line of its only statement.
    below = (x for x in loops if x.merged and context.line(x.site) == (at[0], at[1] + 1))
    length = leaves([chain[0].condition])
    return any(
        x.trips and not lines_of(x, context) and leaves([x.trips]) == length and x.carried
        for x in below
    )


def lines_around(loops: list[Loop], context: Context) -> set[int]:
    """A vector loop has the line of its body, and its epilogue's tests that of its head."""
    spans = [lines_of(loop, context) for loop in loops]
    return {line for x in spans if x.start for line in range(x.start - 1, max(x.stop, x.start))}


def _links(chain: list[If], context: Context) -> list[tuple[If, If]]:
    """Tests of one value against successive numbers, the second inside the first. Closest last."""
    values = context.values
    links: dict[tuple[If, If], int] = {}
    # A search has its own test at the same place.
    for first, second in (*pairwise(chain), *zip(chain, chain[2:], strict=False)):
        gaps = [values.subtract(*map(widened, test.condition.args)) for test in (first, second)]
        steps = [values.add(gaps[0], gaps[1], sign) for sign in (1, -1)]
        # Where the length is one of a few numbers, only those are tested for.
        longest = MAX_TRIPS if _chooses(first.condition.args[0]) else 1 + (len(chain) > 3)
        sizes = [abs(step.constant) for step in steps if not step.terms]
        if sizes and 0 < sizes[0] <= longest and _arm_with(first, second) is not None:
            links[first, second] = sizes[0]
    neighbours = set(pairwise(chain))
    return sorted(links, key=lambda x: (-links[x], _works(x[0], x[1], context), x in neighbours))


def _works(first: If, second: If, context: Context) -> bool:
    """Jump threading may leave only a way round an iteration's work between the two tests."""
    iteration = _up_to(_arm_with(first, second) or [], second, context)
    return any(isinstance(statement, Store | Call) for statement in each(iteration))


def roll_peeled(body: list[Statement], context: Context) -> bool:
    """Returns whether it found any. The other iterations are left, as copies of the new loop."""
    found = False
    # In a loop without a counter, such a chain is jump threading.
    for around in (None, *(loop for loop in loops_in(body) if not _is_threaded(loop))):
        level = around.body if around else body
        for chain in _chains(level, context):
            if found and _is_taken(chain, level, context):
                continue  # it is a test in the body of one that was just rolled up
            for first, second in reversed(_links(chain, context)):
                is_left = first in each(level, into_loops=False)
                if is_left and _roll(level, around, first, second, context):
                    found = True
                    break
    return found


def _is_threaded(loop: Loop) -> bool:
    return not loop.counted and loop.merged


def _arm_with(test: If, inner: Statement) -> list[Statement] | None:
    return next((arm for arm in bodies(test) if inner in each(arm, into_loops=False)), None)


def _roll(
    level: list[Statement], around: Loop | None, first: If, second: If, context: Context
) -> bool:
    iteration = _up_to(_arm_with(first, second) or [], second, context)
    events = [s for s in each(iteration) if isinstance(s, Store | Read)]
    places = {context.position(s.site) for s in each(list(loops_in(level)))}
    if loops_in(iteration) or any(context.position(s.site) in places for s in events):
        return False
    values, index = context.values, context.new_index()
    table = _addresses(events, level, index, context)
    table |= elements_in_registers(around, events, table, context)
    carried = carried_by(level, around, first, events, table, index, context)
    works = any(isinstance(s, Store | Break | Call) for s in each(iteration))
    if not table or not (carried or works):
        return False
    iteration = duplicate(iteration)  # its tests are also among those that are emptied below
    for store in (s for s in iteration if isinstance(s, Store)):
        store.conditional = False
    rewrite(iteration, lambda value: values.substitute(value, table))
    trips = values.subtract(*first.condition.args)
    loop = Loop(first.site, index, iteration, carried, counted=True, trips=trips, merged=True)
    loop.early_exit = next((s.site for s in each(iteration) if isinstance(s, Break)), None)
    copied = {context.origin(s.site) for s in each(iteration) if isinstance(s, Store | Read | Call)}
    only_sums = bool(carried) and not any(isinstance(s, Store) for s in events)
    origin = context.origin(first.site)
    start = next(s for s in each(level) if isinstance(s, If) and context.origin(s.site) == origin)

    def change(statement: Statement) -> list[Statement] | None:
        if isinstance(statement, If) and context.origin(statement.site) == origin:
            rest = [s for arm in bodies(statement) for s in arm if not isinstance(s, Break)]
            return [loop, *rest] if statement is start else [*rest]
        if isinstance(statement, Store) and only_sums:
            return None  # that of its sum may have the line of its body
        is_work = isinstance(statement, Store | Read | Call)
        return [] if is_work and context.origin(statement.site) in copied else None

    replace(level, change, into_loops=False)
    return True


def restore_calls(body: list[Statement], known: Collection[Node], context: Context) -> bool:
    """For the loops that were rolled up, whose indices are not `known`. Returns if any were."""
    new = [loop for loop in loops_in(body) if loop.index not in known]
    calls = {loop: call for loop in new if (call := _call_for(loop.site, context))}
    if calls:
        replace(body, lambda s: [calls[s]] if isinstance(s, Loop) and s in calls else None)
    return bool(calls)


def _call_for(site: Site, context: Context) -> Call | None:
    """A callee with a loop of its own stays a call."""
    kernels = (x for x in context.function.all_inlines() if not is_plain(x.qualified_name))
    inline = next((x for x in kernels if x.covers(site.address)), None)
    is_callee = inline and inline.name != "operator()" and not context.function.is_copied_as(inline)
    if inline:
        return Call(site, inline.symbol or inline.name, None, []) if is_callee else None
    # It was spliced as a helper, since no loop is left in its machine code.
    if site.anchor is None or context.lines.at(site.address) == context.position(site):
        return None
    owners = (x for x in context.values.image.functions if 0 <= site.address - x.address < x.size)
    return next(
        (Call(site, x.name, None, []) for x in owners if not is_standard_library(x.name)), None
    )


def _addresses(
    events: list[Store | Read], level: list[Statement], index: Node, context: Context
) -> dict[Node, Node]:
    """Each of an iteration's addresses, in terms of the index."""
    values, own = context.values, {event.address for event in events}
    others = [s for s in each(level, into_loops=False) if isinstance(s, Store | Read)]
    order = {statement: number for number, statement in enumerate(others)}
    places = {s.address for s in others} - own
    table: dict[Node, Node] = {}
    chosen: dict[Terms, Node] = {}
    for event in events:
        origin, base = context.origin(event.site), context.base(event.address)
        steps = [
            values.scale(step, 1 if order[twin] > order.get(event, -1) else -1)
            for twin in others
            if type(twin) is type(event) and twin.address not in own
            if context.origin(twin.site) == origin and context.base(twin.address) == base
            if (step := values.subtract(twin.address, event.address)) is not values.zero
            # A subscript that is read or computed anew in each iteration has no step.
            if not step.terms[1:] or {*step.args} <= {*event.address.args} & {*twin.address.args}
        ]
        fields = [e.address for e in events if e.address.terms == event.address.terms]
        if any(is_by_length(step, event.size) for step in steps):
            plain = [step for step in steps if not is_by_length(step, event.size)]
            steps = plain or [values.integer(event.size)]
        whole = [
            step
            for step in steps
            if any({values.add(f, step, sign) for f in fields} <= places for sign in (1, -1))
        ]
        span = max(x.constant for x in fields) - min(x.constant for x in fields)
        whole = whole or [step for step in steps if abs(step.constant) > span]
        if steps:
            step = min(steps, key=lambda s: (len(s.terms), s not in whole, abs(s.constant)))
            step = chosen.setdefault(event.address.terms, step)
            table[event.address] = values.add(event.address, values.multiply(step, index))
    return table


def is_by_length(step: Node, size: int) -> bool:
    """Whether it is the gap between `a[n]` and a copy on a path where the optimiser knew `n`."""
    factors = [factor for _, factor in step.terms]
    return step.constant != 0 and factors == [size if step.constant < 0 else -size]


def _chooses(node: Node) -> bool:
    return node.op in ("select", "join")


def _up_to(body: list[Statement], end: If, context: Context) -> list[Statement]:
    """The statements before `end`. A test around it leaves the loop, unless both sides go on."""
    kept: list[Statement] = []
    for statement in body:
        if statement is end:
            break
        if isinstance(statement, If) and (arm := _arm_with(statement, end)):
            other = statement.otherwise if arm is statement.then else statement.then
            if twin := _copy_of(end, other, context):
                sides = _up_to(arm, end, context), _up_to(other, twin, context)
                then, otherwise = sides if arm is statement.then else sides[::-1]
                return [*kept, If(statement.site, statement.condition, then, otherwise)]
            leaves: list[Statement] = [Break(statement.site)]
            arms = ([], leaves) if arm is statement.then else (leaves, [])
            return [
                *kept,
                If(statement.site, statement.condition, *arms),
                *_up_to(arm, end, context),
            ]
        kept += [] if isinstance(statement, Assign) else [statement]
    return kept


def _copy_of(test: If, body: list[Statement], context: Context) -> If | None:
    tests = (s for s in each(body, into_loops=False) if isinstance(s, If))
    alike = (s for s in tests if s.condition.args == test.condition.args)
    return next((s for s in alike if context.origin(s.site) == context.origin(test.site)), None)
