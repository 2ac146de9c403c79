"""Gives a loop of fixed length the iterations that its dropped copies did.

The optimiser makes 101 iterations a vector loop of 100 and a single one. A dependence may lie
between the first and that last one, so the verdict needs the whole length.
"""

from lsp_server.normalize.flow.algebra import Algebra
from lsp_server.normalize.flow.values import Node
from lsp_server.normalize.loopnest.statements import Loop, Statement, Store, each, loops_in, rewrite

Span = tuple[int, int]
"""The offsets of the lowest and of the highest element."""


def restore_length(loop: Loop, copies: list[Statement], values: Algebra) -> None:
    if loop.trips is None or loop.trips.terms:
        return
    # A copy of the same length is another version, or belongs to a peeled loop around this one.
    copies = [s for s in copies if not isinstance(s, Loop) or s.trips is not loop.trips]
    for store in (s for s in each(loop.body) if isinstance(s, Store)) if copies else ():
        step = values.split(store.address, loop.index)[0]
        if step.terms or not step.constant:
            continue
        array = _first(store.address, loop, values)
        element = None if loops_in(loop.body) else store.size
        own = _spans(loop, array, element, values)
        low, high = min(x for x, _ in own), max(x for _, x in own)
        others = [span for copy in copies for span in _spans(copy, array, element, values)]
        stride = abs(step.constant)
        start, end = _joined((low, high), others, stride)
        below, above = -((start - low) // stride), -((high - end) // stride)
        if below or above:
            loop.trips = values.add(loop.trips, values.integer(below + above))
            start_earlier(loop, below if step.constant > 0 else above, values)
            return


def _first(address: Node, statement: Statement, values: Algebra) -> Node:
    return values.substitute(address, {x.index: values.zero for x in loops_in([statement])})


def _spans(statement: Statement, array: Node, element: int | None, values: Algebra) -> list[Span]:
    """Of its stores to `array`. A loop whose length or step is not fixed adds nothing to them."""
    spans = []
    lengths = [(x.index, x.trips) for x in loops_in([statement]) if x.trips and not x.trips.terms]
    for store in (s for s in each([statement]) if isinstance(s, Store)):
        first = _first(store.address, statement, values)
        if first.terms == array.terms:
            steps = [(values.split(store.address, index)[0], trips) for index, trips in lengths]
            moves = [
                step.constant * (trips.constant - 1) for step, trips in steps if not step.terms
            ]
            lanes = max(store.size - (element or store.size), 0)
            low = first.constant + sum(min(move, 0) for move in moves)
            spans.append((low, low + sum(map(abs, moves)) + lanes))
    return spans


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
