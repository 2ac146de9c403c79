"""Finds the loops whose iterations each work through a stretch of an array, part after part.

That takes one look at each access, where their pairs take one at each pair.
"""

from lsp_server.loops import polynomials as poly
from lsp_server.loops.dependence import Placed, last_index
from lsp_server.loops.polynomials import Poly
from lsp_server.loops.rows import Rows
from lsp_server.normalize.facts import LoopFacts


def is_tiled(group: list[Placed], loop: LoopFacts, rows: Rows) -> bool:
    """Whether each part starts after the one before, and the next iteration's after the last.

    Iterations then touch different bytes, unless the length of a part is negative.
    """
    parts: list[tuple[Poly, Poly]] = []
    for placed in group:
        if (part := _part(placed, loop, rows)) is None:
            return False
        parts += [] if part in parts[-1:] else [part]
    step = poly.split(parts[0][0], loop.id)[0]
    starts = [*(start for start, _ in parts[1:]), poly.add(parts[0][0], step)]
    gaps = (poly.add(start, end, -1) for start, (_, end) in zip(starts, parts, strict=True))
    return all((size := poly.constant(gap)) is not None and size >= 0 for gap in gaps)


def _part(placed: Placed, loop: LoopFacts, rows: Rows) -> tuple[Poly, Poly] | None:
    """Its first byte in an iteration, and the one after its last."""
    if placed.access.offsets[1:]:
        return None
    offset = poly.of(placed.access.offsets[0])
    ranges: list[poly.Range] = [(x.id, {}, last_index(x)) for x in reversed(placed.inner)]
    start, has_start = poly.lowest(offset, ranges)
    negated, has_end = poly.lowest(poly.add({}, offset, -1), ranges)
    end = poly.add(poly.number(placed.access.size), negated, -1)
    step, first = poly.split(start, loop.id)
    fixed = (step, first, poly.add(end, start, -1))
    moves = any(rows.varies(name) for value in fixed for name in poly.symbols_in(value))
    return (start, end) if has_start and has_end and not moves else None
