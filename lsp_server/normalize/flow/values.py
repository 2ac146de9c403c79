"""Values, as a graph in which equal expressions are one node.

Integer arithmetic is kept as a polynomial over other nodes. That one form undoes strength
reduction, pointer bumping and every reassociation of an address.
"""

from collections.abc import Callable, Iterable, Iterator
from math import gcd, prod
from operator import attrgetter
from typing import Any

Monomial = tuple[int, ...]
Terms = tuple[tuple[Monomial, int], ...]

_MAX_TERMS = 48
_MAX_DEGREE = 5
_MAX_COEFFICIENT = 1 << 64


class Node:
    """`constant` and `terms` give any node as a polynomial; `loops` has those that it varies in."""

    __slots__ = ("address", "args", "constant", "data", "id", "loops", "op", "terms")

    def __init__(
        self, number: int, op: str, args: tuple["Node", ...], data: Any, loops: int
    ) -> None:
        self.id = number
        self.op = op
        self.args = args
        self.data = data
        self.loops = loops
        self.constant = 0
        self.terms: Terms = (((number,), 1),)
        self.address = 0
        """Of the instruction that first computed it."""


class Values:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.address = 0
        self._known: dict[Any, Node] = {}
        self._integers: dict[int, Node] = {}
        self._splits: dict[tuple[Node, Node], tuple[Node, Node]] = {}
        self._sums: dict[tuple[Node, Node, int], Node] = {}
        self.zero = self.integer(0)
        self.one = self.integer(1)

    def node(self, op: str, args: tuple[Node, ...] = (), data: Any = None, loops: int = 0) -> Node:
        """`loops` adds to those of the arguments."""
        key = (op, args, data)
        node = self._known.get(key)
        if node is None:
            for arg in args:
                loops |= arg.loops
            node = self._known[key] = Node(len(self.nodes), op, args, data, loops)
            node.address = self.address
            self.nodes.append(node)
        return node

    def integer(self, value: int) -> Node:
        node = self._integers.get(value)
        if node is None:
            node = self._integers[value] = self.polynomial((), value)
        return node

    def polynomial(self, terms: Terms, constant: int) -> Node:
        key = terms, constant
        node = self._known.get(key)
        if node is None:
            nodes = self.nodes
            if not constant and len(terms) == 1 and terms[0][1] == 1 and len(terms[0][0]) == 1:
                return nodes[terms[0][0][0]]
            args = tuple(map(nodes.__getitem__, sorted({i for f, _ in terms for i in f})))
            loops = 0
            for arg in args:
                loops |= arg.loops
            node = self._known[key] = Node(len(nodes), "sum" if terms else "int", args, None, loops)
            node.terms, node.constant, node.address = terms, constant, self.address
            nodes.append(node)
        return node

    def collect(self, terms: Iterable[tuple[Monomial, int]], constant: int = 0) -> Node:
        total: dict[Monomial, int] = {}
        for factors, coefficient in terms:
            total[factors] = total.get(factors, 0) + coefficient
        return self._sorted(total, constant + total.pop((), 0))

    def _sorted(self, total: dict[Monomial, int], constant: int) -> Node:
        terms = total.items() if all(total.values()) else [x for x in total.items() if x[1]]
        return self.polynomial(tuple(sorted(terms)), constant)

    def add(self, left: Node, right: Node, times: int = 1) -> Node:
        """left + times * right"""
        result = self._sums.get((left, right, times))
        if result is None:
            result = self._sums[left, right, times] = self._add(left, right, times)
        return result

    def _add(self, left: Node, right: Node, times: int) -> Node:
        constant = left.constant + times * right.constant
        if not right.terms:
            return self.polynomial(left.terms, constant)
        if not left.terms and times == 1:
            return self.polynomial(right.terms, constant)
        if len(left.terms) + len(right.terms) > 2 * _MAX_TERMS:
            return self.node("add", (left, self.scale(right, times)))
        total = dict(left.terms)
        for factors, coefficient in right.terms:
            if value := total.get(factors, 0) + times * coefficient:
                total[factors] = value
            else:
                total.pop(factors, None)
        return self.polynomial(tuple(sorted(total.items())), constant)

    def scale(self, value: Node, factor: int) -> Node:
        if factor in (0, 1):
            return value if factor else self.zero
        terms = tuple([(factors, coefficient * factor) for factors, coefficient in value.terms])
        constant = value.constant * factor
        if max([abs(constant), *[abs(c) for _, c in terms]]) > _MAX_COEFFICIENT:
            return self.node("mul", (value, self.integer(factor)))
        return self.polynomial(terms, constant)

    def first_word(self, value: Node) -> Node:
        """Without what a constant has for the next of two 32-bit lanes."""
        terms = [(factors, _word(coefficient)) for factors, coefficient in value.terms]
        return self.collect(terms, _word(value.constant))

    def subtract(self, left: Node, right: Node) -> Node:
        return self.add(left, right, -1)

    def multiply(self, left: Node, right: Node) -> Node:
        if not right.terms:
            return self.scale(left, right.constant)
        if not left.terms:
            return self.scale(right, left.constant)
        size = (len(left.terms) + bool(left.constant)) * (len(right.terms) + bool(right.constant))
        if size > _MAX_TERMS or _degree(left) + _degree(right) > _MAX_DEGREE:
            return self.node("mul", (left, right) if left.id < right.id else (right, left))
        return self.collect(
            [
                (tuple(sorted(first + second)), a * b)
                for first, a in (*left.terms, ((), left.constant))
                for second, b in (*right.terms, ((), right.constant))
            ]
        )

    def divide(self, value: Node, divisor: Node) -> Node | None:
        """The exact quotient, if there is one."""
        if not divisor.terms:
            by = divisor.constant
            if not by or value.constant % by or any(c % by for _, c in value.terms):
                return None
            terms = tuple([(factors, coefficient // by) for factors, coefficient in value.terms])
            return self.polynomial(terms, value.constant // by)
        lead, by = max(divisor.terms, key=_graded)
        quotient = self.zero
        for _ in range(_MAX_TERMS):
            if not value.terms:
                return None if value.constant else quotient
            factors, coefficient = max(value.terms, key=_graded)
            rest = without(factors, lead)
            if rest is None or coefficient % by:
                return None
            term = self.collect([(rest, coefficient // by)])
            quotient = self.add(quotient, term)
            value = self.subtract(value, self.multiply(term, divisor))
        return None

    def split(self, value: Node, atom: Node) -> tuple[Node, Node]:
        """`factor` and `rest` such that value = factor * atom + rest."""
        if atom is not value and atom not in value.args:
            return self.zero, value
        if (value, atom) not in self._splits:
            own = (atom.id,)
            having = [(rest, c) for f, c in value.terms if (rest := without(f, own)) is not None]
            others = tuple([term for term in value.terms if atom.id not in term[0]])
            factor = self.collect(having)
            self._splits[value, atom] = factor, self.polynomial(others, value.constant)
        return self._splits[value, atom]

    def expand(self, polynomial: Node, replace: Callable[[Node], Node]) -> Node:
        """A polynomial with each of its atoms replaced."""
        replaced = tuple([replace(arg) for arg in polynomial.args])
        if replaced == polynomial.args:
            return polynomial
        images = {arg.id: image for arg, image in zip(polynomial.args, replaced, strict=True)}
        total: dict[Monomial, int] = {}
        constant, count = polynomial.constant, 0
        for factors, coefficient in polynomial.terms:
            product = images[factors[0]]
            for number in factors[1:]:
                product = self.multiply(product, images[number])
            if count + len(product.terms) > 4 * _MAX_TERMS:
                product = self.node("add", (product, self.zero))
            for monomial, times in product.terms:
                total[monomial] = total.get(monomial, 0) + times * coefficient
            count += len(product.terms)
            constant += coefficient * product.constant
        return self._sorted(total, constant)


def _word(number: int) -> int:
    return (number + (1 << 31)) % (1 << 32) - (1 << 31)


def _degree(value: Node) -> int:
    return max([len(factors) for factors, _ in value.terms])


def _graded(term: tuple[Monomial, int]) -> tuple[int, Monomial]:
    return len(term[0]), term[0][::-1]


def without(factors: Monomial, removed: Monomial) -> Monomial | None:
    rest = list(factors)
    for number in removed:
        if number not in rest:
            return None
        rest.remove(number)
    return tuple(rest)


def without_constant(node: Node) -> Node:
    """The `x` of `x + 4`. Any other value is itself."""
    return node.args[0] if node.op == "sum" and node.terms == node.args[0].terms else node


def alignment(value: Node, depth: int = 4) -> int:
    """A power of two that is sure to divide it."""
    if value.op in ("sum", "int"):
        known = {arg.id: alignment(arg, depth - 1) for arg in value.args}
        parts = [by * prod(known[n] for n in factors) for factors, by in value.terms]
        return gcd(_MAX_COEFFICIENT, value.constant, *parts)
    if depth > 0 and value.op == "select":
        return min(alignment(arm, depth - 1) for arm in value.args[1:])
    return alignment(value.args[1], 0) if value.op == "and" and not value.args[1].terms else 1


def atoms(value: Node) -> tuple[Node, ...]:
    """What a value is a polynomial in."""
    return value.args if value.op in ("sum", "int") else (value,)


def by_age(nodes: Iterable[Node]) -> list[Node]:
    """The oldest first. A set's order differs between runs, and so would all that is made in it."""
    return sorted(nodes, key=attrgetter("id"))


def walk(roots: Iterable[Node], descend: Callable[[Node], bool] | None = None) -> Iterator[Node]:
    """Each node below `roots` once. `descend` says whether to look inside one."""
    pending = list(dict.fromkeys(roots))
    seen = set(pending)
    while pending:
        node = pending.pop()
        yield node
        if descend is None or descend(node):
            for arg in node.args:
                if arg not in seen:
                    seen.add(arg)
                    pending.append(arg)
