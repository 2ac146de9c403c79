"""Rolls up a loop that the optimiser peeled completely, because it knew a bound on its length.

What is left of one is a chain of tests from one place in the source, each inside the one before.
It may start with some vector iterations, so the last link of the chain is taken for the body.
"""

from collections.abc import Collection, Hashable, Iterator
from itertools import pairwise

from lsp_server.binary.names import is_standard_library
from lsp_server.normalize.flow.algebra import widened
from lsp_server.normalize.flow.trips import MAX_TRIPS
from lsp_server.normalize.flow.values import Node, Terms, by_age, walk
from lsp_server.normalize.library import is_plain
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.extents import lines_of
from lsp_server.normalize.loopnest.merges import choices
from lsp_server.normalize.loopnest.reductions import family
from lsp_server.normalize.loopnest.statements import (
    Assign,
    Break,
    Call,
    Carried,
    If,
    Loop,
    Read,
    Site,
    Statement,
    Store,
    assignments,
    bodies,
    duplicate,
    each,
    loops_in,
    operands,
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
    taken = lines_around(loops_in(level, into_loops=False), context)
    return not (at := context.position(chain[0].site)) or at.line in taken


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
    return sorted(links, key=lambda link: (-links[link], _works(link[0], link[1], context)))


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
    carried = carried_by(level, around, events, table, index, context)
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
    origin = context.origin(first.site)
    start = next(s for s in each(level) if isinstance(s, If) and context.origin(s.site) == origin)

    def change(statement: Statement) -> list[Statement] | None:
        if isinstance(statement, If) and context.origin(statement.site) == origin:
            rest = [s for arm in bodies(statement) for s in arm if not isinstance(s, Break)]
            return [loop, *rest] if statement is start else [*rest]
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


def carried_by(
    level: list[Statement],
    around: Loop | None,
    events: list[Store | Read],
    table: dict[Node, Node],
    index: Node,
    context: Context,
) -> list[Carried]:
    """The variables of a loop that is made from one iteration. `table` has its addresses."""
    values, carried = context.values, []
    roots = [value for statement in each(level) for value in operands(statement)]
    roots += [c.next for c in around.carried] if around else []
    loads = [values.load(s.address, s.size) for s in events if s.address in table]
    stored = set(walk(s.value for s in events if isinstance(s, Store) and s.address in table))
    stored.update(s.address for s in each(level) if isinstance(s, Store | Read))
    for before, after in _sums(level, roots, loads, context):
        if after not in stored:
            variable = values.node("phi", (), (index, after), index.loops | after.loops)
            step = values.subtract(after, before)
            added = values.add(variable, step) if after.op == "sum" else after
            if factor := _factor_of(after, loads, context):
                added = values.multiply(variable, factor)
            following = values.substitute(added, table | {before: variable})
            carried.append(Carried(variable, values.zero, following))
    if carried or any(isinstance(event, Store) for event in events):
        return carried
    return _notes(roots, loads, table, index, context)


def _notes(
    roots: list[Node], loads: list[Node], table: dict[Node, Node], index: Node, context: Context
) -> list[Carried]:
    """A search that stores nothing only notes where a test of an element held."""
    values = context.values
    for node in walk(roots):
        if node.op == "select" and not {*node.args[0].args}.isdisjoint(loads):
            variable = values.node("phi", (), (index, node), index.loops | node.loops)
            test = values.substitute(node.args[0], dict(table))
            return [Carried(variable, values.zero, values.select(test, index, variable))]
    return []


def _sums(
    level: list[Statement], roots: list[Node], loads: list[Node], context: Context
) -> list[tuple[Node, Node]]:
    """Each reduction's value before the iteration that reads `loads`, and after it."""
    merges = assignments(level)
    found: dict[Node, Node] = {}
    counts: dict[Node, Node] = {}
    for node in by_age(walk(roots)):
        if family(node) and node.op != "sum" and len(node.args) == 2:
            for before, term in (node.args, node.args[::-1]):
                if _reads(term, loads) and _is_repeated(node, before, term, merges, context):
                    links = _chain([before], node, loads)
                    found |= {link: node for link in links if not _reads(link, loads)}
        elif _factor_of(node, loads, context):
            counts[context.values.one] = node
        elif node.op in ("sum", "select") and (start := _counted_from(node, loads, context)):
            counts[start] = node
    totals = [x for x in counts.items() if not found or _adds_element(*x, loads)]
    return [*found.items(), *sorted(totals, key=lambda pair: pair[1].id)[:1]]


def _is_repeated(
    update: Node, before: Node, term: Node, merges: dict[Node, list[Node]], context: Context
) -> bool:
    """Whether an earlier iteration made it too. Each may add several terms, on several lines."""
    if family(term) == family(update) == family(before):
        return False
    origin = context.origin(Site(update.address))
    earlier = (x for x in _chain(choices(before, merges), update) if family(x) == family(update))
    return any(context.origin(Site(x.address)) == origin for x in earlier)


def _chain(ends: list[Node], like: Node, loads: list[Node] | None = None) -> Iterator[Node]:
    """Their operands by one operator, and with `loads` only as far as those are read."""
    return walk(ends, lambda x: family(x) == family(like) and (not loads or _reads(x, loads)))


def _factor_of(product: Node, loads: list[Node], context: Context) -> Node | None:
    """What these elements multiply those of the earlier iterations by."""
    own = [atom for atom in product.args if atom in loads] if product.op == "sum" else []
    if not own or not any(factors[1:] and own[0].id in factors for factors, _ in product.terms):
        return None
    earlier = context.values.split(product, own[0])[0]
    arrays = {context.base(x.args[0]) for x in earlier.args or (earlier,) if x.op == "load"}
    is_repeated = context.base(own[0].args[0]) in arrays and not {*own} & {*earlier.args}
    return context.values.divide(product, earlier) if is_repeated else None


def _adds_element(before: Node, after: Node, loads: list[Node]) -> bool:
    return after.op == "sum" and any(x in loads and x not in before.args for x in after.args)


def _counted_from(node: Node, loads: list[Node], context: Context) -> Node | None:
    """What an integer sum, or one under a test, was before these elements went into it."""
    values = context.values
    if node.op == "sum":
        own = [atom for atom in node.args if _reads(atom, loads)]
        before = values.substitute(node, dict.fromkeys(own, values.zero)) if own else node
    else:
        test, *arms = node.args
        pairs = (arms, arms[::-1]) if _reads(test, loads) else ()
        adds = [x for x, y in pairs if x in y.args and family(y) and not _reads(x, loads)]
        before = adds[0] if adds else node
    # The earlier iterations have read the same arrays.
    arrays = {context.base(load.args[0]) for load in loads}
    parts = walk([before], lambda x: x.op != "load") if before is not node else ()
    repeats = any(x.op == "load" and context.base(x.args[0]) in arrays for x in parts)
    return before if repeats else None


def _chooses(node: Node) -> bool:
    return node.op in ("select", "join")


def _reads(value: Node, loads: list[Node]) -> bool:
    return any(node in loads for node in walk([value]))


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
