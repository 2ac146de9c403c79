"""Gives a loop of fixed length the iterations that its dropped copies did.

The optimiser makes 101 iterations a vector loop of 100 and a single one. A dependence may lie
between the first and that last one, so the verdict needs the whole length.
"""

from lsp_server.normalize.flow.algebra import Algebra
from lsp_server.normalize.flow.values import Terms, atoms
from lsp_server.normalize.loopnest.statements import Loop, Statement, Store, each, loops_in, rewrite

Span = tuple[int, int]
"""The offsets of the lowest and of the highest element."""
Reach = tuple[Store, int, int]
"""A store, with its lowest and its highest offset."""


def restore_length(loop: Loop, copies: list[Statement], values: Algebra) -> None:
    if loop.trips is None or loop.trips.terms:
        return
    # A copy of the same length is another version, or belongs to a peeled loop around this one.
    copies = [s for s in copies if not isinstance(s, Loop) or s.trips is not loop.trips]
    if not copies:
        return
    own, others = _stores([loop], values), _stores(copies, values)
    flat = not loops_in(loop.body)
    firsts = {store: array for array, group in own.items() for store, _, _ in group}
    tried = set()
    for store in (s for s in each(loop.body) if isinstance(s, Store)):
        step, array = values.split(store.address, loop.index)[0], firsts[store]
        element = store.size if flat else None
        if step.terms or not step.constant or (array, element, step) in tried:
            continue
        tried.add((array, element, step))
        spans = _spans(own[array], element)
        low, high = min(x for x, _ in spans), max(x for _, x in spans)
        stride = abs(step.constant)
        start, end = _joined((low, high), _spans(others.get(array, []), element), stride)
        below, above = -((start - low) // stride), -((high - end) // stride)
        if below or above:
            loop.trips = values.add(loop.trips, values.integer(below + above))
            start_earlier(loop, below if step.constant > 0 else above, values)
            return


def _stores(statements: list[Statement], values: Algebra) -> dict[Terms, list[Reach]]:
    """By array. A loop whose length or step is not fixed adds nothing to a store's reach."""
    found: dict[Terms, list[Reach]] = {}
    for statement in statements:
        loops = loops_in([statement])
        starts = {x.index: values.zero for x in loops}
        lengths = {x.index: x.trips.constant for x in loops if x.trips and not x.trips.terms}
        for store in (s for s in each([statement]) if isinstance(s, Store)):
            first = values.substitute(store.address, starts)
            indices = [atom for atom in atoms(store.address) if atom in lengths]
            steps = [(values.split(store.address, x)[0], lengths[x]) for x in indices]
            moves = [step.constant * (length - 1) for step, length in steps if not step.terms]
            low = first.constant + sum(min(move, 0) for move in moves)
            found.setdefault(first.terms, []).append((store, low, low + sum(map(abs, moves))))
    return found


def _spans(stores: list[Reach], element: int | None) -> list[Span]:
    """A vector store reaches as far as its last lane."""
    return [(low, high + max(s.size - (element or s.size), 0)) for s, low, high in stores]


def _joined(span: Span, others: list[Span], stride: int) -> Span:
    """With those of the others that leave no iteration out."""
    low, high = span
    for start, end in sorted(others):
        high = max(high, end) if start <= high + stride else high
    for start, end in sorted(others, key=lambda other: -other[1]):
        low = min(low, start) if end >= low - stride else low
    return low, high


def start_earlier(loop: Loop, iterations: int, values: Algebra) -> None:
    if iterations > 0:
        table = {loop.index: values.subtract(loop.index, values.integer(iterations))}
        rewrite([loop], lambda value: values.substitute(value, table))
