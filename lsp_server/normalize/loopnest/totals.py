"""After a loop, its reduction and whatever its epilogues add to it are one value."""

from collections.abc import Hashable

from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS
from lsp_server.normalize.flow.values import Node, walk
from lsp_server.normalize.loopnest.context import Base, Context
from lsp_server.normalize.loopnest.merges import choices
from lsp_server.normalize.loopnest.reductions import family
from lsp_server.normalize.loopnest.statements import (
    Carried,
    If,
    Loop,
    Site,
    Statement,
    Store,
    assignments,
    each,
    loops_in,
    rewrite,
)

UNSURE = ("join", "select", "after", "phi")
"""A pointer that is one of these may be into any of several arrays."""


def update_key(value: Node, context: Context) -> Hashable:
    """The same for each copy of the operation that updates a reduction."""
    position = context.lines.at(value.address)
    kind = family(value), value.op in FLOAT_OPERATIONS
    if position is None:
        return kind, context.shape(value)
    return kind, position[:2], context.line(Site(value.address))  # it may be an inlined operator's


def arrays_read(roots: list[Node], context: Context, *, moving: bool = False) -> set[Base]:
    """Those of them that can be told."""
    parts = walk(roots, lambda node: node.op not in ("load", "after"))
    bases = {context.base(n.args[0]) for n in parts if n.op == "load" and (n.loops or not moving)}
    return {base for base in bases if not (base.root.loops or base.root.op in UNSURE)}


def is_vector_total(loop: Loop, other: Loop, context: Context) -> bool:
    """Whether it is the vector part of the other's reduction. clang gives it another column."""
    if context.values.fortran or other.lanes or max(loop.lanes, loop.factor) <= other.factor:
        return False
    here, there = (context.position(x.site) for x in (loop, other))
    if not here or not there or here[:2] != there[:2]:
        return False
    first, second = (
        arrays_read([c.next for c in x.carried], context, moving=True) for x in (loop, other)
    )
    stores = any(isinstance(s, Store) for s in each([*loop.body, *other.body]))
    return bool(first) and first == second and not stores


def settle_totals(
    body: list[Statement], renamed: dict[Node, Node], skipped: dict[Node, Node], context: Context
) -> None:
    """For a dropped copy's variable, `renamed` has the kept loop's, and `skipped` its start."""
    results = {
        update_key(c.next, context): (loop, c)
        for loop in reversed(loops_in(body))
        for c in loop.carried
        if family(c.next)
    }
    if not results and not skipped:
        return
    values, totals = context.values, _Totals(body, results, renamed, skipped, context)
    assigned, by_variable = totals.assigned, totals.by_variable
    handed_on = [c for loop in loops_in(body) for c in loop.carried if _uses(c, assigned)]
    rewrite(body, totals.visit)
    for loop, carried in by_variable.values():
        if carried.initial is loop.final(carried.variable, values):
            carried.initial = _first_start(totals.starts[carried], assigned, skipped) or values.zero
    merges = assignments(body) if handed_on else {}
    contests = _contests(body) if handed_on else set()
    # A vector of partial sums starts from zero, and the outer loop's sum is added after it.
    for outer in handed_on:
        for last in choices(outer.next, merges):
            if last.op == "after" and last.args[0] in by_variable:
                loop, inner = by_variable[last.args[0]]
                is_vector = last is outer.next or loop.factor > 1
                is_rival = frozenset((last, outer.variable)) in contests
                if is_vector and inner.initial.op in ("int", "real") and not is_rival:
                    inner.initial = outer.variable


def _contests(body: list[Statement]) -> set[frozenset[Node]]:
    """What its tests compare. The best sum so far takes another's value, and adds nothing."""
    return {frozenset(s.condition.args) for s in each(body) if isinstance(s, If)}


class _Totals:
    def __init__(
        self,
        body: list[Statement],
        results: dict[Hashable, tuple[Loop, Carried]],
        renamed: dict[Node, Node],
        skipped: dict[Node, Node],
        context: Context,
    ) -> None:
        """`results` has the reductions, by their `update_key`."""
        loops = loops_in(body)
        self.assigned = assignments(body)
        self.by_variable = {c.variable: (loop, c) for loop, c in results.values()}
        self.starts = {c: c.initial for _, c in self.by_variable.values()}
        self._results, self._renamed, self._skipped = results, renamed, skipped
        self._context = context
        self._live = sum(loop.bit for loop in loops)
        self._updates = {c.next for loop in loops for c in loop.carried if _feeds(c.next, c)}
        self._memo: dict[Node, Node] = {}

    def visit(self, node: Node) -> Node:
        if node not in self._memo:
            self._memo[node] = node
            self._memo[node] = self._total(node) or self._chosen(node) or self._rebuilt(node)
        return self._memo[node]

    def _total(self, node: Node) -> Node | None:
        """For what a copy of a loop left, or an update that was made outside it."""
        context = self._context
        if node.op == "after":
            if found := self.by_variable.get(self._renamed.get(node.args[0], node.args[0])):
                return found[0].final(found[1].variable, context.values)
            if node.args[0] in self._skipped:
                return self.visit(self._skipped[node.args[0]])
        is_update = family(node) and node not in self._updates
        if is_update and (found := self._results.get(update_key(node, context))):
            loop, carried = found
            copied = (loop.merged or loop.factor > 1) and node.op != "sum"
            outside = not node.loops & self._live & ~(carried.variable.loops & ~loop.bit)
            if outside and (copied or _feeds(node, carried)) and not self._is_use(node, *found):
                return loop.final(carried.variable, context.values)
        return None

    def _is_use(self, node: Node, loop: Loop, carried: Carried) -> bool:
        """In Fortran, both additions of `y(i) = y(i) + sum(x)` have one position.

        Anywhere, an addition in a sum's term may have the line of that sum.
        """
        if node in walk([carried.next], lambda part: part.op not in ("load", "after")):
            return True
        context, own = self._context, [carried.next, self.starts[carried]]
        # An epilogue's tests read the length. With integers, so may the loop's own bounds.
        own += [loop.trips] if loop.trips and node.op in FLOAT_OPERATIONS else []
        fortran = context.values.fortran
        return fortran and not arrays_read([node], context) <= arrays_read(own, context)

    def _chosen(self, node: Node) -> Node | None:
        """For a choice between a total and what it started from."""
        arms = self.assigned.get(node) or (list(node.args[1:]) if node.op == "select" else [])
        arms = [self.visit(arm) for arm in arms]
        for arm in arms:
            if arm.op == "after" and arm.args[0] in self.by_variable:
                loop, carried = self.by_variable[arm.args[0]]
                others = [x for x in arms if x not in (arm, carried.initial) and x.terms]
                # A sum of integers has no instruction of its own to be known by.
                counts = carried.next.op == "sum" and loop.factor > 1
                if all(counts and arm in walk([other]) for other in others):
                    return arm
        return None

    def _rebuilt(self, node: Node) -> Node:
        result = self._context.values.rebuild(node, self.visit) if node.args else node
        if family(result) and len({*result.args}) == 1 and result.args[0].op == "after":
            found = self.by_variable.get(result.args[0].args[0])
            if found and found[0].factor > 1:
                return result.args[0]  # the sum across the lanes
        return result


def _feeds(node: Node, carried: Carried) -> bool:
    return any(part is carried.variable for part in walk([node], lambda n: n.op != "load"))


def _uses(carried: Carried, assigned: dict[Node, list[Node]]) -> bool:
    """Whether its next value is built on it, other than within an inner loop."""
    pending = [end for end in choices(carried.next, assigned) if end is not carried.variable]
    seen = set(pending)
    for node in pending:
        parts = () if node.op in ("after", "load") else assigned.get(node) or node.args
        pending += [part for part in parts if part not in seen]
        seen.update(parts)
    return carried.variable in seen


def _first_start(
    value: Node, assigned: dict[Node, list[Node]], skipped: dict[Node, Node]
) -> Node | None:
    """What a reduction started from, before a copy of the loop added to it."""
    pending, seen = [value], {value}
    for node in pending:
        if node.op in ("phi", "int", "real", "argument", "load"):
            return node
        parts = assigned.get(node) or (node.args[1:] if node.op == "select" else node.args[:1])
        if node.op == "after":
            parts = [skipped[variable] for variable in node.args if variable in skipped]
        pending += [part for part in parts if part not in seen]
        seen.update(parts)
    return None
