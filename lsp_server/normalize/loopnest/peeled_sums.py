"""Gives a loop that is made from one peeled iteration its variables."""

from collections.abc import Iterator

from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS
from lsp_server.normalize.flow.values import Node, atoms, by_age, walk
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.merges import choices
from lsp_server.normalize.loopnest.prune import leaves
from lsp_server.normalize.loopnest.reductions import family
from lsp_server.normalize.loopnest.statements import (
    Carried,
    If,
    Loop,
    Read,
    Site,
    Statement,
    Store,
    accumulates,
    assignments,
    each,
    operands,
)

_PRODUCTS = ("sum", "mul")


def elements_in_registers(
    around: Loop | None, events: list[Store | Read], table: dict[Node, Node], context: Context
) -> dict[Node, Node]:
    """The loop around it may keep in registers the elements that an iteration adds to."""
    stores = {s.value: s for s in events if isinstance(s, Store) and s.address in table}
    return {
        carried.variable: context.values.load(table[stores[value].address], stores[value].size)
        for carried in (around.carried if around else ())
        for value in choices(carried.next, {})
        if value in stores and accumulates(carried.variable, value)
    }


def carried_by(
    level: list[Statement],
    around: Loop | None,
    head: If,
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
    origins = {
        context.origin(s.site) for s in events if isinstance(s, Store) and s.address in table
    }
    copies = (s for s in (*events, *each(level)) if isinstance(s, Store))
    stored = set(walk(s.value for s in copies if context.origin(s.site) in origins))
    stored.update(s.address for s in each(level) if isinstance(s, Store | Read))
    nodes = by_age(walk(roots))
    if found := _by_horner([x for x in nodes if x not in stored], loads, context):
        variable = values.node("phi", (), (index, found[0]), index.loops | found[0].loops)
        following = values.add(values.multiply(variable, found[0]), found[1])
        return [Carried(variable, values.zero, values.substitute(following, dict(table)))]
    for before, after in _sums(level, nodes, loads, context):
        if after not in stored and not (origins and _is_a_later_loops(after, head, level, context)):
            variable = values.node("phi", (), (index, after), index.loops | after.loops)
            step = values.subtract(after, before)
            added = values.add(variable, step) if after.op == "sum" else after
            if factor := _factor_of(after, loads, context):
                added = values.multiply(variable, factor)
            following = values.substitute(added, table | {before: variable})
            carried.append(Carried(variable, values.zero, following))
    if carried or any(isinstance(event, Store) for event in events):
        return carried
    recurrence = _recurrence(nodes, loads, table, index, context)
    return recurrence or _notes(roots, loads, table, index, context)


def _recurrence(
    nodes: list[Node], loads: list[Node], table: dict[Node, Node], index: Node, context: Context
) -> list[Carried]:
    """A value that each iteration makes from the last one's, as in `p = p * a[i] / b[i]`."""
    values = context.values
    for node in (x for x in reversed(nodes) if x.op in FLOAT_OPERATIONS):
        origin = context.origin(Site(node.address))
        parts = walk(node.args, lambda x: x.op in FLOAT_OPERATIONS and _reads(x, loads))
        fresh = {x: _reads(x, loads) for x in parts} if origin else {}
        earlier = [x for x, is_fresh in fresh.items() if not is_fresh and x.op == node.op]
        earlier = [x for x in earlier if context.origin(Site(x.address)) == origin]
        if earlier and any(fresh.values()):
            variable = values.node("phi", (), (index, node), index.loops | node.loops)
            following = values.substitute(node, table | {earlier[0]: variable})
            return [Carried(variable, values.zero, following)]
    return []


def _is_a_later_loops(update: Node, head: If, level: list[Statement], context: Context) -> bool:
    """One over the same elements need not read them again. Its head tests the same length."""
    first, last = context.line(head.site), context.line(Site(update.address))
    if not (first and last):
        return False
    tests = (s for s in each(level, into_loops=False) if isinstance(s, If))
    between = (s for s in tests if first < (context.line(s.site) or first) < last)
    return any(leaves([test.condition]) == leaves([head.condition]) for test in between)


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
    level: list[Statement], nodes: list[Node], loads: list[Node], context: Context
) -> list[tuple[Node, Node]]:
    """Each reduction's value before the iteration that reads `loads`, and after it."""
    merges = assignments(level)
    found: dict[Node, Node] = {}
    counts: dict[Node, Node] = {}
    for node in nodes:
        if family(node) and node.op != "sum" and len(node.args) == 2:
            for before, term in (node.args, node.args[::-1]):
                if _reads(term, loads) and _is_repeated(node, before, term, merges, context):
                    links = _chain([before], node, loads)
                    found |= {link: node for link in links if not _reads(link, loads)}
        elif _factor_of(node, loads, context):
            counts[context.values.one] = node
        elif node.op in ("sum", "select") and (start := _counted_from(node, loads, context)):
            counts[start] = node
    # The `w` of `s += w * a[i] * b[i]` is no running product.
    terms = set(walk(x for node in found.values() if family(node) == "+" for x in node.args))
    found = {start: x for start, x in found.items() if family(x) != "*" or x not in terms}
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
    parts = product.args if product.op in _PRODUCTS else ()
    own = [atom for atom in parts if atom.op == "load" and _reads(atom, loads)]
    if own and product.op == "mul":
        return own[0]
    if not own or not any(factors[1:] and own[0].id in factors for factors, _ in product.terms):
        return None
    earlier = context.values.split(product, own[0])[0]
    factors = [x for x in walk([earlier], lambda x: x.op in _PRODUCTS) if x.op == "load"]
    is_repeated = any(_are_copies(own[0], x, context) for x in factors) and not {*own} & {*factors}
    return context.values.divide(product, earlier) if is_repeated else None


def _are_copies(load: Node, other: Node, context: Context) -> bool:
    """Each iteration may reach its element through another pointer."""
    first, second = (context.origin(Site(x.address)) for x in (load, other))
    is_one_array = context.base(load.args[0]) == context.base(other.args[0])
    return is_one_array or (first is not None and first == second)


def _by_horner(nodes: list[Node], loads: list[Node], context: Context) -> tuple[Node, Node] | None:
    """The factor and the term of a step such as `k = k * extent[d] + place[d]`."""
    for node in (x for x in nodes if x.op == "sum" and x.terms[1:]):
        for factor in (atom for atom in node.args if atom in loads):
            earlier, term = context.values.split(node, factor)
            if atoms(term) and {*atoms(term)} <= {*loads} and {*loads}.isdisjoint(atoms(earlier)):
                arrays = {context.base(x.args[0]) for x in atoms(earlier) if x.op == "load"}
                if all(context.base(x.args[0]) in arrays for x in atoms(term)):
                    return factor, term
    return None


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
    gathered = (x for x in node.args if x.op == "load" and _reads(x, loads))
    arrays = {context.base(load.args[0]) for load in (*loads, *gathered)}
    parts = walk([before], lambda x: x.op != "load") if before is not node else ()
    repeats = any(x.op == "load" and context.base(x.args[0]) in arrays for x in parts)
    return before if repeats else None


def _reads(value: Node, loads: list[Node]) -> bool:
    return any(node in loads for node in walk([value]))
