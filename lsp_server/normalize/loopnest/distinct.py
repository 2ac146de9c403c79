"""Tells two reductions of one statement from the optimiser's copies of one."""

from collections.abc import Hashable

from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS
from lsp_server.normalize.flow.values import Node, atoms, walk
from lsp_server.normalize.lift.instruction import ALWAYS
from lsp_server.normalize.loopnest.context import Base, Context
from lsp_server.normalize.loopnest.merges import below, choices
from lsp_server.normalize.loopnest.reductions import family
from lsp_server.normalize.loopnest.rescaling import summands
from lsp_server.normalize.loopnest.statements import (
    Call,
    If,
    Loop,
    Read,
    Store,
    accumulates,
    each,
    loops_in,
)
from lsp_server.normalize.loopnest.totals import arrays_read


def reduce_apart(loop: Loop, other: Loop, merges: dict[Node, list[Node]], context: Context) -> bool:
    """Whether they differ in array or operator, or one needs the other."""
    pair = loop, other
    if bool(loop.early_exit) != bool(other.early_exit) and all(map(works, pair)):
        return True  # `maxval` first looks for a number
    traits: list[list[set[Hashable]]] = [
        [{*_summed(x, context)} for x in pair],
        [{*_reduction_kinds(x)} for x in pair],
    ]
    # Vector code may read an array only in lanes that are not followed.
    is_whole = not any(x.lanes for x in pair) and context.values.fortran
    apart = [a != b if is_whole else a.isdisjoint(b) for a, b in traits if a and b]
    are_sums = all(c.next.op == "fadd" and not c.initial.terms for x in pair for c in x.carried)
    if is_whole and loop.factor == other.factor and (loop.trips is other.trips or are_sums):
        starts = [_starts(x, context) for x in pair]
        apart.append(all(starts) and starts[0] != starts[1])
    if is_whole and all(x.factor == 1 for x in loops_in([*pair])):
        first, second = (_formulas(x, context) for x in pair)
        apart.append(bool(first and second) and first.isdisjoint(second))
    if context.values.fortran:
        apart.append(all(x.carried for x in pair) and _functions(loop) != _functions(other))
    if context.values.fortran and loop.factor == other.factor > 1:  # neither is an epilogue
        first, second = (_terms(x, context) for x in pair)
        apart.append(bool(first and second) and first.isdisjoint(second))
    return any(apart) or any(
        _uses_result(first, second, merges) for first, second in (pair, pair[::-1])
    )


def works(loop: Loop) -> bool:
    return any(isinstance(statement, Read | Store | Call) for statement in each(loop.body))


def _summed(loop: Loop, context: Context) -> set[Base]:
    tests = [s.condition for s in each(loop.body) if isinstance(s, If) and loop.early_exit]
    return arrays_read([*(c.next for c in loop.carried), *tests], context, moving=True)


def _starts(loop: Loop, context: Context) -> set[tuple[int, frozenset[Node]]]:
    """Of the rows that it reads: their constant offsets, and the outer indices that choose them."""
    parts = walk([c.next for c in loop.carried], lambda node: node.op != "load")
    addresses = [x.args[0] for x in parts if x.op == "load" and x.loops & loop.bit]
    return {
        (address.constant, frozenset(x for x in atoms(address) if x.loops and x is not loop.index))
        for address in addresses
    }


def _formulas(loop: Loop, context: Context) -> set[Hashable]:
    """What it adds up, and what it compares the elements with if it is a search."""
    loop = loops_in([loop])[-1]
    sums = [c for c in loop.carried if c.next.op in ("fadd", "fsub") and c.variable in c.next.args]
    found: set[Hashable] = {context.shape(c.next) for c in sums}
    tests = [s.condition for s in each(loop.body) if isinstance(s, If) and loop.early_exit]
    for test in (x for x in walk(tests, lambda x: x.op != "load") if x.op == "compare"):
        moving = [x for x in test.args if x.loops & loop.bit]
        if len(moving) == 1 and any(x.op == "load" and x.loops & loop.bit for x in walk(moving)):
            way = min(test.data[0], ALWAYS ^ test.data[0])
            found.update((way, n, x) for n, x in enumerate(test.args) if x not in moving)
    return found


def _functions(loop: Loop) -> set[Hashable]:
    """Those of the maths library that it applies to its elements."""
    parts = walk([c.next for c in loop.carried], lambda node: bool(node.loops & loop.bit))
    return {node.data for node in parts if node.op == "math" and node.loops & loop.bit}


def _terms(loop: Loop, context: Context) -> set[Hashable]:
    """The shapes of what it adds up."""
    sums = (c for c in loop.carried if c.next.op in ("fadd", "fsub"))
    return {context.shape(term) for carried in sums for term in summands(carried)}


def _reduction_kinds(loop: Loop) -> set[tuple[str | None, bool]]:
    carried = [c for inner in loops_in([loop]) for c in inner.carried]
    ends = [end for c in carried for end in choices(c.next, {}) if accumulates(c.variable, end)]
    return {(family(end), end.op in FLOAT_OPERATIONS) for end in ends if family(end)}


def _uses_result(loop: Loop, other: Loop, merges: dict[Node, list[Node]]) -> bool:
    """A copy only starts from it."""
    parts = set(walk([c.next for c in loop.carried], lambda node: node.op != "load"))
    parts |= below([node for node in parts if node in merges and not node.loops & loop.bit], merges)
    sums = {c.variable for c in other.carried if c.next.op in FLOAT_OPERATIONS}
    if stored := [s.value for s in each(loop.body) if isinstance(s, Store) and s.address.loops]:
        # As in `k = k - sum(k)`.
        totals = {c.variable for c in other.carried if c.next.op == "sum"}
        uses = below(stored, merges)
        if any(node.op == "after" and node.args[0] in totals for node in uses):
            return True
    return any(node.op == "after" and node.args[0] in sums for node in parts)
