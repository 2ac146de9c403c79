"""Removes what the compiler's runtime adds, and restores loops that became library calls."""

from functools import partial
from math import gcd

from lsp_server.binary.names import is_outlined
from lsp_server.normalize.flow.values import Node, atoms, walk
from lsp_server.normalize.library import MAX_INLINE_BYTES, known_callee
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.statements import (
    Break,
    Call,
    Loop,
    Read,
    Statement,
    Store,
    assignments,
    each,
    loops_in,
    replace,
    rewrite,
)
from lsp_server.normalize.loopnest.text import BLANK, text_lengths

_CHOICES = ("select", "max", "min", "join", "and")
_NEXT_CHUNK = ("GOMP_loop_", "GOMP_sections_next", "__kmpc_dispatch_next")


def remove_runtime(body: list[Statement], context: Context) -> None:
    def change(statement: Statement) -> list[Statement] | None:
        if isinstance(statement, Loop) and _hands_out_chunks(statement):
            replace(
                statement.body, lambda s: [] if isinstance(s, Break) else None, into_loops=False
            )
            return statement.body
        return None

    replace(body, change)
    regions = [s for s in context.values.image.functions if is_outlined(s.name)]
    pending = loops_in(body, into_loops=False) if regions else []
    for loop in pending:
        loop.threaded = any(0 <= loop.site.address - s.address < s.size for s in regions)
        pending += [] if loop.threaded else loops_in(loop.body, into_loops=False)
    replace(body, lambda s: [] if isinstance(s, Call) and s.known and not s.known.token else None)


def _hands_out_chunks(loop: Loop) -> bool:
    calls = [s for s in each(loop.body, into_loops=False) if isinstance(s, Call)]
    return not loop.counted and any((call.symbol or "").startswith(_NEXT_CHUNK) for call in calls)


def remove_temporaries(body: list[Statement], context: Context, spared: set[Statement]) -> None:
    """Drops accesses to local structures, and to local arrays that only constants index."""
    stack = context.values.stack
    addresses = [s.address for s in each(body) if isinstance(s, Store | Read)]
    indexed = {context.base(a) for a in addresses if a.terms != stack.terms}
    indexed.update(
        context.base(argument)
        for statement in each(body)
        if isinstance(statement, Call) and statement.known and statement.known.effect == "blas"
        for argument in statement.arguments
    )

    def change(statement: Statement) -> list[Statement] | None:
        if isinstance(statement, Store | Read) and statement.address.terms == stack.terms:
            if statement in spared or (local := context.base(statement.address)) in indexed:
                return None
            if isinstance(statement, Store) and not context.optimised and local not in passed:
                variable = statement.value.op == "load" and context.variable_at(*local)
                is_field = variable and not variable.rank
                context.copied.update(statement.value.args if is_field else ())
            return []
        return None

    passed = {context.base(x) for x in context.values.escaped if x.terms == stack.terms}
    replace(body, change)


def expand_block_moves(body: list[Statement], context: Context) -> None:
    values, merges, lengths = context.values, assignments(body), text_lengths(body)
    ends = {s.results[0] for s in each(body) if isinstance(s, Call) and s.symbol == "stpcpy"}
    texts: set[object] = set()

    def change(call: Statement) -> list[Statement] | None:
        if isinstance(call, Loop) and context.optimised and _is_expanded_move(call):
            call.library = True
            rewrite(call.body, partial(values.substitute, table=_unaligned(call, context)))
        if not (isinstance(call, Call) and call.known and call.known.effect == "copy"):
            return None
        if len(call.arguments) != 3:
            return None
        target, source, count = call.arguments
        if values.fortran and not source.terms and source.constant & 0xFF == BLANK:
            call.arguments[1] = values.integer(BLANK)
            return None  # the padding of a string
        is_inline_text = call.callee is None and lengths and not lengths.isdisjoint(walk([count]))
        is_length = count.terms and lengths.issuperset(atoms(count))
        if is_inline_text or is_length or not ends.isdisjoint(count.args):
            call.symbol, call.known = "strcpy", known_callee("strcpy")
            texts.update([context.origin(call.site)] if call.callee is None else [])
            return None  # the optimiser makes this of that, once it knows the text's length
        if call.callee is None and count.op == "sum" and count.args[0].op == "shr":
            count = _with_rest(count, context)
            if target.op == "and" and target.args[1] is values.integer(-8):
                # It starts at the next aligned word, after a plain store of the first.
                start = {target: values.add(target.args[0], values.integer(-8))}
                target, source, count = (
                    values.substitute(x, start) for x in (target, source, count)
                )
        size = _element_size(count, merges, context)
        if values.fortran and not source.terms and source.constant & 0xFF not in (0, 0xFF):
            size = 1  # no number is made of such bytes
        if size < 4 and _is_standard_copy(call, context):
            size = 8
        records = (
            _is_record(x, count.constant, body, context) for x in (target, source) if x.terms
        )
        small = not count.terms and (count.constant <= MAX_INLINE_BYTES or any(records))
        if size < 4 and not small and values.fortran:
            return None  # text, and not an array of numbers
        index = values.zero if small else context.new_index()
        offset = values.scale(index, size)
        if call.known.token == "memcpy":
            source = values.load(values.add(source, offset), size)
        elif source is values.integer(0xFF):
            source = values.integer(-1)
        store = Store(call.site, values.add(target, offset), source, size)
        if small:
            store.size = max(count.constant, 1)
            copied = source.args if source.op == "load" else ()
            return [*(Read(call.site, address, store.size) for address in copied), store]
        trips = values.binary("div", count, values.integer(size))
        return [Loop(call.site, index, [store], counted=True, trips=trips, library=True)]

    replace(body, change)
    if texts := texts - {None}:  # their last bytes are copied one by one
        accesses = {s for s in each(body) if isinstance(s, Store | Read)}
        pieces = {s for s in accesses if context.origin(s.site) in texts}
        replace(body, lambda statement: [] if statement in pieces else None)


def _is_expanded_move(loop: Loop) -> bool:
    """For a memset or a memcpy of bounded size, gcc writes a loop over the whole words."""
    parts = walk([loop.trips] if loop.trips else [], lambda node: node.op in ("sum", "div"))
    if not any(x.op == "and" and x.args[1].constant in (-8, -32) for x in parts) or loop.carried:
        return False
    stores = [s for s in loop.body if not isinstance(s, Read)]
    return bool(stores) and all(
        isinstance(s, Store) and s.size == 8 and (s.value.op == "load" or not s.value.loops)
        for s in stores
    )


def _unaligned(move: Loop, context: Context) -> dict[Node, Node]:
    """It starts at the next aligned word, after a plain store of the first."""
    parts = (x for s in move.body if isinstance(s, Store) for x in atoms(s.address))
    aligned = [x for x in parts if x.op == "and" and x.args[1].constant == -8]
    return {x: context.values.add(x.args[0], context.values.integer(-8)) for x in aligned}


def _is_record(address: Node, size: int, body: list[Statement], context: Context) -> bool:
    """Whether these bytes are all of one structure. The optimiser sets its fields one by one."""
    root = context.base(address).root
    if address.terms != root.terms:
        return False
    # The variables of several blocks may share a place.
    is_fixed = root in (context.values.stack, context.values.origin)
    at = context.variables_at(root, address.constant) if is_fixed else ()
    found = [*at, context.parameters.get(root)]
    whole = [variable for variable in found if variable and variable.size == size]
    if not whole and root is context.values.stack and not context.values.fortran:
        return not any(x and x.rank for x in found) and not _is_indexed(address, size, body)
    return any(variable.kind == "aggregate" and not variable.rank for variable in whole)


def _is_indexed(start: Node, size: int, body: list[Statement]) -> bool:
    """The locals of a callee that was inlined are not declared."""
    addresses = [s.address for s in each(body) if isinstance(s, Store | Read)]
    offsets = [x.constant for x in addresses if x.terms[1:] and start.terms[0] in x.terms]
    return any(0 <= offset - start.constant < size for offset in offsets)


def _with_rest(count: Node, context: Context) -> Node:
    """`rep movs` does the whole words, of bytes or of smaller elements, and the rest follows."""
    elements, shift = count.args[0].args
    return context.values.scale(elements, max(count.terms[0][1] >> abs(shift.constant), 1))


def _element_size(
    count: Node, merges: dict[Node, list[Node]], context: Context, depth: int = 6
) -> int:
    """The greatest, up to 8, that divides a number of bytes, whichever way that was chosen."""
    if count.op == "and" and not count.args[1].terms:
        return gcd(8, count.args[1].constant)
    if count.op in ("select", "max", "min", "join"):
        arms = merges.get(count) or count.args[count.op == "select" :]
        return gcd(8, *(_element_size(a, merges, context, depth - 1) for a in arms if depth))
    sizes = [8, count.constant]
    for factors, coefficient in count.terms:
        chosen = [x for f in factors if (x := context.values.nodes[f]).op in _CHOICES]
        descends = coefficient % 8 and chosen and chosen[0] is not count
        inner = _element_size(chosen[0], merges, context, depth) if descends else 1
        sizes.append(coefficient * inner)
    return gcd(*sizes)


def _is_standard_copy(call: Call, context: Context) -> bool:
    """The optimiser gives std::copy the distance between two pointers, which hides the size."""
    position = context.lines.at(call.site.address)
    return position is not None and position.file.endswith("/stl_algobase.h")
