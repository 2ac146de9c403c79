"""Makes a loop that does several iterations at once do one: its index, and its reductions."""

from collections.abc import Callable
from dataclasses import dataclass, field

from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS, Algebra
from lsp_server.normalize.flow.values import Node, by_age, walk
from lsp_server.normalize.loopnest.statements import (
    Carried,
    Loop,
    rewrite,
)

_ASSOCIATIVE = ("fadd", "fmul", "fmax", "fmin", "max", "min", "xor", "or", "and")
MAX_FACTOR = 16


def summands(carried: Carried) -> list[Node]:
    """What a reduction adds in one iteration, in order. Empty for anything else."""
    op, node = carried.next.op, carried.next
    terms: list[Node] = []
    if op not in (*_ASSOCIATIVE, "fsub"):
        return []
    pending = [node]
    while pending:
        node = pending.pop()
        if node.op == op and len(terms) + len(pending) < 16 * MAX_FACTOR:
            terms += [node.args[1]] if op == "fsub" else []
            pending += node.args[:1] if op == "fsub" else node.args
        else:
            terms.append(node)
    if terms.count(carried.variable) != 1:
        return []
    return by_age(term for term in terms if term is not carried.variable)


def accumulate(carried: Carried, terms: list[Node], values: Algebra) -> Node:
    total = carried.variable
    for term in terms:
        total = combine(carried.next, total, term, values)
    return total


def combine(like: Node, total: Node, term: Node, values: Algebra) -> Node:
    """Joins a term to a total, by the operation that made `like`."""
    values.address = like.address
    if like.op in FLOAT_OPERATIONS:
        return values.floating(like.op, like.data, total, term)
    return values.binary("add" if like.op == "sum" else like.op, total, term)


def spread_sums(loop: Loop, values: Algebra) -> None:
    """Sums that shuffles made to look the same each take one field, if they fill a record."""
    groups: dict[tuple[Node, ...], list[Carried]] = {}
    for carried in loop.carried:
        groups.setdefault(tuple(summands(carried)), []).append(carried)
    for terms, sums in groups.items():
        if len(sums) == 1:
            continue
        parts = walk(terms, lambda node: node.op != "load")
        loads = [x for x in parts if x.op == "load" and x.loops & loop.bit]
        steps = [(values.split(x.args[0], loop.index)[0], x.data) for x in loads]
        if all(step is values.integer(size * len(sums)) for step, size in steps):
            for number, carried in enumerate(sums):
                places = {x: values.add(x.args[0], values.integer(number * x.data)) for x in loads}
                table = {x: values.load(place, x.data) for x, place in places.items()}
                carried.next = values.substitute(carried.next, table)


@dataclass
class Scaler:
    """Replaces the index by index / factor."""

    loop: Loop
    factor: int
    values: Algebra
    failures: list[Node] = field(default_factory=list)
    """The values in which that does not divide."""
    _memo: dict[Node, Node] = field(default_factory=dict)

    def scale(self, node: Node) -> Node:
        values, index = self.values, self.loop.index
        if not node.loops & index.loops or (not node.args and node is not index):
            return node
        if node not in self._memo:
            result = values.rebuild(
                node, lambda a: a if node.op == "sum" and a is index else self.scale(a)
            )
            if node.op in ("sum", "index"):
                stride, rest = values.split(result, index)
                if smaller := values.divide(stride, values.integer(self.factor)):
                    result = values.add(rest, values.multiply(smaller, index))
                else:
                    self.failures.append(node)
            self._memo[node] = result
        return self._memo[node]


def rescale(loop: Loop, factor: int, scale: Callable[[Node], Node], values: Algebra) -> None:
    rewrite(loop.body, scale)
    for carried in loop.carried:
        carried.next = scale(carried.next)
    skipped = values.integer(int(factor * (1 - loop.last_share)))
    loop.trips = loop.trips and values.subtract(values.scale(loop.trips, factor), skipped)
    loop.factor, loop.last_share = loop.factor * factor, 1
