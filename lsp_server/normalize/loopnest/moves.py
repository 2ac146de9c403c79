"""Gathers the clearing and copying of arrays into one loop at each level of a nest.

The optimiser splits such statements off a loop, joins their rows, and calls memset or memcpy, but
only where it can prove that safe. Doing it everywhere makes the builds agree.
"""

from functools import partial
from itertools import pairwise

from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS, widened
from lsp_server.normalize.flow.values import Node, atoms, walk
from lsp_server.normalize.library import MAX_INLINE_BYTES, known_callee
from lsp_server.normalize.lift.instruction import EQUAL, GREATER, LESS
from lsp_server.normalize.loopnest.carried import is_number
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.merges import choices
from lsp_server.normalize.loopnest.prune import leaves, shows
from lsp_server.normalize.loopnest.records import is_filled
from lsp_server.normalize.loopnest.statements import (
    Assign,
    Break,
    Call,
    If,
    Loop,
    Read,
    Statement,
    Store,
    drop,
    each,
    exchange,
    loops_in,
    operands,
    replace,
    rewrite,
)
from lsp_server.normalize.loopnest.text import text_lengths

_REDUCING = FLOAT_OPERATIONS | {"max", "min", "and", "or", "xor"}


def separate_moves(body: list[Statement], context: Context) -> bool:
    """Returns whether it changed anything."""
    mover = _Mover(context, text_lengths(body))
    replace(body, mover.separate)
    if not context.values.fortran:  # it allocates at least a byte, and so more than it clears
        mover.drop_first_clearings(body)
        mover.drop_last_moves(body)
    for level in [body, *(loop.body for loop in loops_in(body))]:
        mover.fuse(level)
    return mover.changed


def _does_work(statement: Statement) -> bool:
    """The tests of a dropped epilogue may be left, and only choose values."""
    return any(shows(s) and not isinstance(s, If | Assign) for s in each([statement]))


def _only_test(loop: Loop) -> If | None:
    """One that all its work is under, and whose outcome only an outer loop changes."""
    first, *others = [s for s in loop.body if _does_work(s)] or [loop]
    is_only = isinstance(first, If) and not others and not (first.then and first.otherwise)
    return first if isinstance(first, If) and is_only and first.condition.loops else None


def _is_count(statement: Statement, loop: Loop) -> bool:
    """It may keep a counter in memory, as old Fortran does even that of a short inner loop."""
    if not isinstance(statement, Store) or statement.address.loops & loop.bit:
        return False
    moving = [atom for atom in atoms(statement.value) if atom.loops & loop.bit]
    return not statement.value.terms or moving == [loop.index]


def _is_default(store: Store, loop: Loop) -> bool:
    """Whether a test may replace it in a way for which the optimiser has one store of both."""
    for test in (s for s in loop.body[loop.body.index(store) :] if isinstance(s, If)):
        work = [s for s in each([test]) if not isinstance(s, Read | If)]
        values = [s.value for s in work if isinstance(s, Store) and s.address is store.address]
        if not values or len(values) < len(work):
            continue
        known = set(walk([test.condition]))
        parts = set(walk(values))
        is_adjusted = store.value in parts and not any(x.op == "fdiv" for x in parts)
        if store.value.args and (store.value in known or is_adjusted):
            return True
        if known.issuperset(values) or not any(x.op == "load" for x in parts):
            return True
    return False


class _Mover:
    def __init__(self, context: Context, lengths: set[Node]) -> None:
        self.context = context
        self.lengths = lengths
        """What `strlen` gave."""
        self.values = context.values
        self.moves: dict[Loop, Store] = {}
        self.changed = False

    def separate(self, statement: Statement) -> list[Statement] | None:
        """A short row is one store before the loop around it is looked at."""
        if not isinstance(statement, Loop):
            return None
        test = _only_test(statement)
        parts = [x for part in self._split(statement) or [statement] for x in self._shrink(part)]
        if test is None or test in statement.body:
            return parts
        then, otherwise = (parts if arm else [] for arm in (test.then, test.otherwise))
        return [If(test.site, test.condition, then, otherwise)]

    def _split(self, loop: Loop) -> list[Statement] | None:
        if not loop.counted:
            return None
        if loop.early_exit and any(isinstance(s, Break) for s in each(loop.body)):
            return None
        if any(
            isinstance(s, Call) and not (s.known and s.known.effect == "copy")
            for s in each(loop.body)
        ):
            return None
        self._unversion(loop)
        self._unswitch(loop)
        shown = [s for s in loop.body if _does_work(s) and not _is_count(s, loop)]
        stores = self._moves_in([s for s in shown if isinstance(s, Store)], loop)
        places = {store.address for store in stores}
        others = [s for s in shown if isinstance(s, Store) and s not in stores]
        overwritten = [s for s in others if s.address in places and not s.value.terms]
        shown = [statement for statement in shown if statement not in overwritten]
        rows = [s for s in shown if isinstance(s, Loop) and self._is_row(s, loop)]
        # A register may be left with what memset returned, or step from row to row.
        ends = [end for c in loop.carried for end in map(widened, choices(c.next, {}))]
        ends = [end for end in ends if not any(end is store.value for store in stores)]
        idle = not ends or (bool(rows) and not any(end.op in _REDUCING for end in ends))
        whole = len(stores) + len(rows) == len(shown) and idle
        stores = stores if whole else [s for s in stores if self._may_be_call(s, loop)]
        stores = [store for store in stores if whole or not _is_default(store, loop)]
        if not (stores or rows) or (loops_in(loop.body) and not whole):
            return None
        if whole and not (rows or stores[1:] or overwritten):
            self.moves[loop] = stores[0]
            return None
        self.changed = True
        gone = [s for s in overwritten if any(s.address is store.address for store in stores)]
        loop.body = [statement for statement in loop.body if statement not in (*stores, *gone)]
        parts = [self._alone(store, loop, loop.index, loop.trips) for store in stores]
        for row in rows:
            trips = row.trips and loop.trips and self.values.multiply(row.trips, loop.trips)
            parts.append(self._alone(self.moves[row], loop, row.index, trips))
        return parts if whole else [*parts, loop]

    def _unversion(self, loop: Loop) -> None:
        """To clear two short rows at once, the optimiser first tests whether they overlap."""
        versions: dict[frozenset[Node], list[If]] = {}
        for test in (s for s in loop.body if isinstance(s, If) and self.context.optimised):
            own = each([test])
            places = [s.address for s in own if isinstance(s, Store)]
            is_plain = all(isinstance(s, If | Store | Read) for s in own)
            if places and is_plain and leaves([test.condition]) <= leaves(places):
                versions.setdefault(frozenset(places), []).append(test)
        for first, second in (tests for tests in versions.values() if len(tests) == 2):
            stores = [s for s in each([first]) if isinstance(s, Store)]
            if len({self.context.base(store.address) for store in stores}) > 1:
                exchange(
                    loop.body, first, [Store(s.site, s.address, s.value, s.size) for s in stores]
                )
                drop(loop.body, [second])
                self.changed = True

    def _unswitch(self, loop: Loop) -> None:
        """The optimiser may take a test out of a loop, or split it there, and then call memset."""
        varying = sum(inner.bit for inner in loops_in([loop]))

        def is_fixed(test: Node) -> bool:
            return not test.loops & varying or self._splits_range(test, loop)

        def change(test: Statement) -> list[Statement] | None:
            if not isinstance(test, If) or not is_fixed(test.condition):
                return None
            arms = test.then + test.otherwise
            stores = [
                Store(s.site, s.address, s.value, s.size) for s in arms if isinstance(s, Store)
            ]
            only_moves = all(isinstance(s, Store | Read) for s in arms)
            if not (stores and only_moves and all(self._is_move(s, loop) for s in stores)):
                return None
            stores.sort(key=lambda store: bool(store.value.terms))  # a copy stands for both sides
            return [*(s for s in arms if isinstance(s, Read)), *stores]

        loop.body = [x for statement in loop.body for x in change(statement) or [statement]]
        first, *others = [s for s in loop.body if _does_work(s)] or [loop]
        if isinstance(first, Store) and not others and self._splits_range(first.value, loop):
            first.value = self.values.one  # it has made `a[i] = i < k` of two fills
        for store in (s for s in loop.body if isinstance(s, Store) and s.value.op == "select"):
            test, *arms = store.value.args
            sides = [Store(store.site, store.address, arm, store.size) for arm in arms]
            if is_fixed(test) and all(self._is_move(side, loop) for side in sides):
                store.value = max(arms, key=lambda arm: bool(arm.loops & loop.bit))

    def _splits_range(self, test: Node, loop: Loop) -> bool:
        if test.op != "compare" or test.data[1] or test.data[0] in (EQUAL, LESS | GREATER):
            return False
        return self._stride(self.values.subtract(*test.args), loop) in (1, -1)

    def _moves_in(self, stores: list[Store], loop: Loop) -> list[Store]:
        """Those that leave no gap in their array, alone or as a record's parts, and are no swap."""
        # The optimiser drops a store that the same iteration overwrites.
        last = {store.address: store for store in stores if not store.conditional}
        moves = [s for s in stores if self._is_move(s, loop) and last.get(s.address, s) is s]
        copies = {(s.address, *s.value.args) for s in moves}
        moves = [s for s in moves if (*s.value.args, s.address) not in copies or not s.value.args]
        return [
            store
            for store in moves
            if is_filled(
                abs(self._stride(store.address, loop) or 0),
                [
                    (x.address.constant, x.size)
                    for x in moves
                    if x.address.terms == store.address.terms
                ],
            )
        ]

    def _may_be_call(self, store: Store, loop: Loop) -> bool:
        """Only such a statement would the optimiser take out of a loop that does more."""
        value = store.value
        if not value.terms:
            return len({*(value.constant % (1 << 64)).to_bytes(8, "little")[: store.size]}) == 1
        own = each(loop.body)
        earlier = (s for s in own[: own.index(store)] if isinstance(s, Store))
        return not any(s.address in value.args for s in earlier)

    def _stride(self, address: Node, loop: Loop) -> int | None:
        step, rest = self.values.split(address, loop.index)
        return None if step.terms or rest.loops & loop.bit else step.constant

    def _is_move(self, store: Store, loop: Loop) -> bool:
        value, step = store.value, self._stride(store.address, loop)
        is_unswitched = loop.merged and loop.factor == 1  # only some of its copies had the store
        if (store.conditional and not is_unswitched) or store.atomic or store.has_rival or not step:
            return False
        if not value.loops & loop.bit:  # the optimiser may know that a global is always zero
            is_global = value.op == "load" and value.args[0].terms == self.values.origin.terms
            is_byte = store.size == 1
            is_fixed = value.terms in ((), self.values.origin.terms) or is_number(value)
            return loop.library or is_global or is_byte or is_fixed
        if value.op != "load" or self._stride(value.args[0], loop) != step:
            return False
        gap = self.values.subtract(store.address, value.args[0])
        return bool(gap.terms) or not 0 < abs(gap.constant) < abs(step)  # within one record

    def _is_row(self, inner: Loop, loop: Loop) -> bool:
        store = self.moves.get(inner)
        addresses = [store.address, *store.value.args[:1]] if store else []
        return bool(addresses) and not any(
            self.values.split(address, loop.index)[1].loops & loop.bit for address in addresses
        )

    def _alone(self, store: Store, loop: Loop, runs: Node, trips: Node | None) -> Statement:
        index = self.context.new_index()
        table = {loop.index: self.values.zero} | {runs: index}
        address, value = (self.values.substitute(v, table) for v in (store.address, store.value))
        moved = Store(store.site, address, value, store.size)
        result = Loop(loop.site, index, [moved], counted=True, trips=trips)
        self.moves[result] = moved
        return result

    def drop_first_clearings(self, body: list[Statement]) -> None:
        """The optimiser makes `calloc` of an allocation that is cleared before any other use."""
        fresh: set[Node] = set()
        owners = {store: loop for loop, store in self.moves.items()}
        cleared: set[Statement] = set()
        # The optimiser copies later calls to the path on which a loop is empty, which may be first.
        places = {s: self.context.line(s.site) for s in (each(body) if owners else ())}
        for statement in sorted(places, key=lambda s: (places[s] or ("", 0))[1]):
            if isinstance(statement, Call) and statement.symbol == "malloc":
                fresh.update(statement.results)
            elif isinstance(statement, Call) and statement.symbol != "free":
                fresh.difference_update(operands(statement))
            elif isinstance(statement, Store) and fresh:
                root = self.context.base(statement.address).root
                is_first = statement in owners and self._is_first(statement, owners[statement])
                if root in fresh and is_first and statement.value is self.values.zero:
                    cleared.add(owners[statement])  # a record's next field may follow
                else:
                    fresh.discard(root)
                    if statement.value in fresh:  # as a row's is, into its table
                        fresh.add(self.values.load(statement.address, statement.size))
        if cleared:
            replace(body, lambda statement: [] if statement in cleared else None)
            self.changed = True

    def drop_last_moves(self, body: list[Statement]) -> None:
        """The optimiser drops the clearing of what is freed next."""
        order = [s for s in (each(body) if self.moves else ()) if isinstance(s, Loop | Call)]
        idle = {
            loop
            for loop, call in pairwise(order)
            if isinstance(loop, Loop) and loop in self.moves
            if isinstance(call, Call) and call.symbol == "free"
            if self.context.base(self.moves[loop].address).root in operands(call)
        }
        if idle:
            replace(body, lambda statement: [] if statement in idle else None)
            self.changed = True

    def _is_first(self, store: Store, loop: Loop) -> bool:
        """Whether it starts in the first element, and so may clear all that was allocated."""
        step = self._stride(store.address, loop) or 0
        return step < 0 or 0 <= store.address.constant < step

    def fuse(self, level: list[Statement]) -> None:
        found = [loop for loop in loops_in(level, into_loops=False) if loop in self.moves]
        if found[1:]:
            first, *others = found
            for loop in others:
                table = {loop.index: first.index}
                rewrite(loop.body, partial(self.values.substitute, table=table))
                first.body += loop.body
            drop(level, others)
            self.changed = True

    def _shrink(self, loop: Statement) -> list[Statement]:
        """Text stays a call and a small block one store, as when they come from a call."""
        store = self.moves.get(loop) if isinstance(loop, Loop) else None
        if store is None or not isinstance(loop, Loop):
            return [loop]
        trips = loop.trips
        if trips is self.values.zero:
            self.changed = True
            return []
        step = abs(self._stride(store.address, loop) or store.size)
        if trips and not trips.terms and 0 < trips.constant * step <= MAX_INLINE_BYTES:
            table = {loop.index: self.values.zero}
            address, value = (
                self.values.substitute(v, table) for v in (store.address, store.value)
            )
            size = trips.constant * store.size
            result: Statement = Store(store.site, address, value, size)
        elif store.size < 4 and self.values.fortran:
            name = "memcpy" if store.value.op == "load" else "memset"
            result = Call(store.site, name, known_callee(name), [])
        elif store.size == 1 and trips and trips.terms and self.lengths.issuperset(atoms(trips)):
            result = Call(store.site, "strcpy", known_callee("strcpy"), [])
        else:
            return [loop]
        self.changed = True
        return [result]
