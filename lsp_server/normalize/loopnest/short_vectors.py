"""Rolls up a loop that is so short that one vector of each width, and a scalar tail, replaced it.

The tail's subscripts start where the vectors ended, so that value stands for the loop's index.
Only the C and the model's facts rest on this. Verdicts and costs do not.
"""

from collections import Counter
from functools import partial

from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS
from lsp_server.normalize.flow.values import Node, atoms, by_age, walk, without_constant
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.merges import choices
from lsp_server.normalize.loopnest.peeled import lines_around
from lsp_server.normalize.loopnest.prune import remove_unused
from lsp_server.normalize.loopnest.reductions import family
from lsp_server.normalize.loopnest.rescaling import combine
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
    operands,
    replace,
    rewrite,
)

_WHOLE_VECTORS = (-2, -4, -8, -16, -32)


def roll_short_vectors(body: list[Statement], context: Context) -> bool:
    """Returns whether it found any."""
    found = False
    for around in (None, *loops_in(body)):
        level = around.body if around else body
        # The loop around them may itself be an epilogue.
        outer = set(walk([around.trips] if around and around.trips else []))
        is_rolled = around and around.merged and isinstance(around.index.data, int)
        if is_rolled and (not outer or any(map(ends_vectors, outer))):
            continue  # from such a tail
        reads = [s for s in each(level, into_loops=False) if isinstance(s, Read)]
        reads = [s for s in reads if any(_is_own_end(x, outer) for x in atoms(s.address))]
        rolled: dict[Node, Loop] = {}
        for end, tail in _tails(level, context).items():
            if _is_own_end(end, outer) and (loop := _roll(level, end, tail, context)):
                rolled[end] = loop
        if reads:
            _roll_sums(around, outer, reads, rolled, body, context)
        found |= bool(rolled)
    if found:
        remove_unused(body, context)
    return found


def _tails(level: list[Statement], context: Context) -> dict[Node, list[Store]]:
    """The scalar stores of lines that have vector stores and no loop, by where they start."""
    stores = [s for s in each(level, into_loops=False) if isinstance(s, Store)]
    lanes = Counter(store.site for store in stores)
    packed = {context.origin(site) for site, count in lanes.items() if count > 1} - {None}
    # A vector of 8 bytes is not taken apart.
    sizes = {(context.origin(store.site), store.size) for store in stores}
    packed |= {origin for origin, size in sizes if origin and size == 4 and (origin, 8) in sizes}
    loops = loops_in(level, into_loops=False) if packed else []
    taken = lines_around(loops, context)
    # A vector loop's own tail may have a line that the loop has lost.
    looped = [s for x in loops if x.factor > 1 or x.merged for s in each(x.body)]
    arrays = {context.base(s.address) for s in looped if isinstance(s, Store)}
    tails: dict[Node, list[Store]] = {}
    for store in stores:
        if lanes[store.site] == 1 and context.origin(store.site) in packed:
            here = context.position(store.site)
            ends = [atom for atom in atoms(store.address) if ends_vectors(atom)]
            is_tail = not here or here.line in taken or context.base(store.address) in arrays
            if not is_tail and len(ends) == 1:
                tails.setdefault(ends[0], []).append(store)
    return tails


def ends_vectors(atom: Node) -> bool:
    if atom.op not in ("select", "and"):
        return False
    parts = walk([atom], lambda node: node.op in ("select", "sum"))
    masks = [(x.op, x.args[1].constant) for x in parts if x.op in ("and", "or")]
    # Fortran counts from 1, so after one pair it goes on at `n | 1`.
    return ("or", 1) in masks or any(op == "and" and n in _WHOLE_VECTORS for op, n in masks)


def _is_own_end(atom: Node, outer: set[Node]) -> bool:
    """`outer` has the parts of the length of the loop around it."""
    if not ends_vectors(atom):
        return False
    parts = walk([atom], lambda node: node.op in ("select", "sum"))
    return not any(ends_vectors(x) for x in parts if x in outer)


def _roll(level: list[Statement], end: Node, tail: list[Store], context: Context) -> Loop | None:
    present = set(each(level, into_loops=False))
    firsts = {context.origin(store.site): store for store in reversed(tail) if store in present}
    if not firsts:
        return None
    index = context.new_index()
    iteration: list[Statement] = [
        Store(s.site, s.address, s.value, s.size) for s in tail if s in firsts.values()
    ]
    rewrite(iteration, partial(context.values.substitute, table={end: index}))
    loop = Loop(tail[0].site, index, iteration, counted=True, merged=True)
    arrays = {context.base(store.address) for store in tail}

    def change(statement: Statement) -> list[Statement] | None:
        # The store of a total, moved past the loop, may have the line of any statement in it.
        if isinstance(statement, Store) and context.base(statement.address) not in arrays:
            return None
        if not (isinstance(statement, Store | Read) and context.origin(statement.site) in firsts):
            return None
        return [loop] if statement is next(iter(firsts.values())) else []

    replace(level, change, into_loops=False)
    return loop


def _in_tail(chain: list[Node], tails: set[Node]) -> tuple[Node, list[Node], list[Node]]:
    """The last update that adds an element of the tail, with its terms and their loads."""
    links = set(chain)
    for update in reversed(chain):
        terms = [x for x in update.args if links.isdisjoint(choices(x, {}))]
        if loads := [x for x in walk(terms) if x.op == "load" and x.args[0] in tails]:
            return update, terms, loads
    return chain[-1], [], []


def _roll_sums(
    around: Loop | None,
    outer: set[Node],
    reads: list[Read],
    rolled: dict[Node, Loop],
    body: list[Statement],
    context: Context,
) -> None:
    """Adds each sum to the loop in `rolled` that shares its end or its reads, or to a new one."""
    level = around.body if around else body
    own = each(level, into_loops=False)
    values = context.values
    loops = [x for x in loops_in(level, into_loops=False) if x not in rolled.values()]
    taken = lines_around(loops, context)
    sums = [c.next for loop in loops if loop.factor > 1 for c in loop.carried]
    arrays = {context.base(node.args[0]) for node in walk(sums) if node.op == "load"}
    origins = {s: choices(without_constant(s.address), {}) for s in reads}
    reads = [s for s in reads if arrays.isdisjoint(map(context.base, origins[s]))]
    tails = {s.address for s in reads if (at := context.line(s.site)) and at[1] not in taken}
    users = [*own, *each(list(rolled.values()))]
    roots = [value for statement in users for value in operands(statement)]
    roots += [carried.next for carried in around.carried] if around else []
    updates: dict[object, list[Node]] = {}
    for node in by_age(walk(roots, lambda x: x.op != "after")):
        if family(node) in ("+", "max", "min") and node.op in FLOAT_OPERATIONS:
            updates.setdefault((context.line(Site(node.address)), family(node)), []).append(node)
    finals: dict[Node, Node] = {}
    lines = set()
    stores = (s for s in own if isinstance(s, Store))
    stored = (s.value for s in stores if any(map(ends_vectors, {*atoms(s.address)} - outer)))
    elements = set(walk(stored, lambda node: node.op != "after"))
    for chain in updates.values():
        last, terms, loads = _in_tail(chain, tails)
        line = context.line(Site(last.address))
        if not line or line[1] in taken or last in elements:
            continue
        if len(terms) != 1 or not loads or last.loops & ~(around.mask if around else 0):
            continue
        ends = [atom for load in loads for atom in atoms(load.args[0]) if ends_vectors(atom)]
        sources = [s for load in loads for s in reads if s.address is load.args[0]]
        read_on = {context.line(s.site) for s in sources}
        sharing = (x for x in rolled.values() if context.line(x.site) in read_on)
        if not (loop := rolled.get(ends[0]) or next(sharing, None)):
            places = [n for n, s in enumerate(level) if sources[0] in each([s])]
            if not places:
                continue
            loop = Loop(Site(last.address), context.new_index(), [], counted=True, merged=True)
            level.insert(places[0], loop)
            rolled[ends[0]] = loop
        table = dict.fromkeys(ends, values.zero) | {ends[0]: loop.index}
        total = values.node("phi", (), (loop.index, last), loop.bit | last.loops)
        following = combine(last, total, values.substitute(terms[0], table), values)
        starts = [x for link in chain[:1] for x in link.args if x.op in ("phi", "real")]
        loop.carried.append(Carried(total, starts[0] if starts else values.zero, following))
        finals |= dict.fromkeys(chain, loop.final(total, values))
        lines.add(line)
    if finals:
        drop(level, [s for s in own if isinstance(s, Read) and context.line(s.site) in lines])
        rewrite(body, partial(values.substitute, table=finals))
