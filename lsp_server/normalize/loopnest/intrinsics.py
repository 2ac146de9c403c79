"""Gives one form to what gfortran writes as a loop at some levels, and as a call at others.

Only the C and the model's facts rest on this. Verdicts and costs do not.
"""

from collections import Counter

from lsp_server.normalize.flow.values import Node, walk
from lsp_server.normalize.library import LOCATION, known_callee
from lsp_server.normalize.loopnest.context import Base, Context
from lsp_server.normalize.loopnest.guesses import is_first_stride
from lsp_server.normalize.loopnest.merges import choices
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
    drop,
    each,
    exchange,
    loops_in,
    replace,
)

_MATMUL = "_gfortran_matmul_r8"


def fold_intrinsics(body: list[Statement], context: Context) -> bool:
    """Removes the loops that gfortran makes at some levels only. Returns whether it did.

    They are the implied loop of an I/O list, the search for a number that is not NaN with which
    `maxval` and its kin begin, and the copying of an array section for a call.
    """
    loops = loops_in(body)
    reducing = {context.position(x.site) for x in loops if x.carried and not _is_search(x)}
    extremes = {context.position(x.site) for x in loops if _has_extreme(x)}
    calls = {
        _line(s, context)
        for s in (each(body) if loops else ())
        if isinstance(s, Call) and not (s.known and s.known.effect in ("memory", "copy", "math"))
    } - {None}
    calls |= {inline.called.line for inline in context.function.inlines if inline.called}
    spliced = [Site(b.code[-1][0], b.anchor) for b in context.blocks if b.enters and loops]
    calls |= {found[1] for site in spliced if (found := context.line(site))}
    calls |= _packing_lines(body, loops, context)

    def change(loop: Statement) -> list[Statement] | None:
        if not isinstance(loop, Loop):
            return None
        own = [s for s in each(loop.body) if not isinstance(s, Read | If | Assign | Break)]
        # A saved counter is stored too.
        work = [s for s in own if not isinstance(s, Store) or s.address.loops]
        if work and all(isinstance(s, Call) and "_transfer_" in (s.symbol or "") for s in work):
            return [work[0]]
        copies = all(isinstance(s, Store) and _packs(s, context) for s in own)
        places = {_line(s, context) for s in (loop, *own)}
        if (
            copies
            and not (loop.carried or loop.early_exit)
            and len(places) == 1
            and places <= calls
        ):
            return []
        position = context.position(loop.site)
        is_first = (_is_search(loop) or not loop.carried) and position in reducing
        is_first |= position in extremes and not (loop.accumulates or _has_extreme(loop))
        return [] if position and is_first and not own else None

    if loops:
        replace(body, change)
    return bool(loops) and len(loops_in(body)) < len(loops)


def _packs(store: Store, context: Context) -> bool:
    """Whether it may copy to or from a temporary, which the source does not name."""
    if store.value.op != "load":
        return False
    bases = map(context.base, (store.address, *store.value.args))
    return not all(_is_named(base, context) for base in bases)


def _is_named(base: Base, context: Context) -> bool:
    if base.root is context.values.stack:
        variable = context.variable_at(*base)
        return variable is not None and bool(variable.name) and not context.optimised
    return base.root.op in ("argument", "load", "origin")


def _is_search(loop: Loop) -> bool:
    return bool(loop.early_exit) or not loop.counted


def _has_extreme(loop: Loop) -> bool:
    return any(x.op in ("fmin", "fmax") for c in loop.carried for x in choices(c.next, {}))


def _packing_lines(body: list[Statement], loops: list[Loop], context: Context) -> set[int | None]:
    """Those whose loops only fill what they allocate and free, for a callee that was inlined."""
    calls = [s for s in (each(body) if loops else ()) if isinstance(s, Call)]
    freed = {_line(call, context) for call in calls if call.symbol == "free"}
    made = {
        r: _line(call, context) for call in calls if call.symbol == "malloc" for r in call.results
    }
    if freed.isdisjoint(made.values()):
        return set()
    others = {_line(loop, context) for loop in loops if loop.carried}
    # An array that is assigned to is allocated there too, and not freed.
    spare = Counter(_line(call, context) for call in calls if call.symbol in ("malloc", "realloc"))
    others |= {*(spare - Counter(_line(c, context) for c in calls if c.symbol == "free"))}
    for store in (s for s in each(list(loops)) if isinstance(s, Store)):
        if made.get(context.base(store.address).root) != _line(store, context):
            others.add(_line(store, context))
    return freed.intersection(made.values()) - others - {None}


def _line(statement: Statement, context: Context) -> int | None:
    position = context.position(statement.site)
    return position.line if position else None


def fold_products(body: list[Statement], context: Context) -> bool:
    """With optimisation, `matmul` is a nest, and a call only for large matrices."""
    found = False
    for level in [body, *(loop.body for loop in loops_in(body))]:
        for nest in [x for x in loops_in(level, into_loops=False) if _is_product(x, context)]:
            line = _line(nest, context)
            own = [s for s in each(level, into_loops=False) if _line(s, context) == line]
            drop(level, [s for s in own if s is not nest and _serves_product(s)])
            exchange(level, nest, [Call(nest.site, _MATMUL, known_callee(_MATMUL), [])])
            found = True
    return found


def _is_product(nest: Loop, context: Context) -> bool:
    """Whether it is all one statement, which adds products to the elements of an array."""
    loops, own = loops_in([nest]), each(nest.body)
    if not loops[1:] or any(isinstance(s, Call) for s in own):
        return False
    stores = [s for s in own if isinstance(s, Store)]
    origins = {context.origin(x.site) for x in loops} | {context.origin(s.site) for s in stores}
    if len(origins) != 1 or None in origins or not stores:
        return False
    sums = [c.next for loop in loops[1:] for c in loop.carried]
    sums += [s.value for s in stores if any(not s.address.loops & x.bit for x in loops)]
    return any(_adds_product(value) for value in sums)


def _adds_product(value: Node) -> bool:
    terms = walk([value], lambda node: node.op in ("fadd", "fsub"))
    products = [x for x in terms if x.op == "fmul" and x is not value]
    return any(x.args[0] is not x.args[1] and {y.op for y in x.args} == {"load"} for x in products)


def _serves_product(statement: Statement) -> bool:
    if isinstance(statement, Call):
        return "_matmul_" in (statement.symbol or "")
    stores = [s for s in each([statement]) if isinstance(s, Store)]
    return isinstance(statement, Loop) and bool(stores) and not any(s.value.terms for s in stores)


def expand_locations(body: list[Statement], context: Context) -> bool:
    """Without optimisation, `maxloc` is a call unless it is given a `dim`."""
    values, found = context.values, False
    for level in [body, *(loop.body for loop in loops_in(body))]:
        for call in [s for s in each(level, into_loops=False) if isinstance(s, Call)]:
            if not (name := LOCATION.fullmatch(call.symbol or "")):
                continue
            line = _line(call, context)
            # An expression has been worked out into a temporary.
            loops = [x for x in loops_in(level, into_loops=False) if _line(x, context) == line]
            fills = [(x, s) for x in loops[-1:] for s in x.body if isinstance(s, Store)]
            if fills:
                loop, store = fills[0]
                loop.body.remove(store)
                element = store.value
            else:
                loop = Loop(call.site, context.new_index(), [], counted=True)
                array = values.node("result", (), (loop.index, "array"))
                subscript = values.multiply(_step(call, context), loop.index)
                element = values.load(values.add(array, subscript, 8), 8)
            best = values.node("phi", (), (loop.index, name[1]), loop.mask)
            following = values.floating(f"f{name[1]}", 8, best, element)
            loop.carried.append(Carried(best, values.zero, following))
            exchange(level, call, [] if fills else [loop])
            found = True
    return found


def _step(search: Call, context: Context) -> Node:
    """In elements. The first stride of an assumed-shape array is taken for 1."""
    ways = [way for stride in search.unshown for way in choices(stride, {})]
    steps = (way for way in ways if way.terms or way.constant > 1)
    return next((x for x in steps if not is_first_stride(x, context)), context.values.one)
