"""Rolls vectorised and unrolled loops back to one element per iteration."""

from collections import Counter
from itertools import pairwise

from lsp_server.normalize.flow.algebra import is_condition
from lsp_server.normalize.flow.values import Node, atoms, by_age, walk
from lsp_server.normalize.loopnest.context import Base, Context
from lsp_server.normalize.loopnest.extents import lines_of, set_same_arrays
from lsp_server.normalize.loopnest.merges import choices
from lsp_server.normalize.loopnest.prune import leaves
from lsp_server.normalize.loopnest.records import split_records
from lsp_server.normalize.loopnest.rescaling import (
    MAX_FACTOR,
    Scaler,
    accumulate,
    rescale,
    summands,
)
from lsp_server.normalize.loopnest.statements import (
    Call,
    Carried,
    If,
    Loop,
    Read,
    Statement,
    Store,
    assignments,
    each,
    loops_in,
    replace,
)
from lsp_server.normalize.loopnest.vectors import devectorise, is_row_loop


def reroll(body: list[Statement], context: Context) -> None:
    loops = [loop for loop in loops_in(body) if loop.factor == 1]
    vectorised = devectorise(loops, body, context) if context.optimised else []
    split_records(body, context)
    for loop in reversed(loops):
        is_rolled = loop in vectorised or (loop.lanes and is_row_loop(loop, context))
        if loop.counted and not is_rolled:
            _roll_copies(loop, context)


def drop_remainders(body: list[Statement], context: Context) -> bool:
    """Drops the clean-up loop beside one that was unrolled by hand. Returns whether it did."""
    values = context.values

    def work(loop: Loop) -> set[object]:
        own = list(each(loop.body))
        addresses = [s.address for s in own if isinstance(s, Store)]
        results = [s.value for s in own if isinstance(s, Store)] + [c.next for c in loop.carried]
        results += [s.condition for s in own if isinstance(s, If)]
        addresses += [node.args[0] for node in walk(results) if node.op == "load"]
        moving = by_age({address for address in addresses if address.loops & loop.bit})
        return {(len(moving), len(results)), *(values.split(a, loop.index)[0] for a in moving)}

    dropped = set()
    for around in [body, *(loop.body for loop in loops_in(body))]:
        loops = loops_in(around, into_loops=False)
        loops.sort(key=lambda loop: (context.position(loop.site) or (0, 0))[1])
        for pair in pairwise(loops):
            for main, loop in (pair, pair[::-1]):
                is_statement = values.fortran and loop.merged and not _was_peeled(loop)
                if main in dropped or (is_statement and not lines_of(loop, context)):
                    continue
                if _is_vector_remainder(loop, main, context):
                    dropped.add(loop)
                is_rest = _is_remainder(loop) or _starts_rounded(loop, main, around, context)
                if not is_rest or _stores(loop) != _stores(main):
                    continue
                is_alike = main.factor > 1 and (_was_peeled(loop) or work(loop) == work(main))
                if (is_alike or _finishes(loop, main, context)) and _shares_length(loop, main):
                    dropped.add(loop)
    replace(body, lambda statement: [] if statement in dropped else None)
    return bool(dropped)


def _stores(loop: Loop) -> bool:
    return any(isinstance(s, Store) and s.address.loops & loop.bit for s in each(loop.body))


def _is_vector_remainder(loop: Loop, main: Loop, context: Context) -> bool:
    """Where the optimiser cannot tell that a clean-up loop is short, it vectorises that too."""
    if loop.factor == 1 or main.factor == 1 or not loop.trips or loops_in([loop, main])[2:]:
        return False
    divided = [x.args[0] for x in atoms(loop.trips) if x.op == "shr" and not loop.trips.terms[1:]]
    count = divided[0] if divided else loop.trips
    parts = [part for x in atoms(count) for part in choices(x, {})] if count.terms[1:] else []
    rounded = [x for part in (count, *parts) for x in atoms(part) if _is_rounded(x, part)]
    steps = [_steps(x, context) for x in (loop, main)]
    return bool(rounded) and steps[0] == steps[1] and _shares_length(loop, main)


def _starts_rounded(loop: Loop, main: Loop, around: list[Statement], context: Context) -> bool:
    """Whether it goes on from where one of several versions of `main` ended its blocks."""
    starts = [x for x in atoms(loop.trips) if x.op == "join"] if loop.trips else []
    if len(starts) != 1 or loop.factor > 1 or loop.library or loops_in(loop.body):
        return False
    ends = choices(starts[0], assignments(around))
    is_end = main.trips in ends and any(_is_rounded(x, end) for end in ends for x in atoms(end))
    return is_end and set_same_arrays(loop, main, context)


def _is_rounded(atom: Node, total: Node) -> bool:
    """Whether a sum has a whole number of blocks of four or more, as in `4 * (n >> 2)`."""
    if atom.op not in ("and", "shr") or atom.args[1].terms:
        return False
    by = atom.args[1].constant
    if atom.op == "and":
        return by % 4 == 0
    return 2 <= by <= 4 and any(f == (atom.id,) and abs(c) == 1 << by for f, c in total.terms)


def _was_peeled(loop: Loop) -> bool:
    return isinstance(loop.index.data, int) and loop.merged


def _shares_length(loop: Loop, main: Loop) -> bool:
    own, other = (
        {leaf for leaf in leaves([x.trips] if x.trips else []) if leaf.op in ("load", "argument")}
        for x in (loop, main)
    )
    return own <= other or not other


def _finishes(loop: Loop, main: Loop, context: Context) -> bool:
    """Whether it takes single steps through the arrays that `main` takes several at once of."""
    if loops_in(main.body) or loop.trips is None or not _is_modulus(loop.trips):
        return False
    short, long = (_steps(x, context) for x in (loop, main))
    ratios = {
        context.values.divide(long[base], step) for base, step in short.items() if base in long
    }
    ratio = ratios.pop() if len(ratios) == 1 and short.keys() == long.keys() else None
    return ratio is not None and not ratio.terms and 1 < ratio.constant * main.factor <= MAX_FACTOR


def _steps(loop: Loop, context: Context) -> dict[Base, Node]:
    addresses = [s.address for s in each(loop.body) if isinstance(s, Store | Read)]
    results = [s.value for s in each(loop.body) if isinstance(s, Store)]
    results += [c.next for c in loop.carried]
    addresses += [x.args[0] for x in walk(results) if x.op == "load"]
    steps = {context.base(a): context.values.split(a, loop.index)[0] for a in addresses}
    return {base: step for base, step in steps.items() if step is not context.values.zero}


def _is_modulus(length: Node) -> bool:
    """Whether it is `n % 4` or `n - 4 * (n / 4)`, as against `n / 4` or `n` itself."""
    parts = list(walk([length], lambda node: node.op in ("sum", "max", "select")))
    masks = [x for x in parts if x.op in ("mod", "and") and not x.args[1].terms]
    quotients = [x for x in parts if x.op in ("shr", "div")]
    return bool(masks) or (bool(quotients) and length.op == "sum" and bool(length.terms[1:]))


def _is_remainder(loop: Loop) -> bool:
    """Whether its length is what a division by a constant leaves."""
    length = loop.trips
    if length is None or loop.factor > 1 or loop.library or loops_in(loop.body):
        return False
    if [x.op for x in atoms(length)] in (["shr"], ["div"]) and not _was_peeled(loop):
        return False
    parts = walk([length], lambda node: node.op != "load" and not is_condition(node))
    return any(x.op in ("mod", "and", "shr", "div") and not is_condition(x) for x in parts)


def _roll_copies(loop: Loop, context: Context) -> None:
    """Undoes unrolling, by the compiler or by hand, where the copies match exactly."""
    own = list(each(loop.body, into_loops=False))
    if any(isinstance(statement, Loop | Call) for statement in own):
        return
    stores = [s for s in own if isinstance(s, Store) and s.address.loops & loop.bit]
    sums = {carried: summands(carried) for carried in loop.carried}
    counts = Counter(context.shape(store.value) for store in stores)
    sizes = [*counts.values(), *map(len, sums.values())]
    for factor in range(min([MAX_FACTOR, *sizes]) if sizes else 0, 1, -1):
        if not any(size % factor for size in sizes) and _try_factor(
            loop, factor, stores, sums, context
        ):
            return


def _try_factor(
    loop: Loop, factor: int, stores: list[Store], sums: dict[Carried, list[Node]], context: Context
) -> bool:
    values = context.values
    scaler = Scaler(loop, factor, values)
    tables = [{loop.index: values.add(loop.index, values.integer(k))} for k in range(1, factor)]

    def firsts(items: list[tuple[Node, ...]]) -> list[bool]:
        """Whether each is followed by all its copies."""
        scaled = [tuple(map(scaler.scale, item)) for item in items]
        copies = {
            item: [tuple(values.substitute(v, table, loop.bit) for v in item) for table in tables]
            for item in scaled
        }
        return [all(copy in copies and copy != item for copy in copies[item]) for item in scaled]

    # The addresses alone are quick to try.
    if (
        sum(firsts([(store.address,) for store in stores])) * factor < len(stores)
        or scaler.failures
    ):
        return False
    leading = firsts([(store.address, store.value) for store in stores])
    kept = {carried: firsts([(term,) for term in terms]) for carried, terms in sums.items()}
    if scaler.failures or any(sum(x) * factor != len(x) for x in (leading, *kept.values())):
        return False
    dropped = {store for store, leads in zip(stores, leading, strict=True) if not leads}

    def change(statement: Statement) -> list[Statement] | None:
        varying = isinstance(statement, Read) and statement.address.loops & loop.bit
        return [] if varying or statement in dropped else None

    replace(loop.body, change)
    if all(store.size <= loop.lane_bytes for store in stores) and stores:
        loop.lanes = loop.lane_bytes = 0  # it only clamps a number in a vector register
    loop.rolled = [store.site for store in stores if store in dropped]
    for carried, terms in sums.items():
        chosen = [term for term, leads in zip(terms, kept[carried], strict=True) if leads]
        carried.next = accumulate(carried, chosen, values)
    rescale(loop, factor, scaler.scale, values)
    return True
