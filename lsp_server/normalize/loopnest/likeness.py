"""What two loops are compared by, and which of a loop's copies stands for it."""

from collections.abc import Hashable

from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS
from lsp_server.normalize.flow.values import Node, atoms, by_age, walk
from lsp_server.normalize.loopnest.context import Base, Context
from lsp_server.normalize.loopnest.merges import choices
from lsp_server.normalize.loopnest.statements import (
    Call,
    Carried,
    Loop,
    Read,
    Statement,
    Store,
    each,
    loops_in,
)
from lsp_server.normalize.loopnest.totals import (
    UNSURE,
    update_key,
)

_CURVED = ("shr", "div", "mod")  # as in the subscript of a packed triangle


class Likeness:
    def __init__(self, context: Context, merges: dict[Node, list[Node]]) -> None:
        self.context = context
        self.merges = merges
        self.values = context.values

    def key(self, statement: Statement) -> Hashable:
        context = self.context
        origin = context.origin(statement.site)
        lines = origin and (origin[0][:2], origin[1] and origin[1][:2])
        if isinstance(statement, Store):
            base = context.base(statement.address)
            array = context.shape(base.root) if base.root.loops else base
            return (lines, "store") if origin else (array, context.shape(statement.value))
        if isinstance(statement, Loop):
            return (origin, "loop") if origin else frozenset(self.work(statement))
        if isinstance(statement, Call):
            return lines, statement.symbol
        return (origin, type(statement).__name__) if origin else None

    def work(self, loop: Loop) -> set[Hashable]:
        work = {self.key(s) for s in each(loop.body) if isinstance(s, Store | Call)}
        updates = [c.next for inner in loops_in([loop]) for c in inner.carried]
        work.update(
            update_key(value, self.context) for value in updates if value.op in FLOAT_OPERATIONS
        )
        return work

    def arrays(self, loop: Loop) -> set[Hashable]:
        base_of = self.context.base
        bases = [base_of(s.address) for s in each(loop.body) if isinstance(s, Store)]
        ways = {x: [arm for arm in choices(x.root, self.merges) if arm.terms] for x in bases}
        # The memory of a temporary may come from any of several calls.
        heaps = [x for x in bases if ways[x] and all(arm.op == "result" for arm in ways[x])]
        bases = [x for x in bases if x not in heaps] + [Base(a) for x in heaps for a in ways[x]]
        return {base if _is_one_array(base) else None for base in bases}

    def preference(self, loop: Loop) -> tuple[int, ...]:
        """The best copy is the whole, scalar and general one."""
        nested = loops_in([loop])
        addresses = {s.address for s in each(loop.body) if isinstance(s, Store | Read)}
        results = [c.next for inner in nested for c in inner.carried]
        # A loop that was rolled up has no reads on record.
        vectors = [s for inner in nested if inner.factor > 1 for s in each(inner.body)]
        results += [s.value for s in vectors if isinstance(s, Store)]
        addresses.update(node.args[0] for node in walk(results) if node.op == "load")
        strides = {
            (inner, self.context.base(address), self.values.split(address, inner.index)[0])
            for address in by_age(addresses)
            for inner in nested
        }
        gathered = {
            (self.key(inner), self.context.base(address))
            for inner in nested
            for address in addresses
            if any(x.op == "load" and inner.index in x.args[0].args for x in atoms(address))
        }
        # Two copies of a loop may share their code, as a cycle that runs twice.
        is_shared = not loop.counted and self.key(loop) in map(self.key, nested[1:])
        return (
            not loop.library,
            not all(inner.library for inner in nested if not loops_in(inner.body)),
            # The version for a length that has overflowed never runs.
            not any(x.trips and not x.trips.terms and x.trips.constant < 0 for x in nested),
            not is_shared or all(carried.next.terms for carried in loop.carried),
            len({self.key(inner) for inner in nested}),
            depth(loop),
            len({(self.key(inner), bool(self.arrays(inner))) for inner in nested[1:]}),
            len(gathered),
            any(_picks_places(c, addresses) for inner in nested for c in inner.carried),
            len({(self.key(inner), base) for inner, base, stride in strides if stride.terms}),
            len(self.work(loop)),
            any(address.loops & loop.bit for address in addresses) or bool(nested[1:]),
            any(x.op == "load" and x.loops & loop.bit for a in addresses for x in atoms(a)),
            any(x.op in _CURVED and x.loops & loop.bit for a in addresses for x in atoms(a)),
            sum(bool(stride.terms) for _, _, stride in strides),
            -sum(inner.factor > 1 and inner.lane_bytes > 0 for inner in nested),
            len({base for x, base, step in strides if x is loop and step.constant and nested[1:]}),
            loop.counted,
            loop.factor,
        )


def _picks_places(count: Carried, addresses: set[Node]) -> bool:
    """Whether it is a subscript that only some iterations move on."""
    keeps = count.next.op == "select" and count.variable in count.next.args
    return keeps and any(count.variable in address.args for address in addresses)


def _is_one_array(base: Base) -> bool:
    """A temporary that an outer loop allocates is one array to the loops that follow."""
    return base.root.op == "result" or not (base.root.loops or base.root.op in UNSURE)


def depth(loop: Loop) -> int:
    return 1 + max(map(depth, loops_in(loop.body, into_loops=False)), default=0)
