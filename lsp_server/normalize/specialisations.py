"""Puts a function together from the copies that the optimiser specialised for their callers.

Each copy may have lost the loops that its constants rule out.
"""

from collections.abc import Sequence
from dataclasses import replace

from lsp_server.binary.names import chosen_instance
from lsp_server.binary.program import Position
from lsp_server.normalize.facts import Access, Facts, LoopFacts, Normalised, Polynomial

_TOP_LEVEL_LOOPS = ("    for (", "    while (")


def generality(copy: Normalised) -> tuple[int, int, int]:
    """The least specialised copy has the most left."""
    loops = list(copy.facts.all_loops())
    accesses = [access for loop in loops for access in loop.accesses if access.moves_data]
    return (
        len({loop.position.line if loop.position else loop.id for loop in loops}),
        -len(loops),
        len({access.position for access in accesses if access.stride == "strided"}),
    )


def combine(copies: Sequence[Normalised]) -> Normalised:
    """The least specialised one, with the nests that only others have."""
    if all(copy.function.instance for copy in copies):
        instance = chosen_instance(copy.function.instance for copy in copies)
        copies = [copy for copy in copies if copy.function.instance == instance]
    best, *others = sorted(
        copies, key=lambda copy: (generality(copy), not copy.function.inlined_into), reverse=True
    )
    if symbols := max(copy.function.symbols for copy in copies):
        best = replace(best, function=replace(best.function, symbols=symbols, inlined_into=None))
    for other in others:
        known = _lines([*best.facts.loops, *best.compiled.loops])
        shown, compiled = (
            [loop for loop in facts.loops if loop.position and known.isdisjoint(_lines([loop]))]
            for facts in (other.facts, other.compiled)
        )
        if shown or compiled:
            best = replace(
                _with_code(best, other, {loop.position for loop in shown}),
                facts=_with_loops(best.facts, other.facts, shown),
                compiled=_with_loops(best.compiled, other.compiled, compiled),
            )
    return best


def _lines(nests: list[LoopFacts]) -> set[int]:
    """A vector loop, or a call to memset, has the line of a statement in place of its head's."""
    loops = [loop for nest in nests for loop in nest.nest()]
    places = [x.position for loop in loops for x in loop.accesses if x.stride != "invariant"]
    return {place.line for place in (*places, *(loop.position for loop in loops)) if place}


def _with_code(best: Normalised, other: Normalised, heads: set[Position | None]) -> Normalised:
    *rows, closing = zip(best.code.splitlines(), best.addresses, best.positions, strict=True)
    is_inside = False
    for row in zip(other.code.splitlines(), other.addresses, other.positions, strict=True):
        text, _, position = row
        is_inside |= text.startswith(_TOP_LEVEL_LOOPS) and position in heads
        rows += [row] if is_inside else []
        is_inside &= text != "    }"
    lines, addresses, positions = zip(*rows, closing, strict=True)
    code = "".join(f"{line}\n" for line in lines)
    return replace(best, code=code, addresses=addresses, positions=positions)


def _with_loops(facts: Facts, other: Facts, loops: list[LoopFacts]) -> Facts:
    """Each copy numbers its symbols and its arrays from the start, so the other's are moved up."""
    arrays = [access.array.id[0] for loop in facts.all_loops() for access in loop.accesses]
    by = max([0, *facts.symbols, *arrays]) + 1
    symbols = {
        number + by: replace(symbol, varies=frozenset(n + by for n in symbol.varies))
        for number, symbol in other.symbols.items()
    }
    return replace(
        facts,
        loops=(*facts.loops, *(_moved_loop(loop, by) for loop in loops)),
        symbols={**facts.symbols, **symbols},
        not_understood=tuple(dict.fromkeys(facts.not_understood + other.not_understood)),
    )


def _moved_loop(loop: LoopFacts, by: int) -> LoopFacts:
    return replace(
        loop,
        id=loop.id + by,
        trips=loop.trips and _moved(loop.trips, by),
        accesses=tuple(_moved_access(access, by) for access in loop.accesses),
        scalars=tuple(
            x if x.symbol is None else replace(x, symbol=x.symbol + by) for x in loop.scalars
        ),
        children=tuple(_moved_loop(child, by) for child in loop.children),
    )


def _moved_access(access: Access, by: int) -> Access:
    (root, start), varies = access.array.id, access.array.varies
    array = replace(access.array, id=(root + by, start), varies=frozenset(n + by for n in varies))
    offsets = tuple(_moved(x, by) for x in access.offsets)
    once = frozenset((loop + by, index) for loop, index in access.once)
    return replace(access, array=array, offsets=offsets, once=once)


def _moved(polynomial: Polynomial, by: int) -> Polynomial:
    return tuple((tuple(n + by for n in factors), times) for factors, times in polynomial)
