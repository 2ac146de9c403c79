"""Gives an access its subscript back, where a test told the optimiser what that is.

Under `if (i == k)` it writes `a[k]` for `a[i]`, which would seem to be every iteration's element.
"""

from collections.abc import Iterator
from functools import partial

from lsp_server.normalize.flow.values import Node, without_constant
from lsp_server.normalize.lift.instruction import EQUAL, GREATER, LESS
from lsp_server.normalize.loopnest.carried import is_repeatable
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.statements import (
    If,
    Loop,
    Read,
    Statement,
    Store,
    each,
    loops_in,
    rewrite,
)

_EQUALITIES = ((EQUAL, 0), (LESS | GREATER, 0))


def restore_subscripts(body: list[Statement], context: Context) -> None:
    for loop in loops_in(body):
        for _, arm, index in single_iterations(loop, context):
            _restore(arm, loop, index, context)


def fix_strides(body: list[Statement], context: Context) -> None:
    """Under `if (n == 2)` the optimiser writes 2 for `n`, and a stride may so become fixed."""
    for test in each(body):
        if not isinstance(test, If) or test.condition.op != "compare":
            continue
        size, number = test.condition.args
        is_size = size.op in ("argument", "load") and not number.terms and number.constant > 1
        if is_size and not size.loops and test.condition.data in _EQUALITIES:
            arm = test.then if test.condition.data[0] == EQUAL else test.otherwise
            accesses = (s for s in each(list(loops_in(arm))) if isinstance(s, Store | Read))
            table = {size: number}
            moved = {s.address: context.values.substitute(s.address, table) for s in accesses}
            if any(old is not new for old, new in moved.items()):
                rewrite(arm, partial(context.values.substitute, table=moved))


def assume_equal(body: list[Statement], context: Context) -> bool:
    """Under `if (a == b)`, subscripts take the steadier of the two. Returns whether any did.

    The optimiser takes either. Only the C and the model's facts rest on this.
    """
    found = False
    for loop in loops_in(body):
        for test in (s for s in each(loop.body, into_loops=False) if isinstance(s, If)):
            if table := _steadier(test.condition, loop, context):
                arm = test.then if test.condition.data[0] == EQUAL else test.otherwise
                accesses = [s for s in each(arm) if isinstance(s, Store | Read)]
                moved = {
                    s.address: context.values.substitute(s.address, dict(table))
                    for s in accesses
                    if not table.keys().isdisjoint(s.address.args)
                }
                if moved:
                    rewrite(arm, partial(context.values.substitute, table=moved))
                    found = True
    return found


def _steadier(condition: Node, loop: Loop, context: Context) -> dict[Node, Node]:
    """The side of an equality that is the harder to foresee, with what it is equal to."""
    if not _is_equality(condition, loop):
        return {}
    ranks = {
        side: (not is_repeatable(side, loop), bool(side.loops & loop.bit))
        for side in condition.args
    }
    steady, other = sorted(ranks, key=ranks.__getitem__) if len(ranks) == 2 else condition.args
    atom = without_constant(other)
    if ranks[steady] == ranks[other] or atom.op in ("sum", "index") or not steady.terms:
        return {}
    return {atom: context.values.add(steady, context.values.integer(-other.constant))}


def _is_equality(condition: Node, loop: Loop) -> bool:
    """Whether it tests integers for that, and varies in the loop."""
    is_test = condition.op == "compare" and condition.data in _EQUALITIES
    return is_test and bool(condition.loops & loop.bit)


def single_iterations(loop: Loop, context: Context) -> Iterator[tuple[If, list[Statement], Node]]:
    """Each test that only one iteration passes, what that one runs, and its index."""
    for test in (s for s in each(loop.body) if isinstance(s, If)):
        if index := known_index(test.condition, loop, context):
            yield test, test.then if test.condition.data[0] == EQUAL else test.otherwise, index


def known_index(condition: Node, loop: Loop, context: Context) -> Node | None:
    """What the loop's index is where the two sides are equal."""
    if not _is_equality(condition, loop):
        return None
    values = context.values
    step, rest = values.split(values.subtract(*condition.args), loop.index)
    if step is values.zero or (step.loops | rest.loops) & loop.bit:
        return None
    return values.divide(values.scale(rest, -1), step)


def _restore(arm: list[Statement], loop: Loop, index: Node, context: Context) -> None:
    values = context.values
    own = [s for s in each(arm) if isinstance(s, Store | Read) and not s.address.loops & loop.bit]
    if not own:
        return
    others = [s for s in each(loop.body) if isinstance(s, Store | Read)]
    places = [s.address for s in others if loop.index in s.address.args]
    general = {values.substitute(x, {loop.index: index}, loop.bit): x for x in reversed(places)}
    table = {}
    for access in (s for s in own if s.address in general):
        address, size = general[access.address], access.size
        table[values.load(access.address, size)] = values.load(address, size)
        access.address = address
    if table:
        rewrite(arm, lambda value: values.substitute(value, table))
