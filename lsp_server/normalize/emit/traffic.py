"""Tells which of a loop's accesses move data, in a way that does not depend on the build."""

from collections.abc import Hashable
from functools import cached_property

from lsp_server.normalize.facts import Stride
from lsp_server.normalize.flow.values import Node, atoms, walk, without_constant
from lsp_server.normalize.lift.architectures import POINTER_BYTES
from lsp_server.normalize.loopnest.context import Base, Context
from lsp_server.normalize.loopnest.equalities import single_iterations
from lsp_server.normalize.loopnest.merges import choices
from lsp_server.normalize.loopnest.statements import (
    Call,
    Carried,
    If,
    Loop,
    Read,
    Site,
    Statement,
    Store,
    Switch,
    definitions,
    each,
    loops_in,
)
from lsp_server.normalize.loopnest.text import text_lengths

_MAX_ARRAYS = 24


class Traffic:
    def __init__(
        self,
        body: list[Statement],
        context: Context,
        merges: dict[Node, list[Node]],
        loads: dict[Loop, list[Node]],
    ) -> None:
        """`loads` has those that vary in each loop, and in none of its inner ones."""
        self._context = context
        self._loads = loads
        self._assigned = merges
        self._definitions = definitions(body)
        self._lengths = text_lengths(body)
        self._bits = sum(loop.bit for loop in loops_in(body))
        """An inlined kernel's values may also vary in the loops of its caller."""
        self.once: dict[Statement, set[tuple[int, int]]] = {}
        """As `Access.once` has it."""
        for loop in loops_in(body):
            for test, arm, index in single_iterations(loop, context):
                for statement in (s for s in each(arm) if not self._is_sunk(s, test)):
                    self.once.setdefault(statement, set()).add((loop.index.id, index.id))

    @cached_property
    def _dispatching(self) -> set[Site]:
        """The reads of jump tables, which stay where all the cases of a `switch` do alike."""
        blocks = [block for block in self._context.blocks if block.ending == "switch"]
        reads = ([Site(at, block.anchor) for at, i in block.code if i.loads] for block in blocks)
        return {sites[-1] for sites in reads if sites}

    def _is_sunk(self, statement: Statement, test: If) -> bool:
        """The optimiser moves a read down to the branch that uses it."""
        if not isinstance(statement, Read):
            return False
        own, tested = (self._context.position(s.site) for s in (statement, test))
        return bool(own and tested and own.file == tested.file and own.line < tested.line)

    def moved(self, events: dict[Store | Read, Stride], loop: Loop) -> set[Store | Read]:
        """Those of the loop's own that do."""
        inner = loops_in(loop.body)
        # An element of an array that an inner loop runs through costs no traffic of its own.
        swept = {base for child in inner for base in self._swept(child)}
        moving = [event for event in events if swept.isdisjoint(self._arrays(event.address))]
        # Nor does the one at which a search stopped, which some builds reach within the search.
        searches = sum(child.bit for child in inner if _is_search(child))
        found = [s for s in moving if searches and self._follows(s.address, searches)]
        copies = {self._statement(s) for s in found} - {None}
        moving = [s for s in moving if not (found and (s in found or self._statement(s) in copies))]
        # Nor does a field of what a callee has just returned.
        moving = [s for s in moving if not self._is_returned(s.address, loop)]
        if fresh := self._allocated(loop):
            moving = [s for s in moving if fresh.isdisjoint(self._roots(s.address))]
        # Nor does the end of a text, which some builds find with `strlen`.
        moving = [s for s in moving if not (self._lengths and self._ends_text(s.address))]
        lookups = self._context.lookups
        moving = [s for s in moving if not (lookups and self._follows(s.address, lookups, loop))]
        # Nor does a table that only some builds have.
        tables = _jump_tables(loop) | {s.address for s in moving if s.site in self._dispatching}
        moving = [s for s in moving if not (s.address in tables or self._is_table(s.address))]
        # Nor does what only one iteration touches, as under `if (i == j)`.
        moving = [s for s in moving if loop.index.id not in dict(self.once.get(s, ()))]
        # Nor does a choice of fixed places, for which the optimiser may have one access.
        moving = [s for s in moving if not self._is_chosen(s.address, loop)]
        # Nor does what is left of an inner loop's first or last iteration.
        if self._context.optimised and inner and any(events[s] == "irregular" for s in moving):
            left = self._left_over(moving, inner)
            moving = [s for s in moving if not (s in left and events[s] == "irregular")]
        # Nor does the best element so far, which the optimiser keeps in a register.
        best = {c.variable for c in loop.carried if _is_position(c, loop, self._assigned)}
        reads = [s for s in moving if isinstance(s, Read)] if best else []
        return {*moving} - {s for s in reads if not best.isdisjoint(walk([s.address]))}

    def _allocated(self, loop: Loop) -> set[Node]:
        """What an iteration allocates, also as it is read back from the table that it went into."""
        own = each(loop.body, into_loops=False)
        calls = (s for s in own if isinstance(s, Call) and s.known and s.known.token == "alloc")
        fresh = {call.results[0] for call in calls if call.results}
        stores = [s for s in own if isinstance(s, Store) and s.value in fresh] if fresh else []
        moving = (s for s in stores if s.address.loops & loop.bit)
        return {x for s in moving for x in (s.value, self._context.values.load(s.address, s.size))}

    def _is_returned(self, address: Node, loop: Loop) -> bool:
        """On any path: optimised Fortran copies an array section only if it has gaps."""
        parts = atoms(address)
        if parts[1:] and all(x.op != "index" for x in walk(parts, lambda x: bool(x.loops))):
            root = self._context.base(address).root
            is_filled = any(c.variable in parts and c.variable is not root for c in loop.carried)
            parts = (root,)
            if is_filled or not all(x.loops & loop.bit for x in self._roots(address) if x.terms):
                return False  # an array that grows has new memory only now and then
        if len(parts) != 1 or not parts[0].loops & loop.bit:
            return False
        if any(c.variable is parts[0] and _is_fetched(c, loop) for c in loop.carried):
            return True
        if parts[0].op == "load":
            return self._is_returned(parts[0].args[0], loop)
        arms = map(without_constant, choices(parts[0], self._assigned))
        return any(arm.loops & loop.bit and self._is_a_callees(arm) for arm in arms)

    def _is_a_callees(self, value: Node) -> bool:
        """A merge with no value on record was made in a callee's code, as was a loop's result."""
        is_left = value.op == "after" and not value.data[0] & self._bits
        return is_left or value.op in ("result", "join", "changed")

    def _ends_text(self, address: Node) -> bool:
        parts = walk([address], lambda node: node.op in ("sum", "select"))
        return not self._lengths.isdisjoint(parts)

    def _roots(self, address: Node) -> list[Node]:
        return choices(self._context.base(address).root, self._assigned)

    def _statement(self, access: Store | Read) -> Hashable:
        """The same for the optimiser's copies of an access."""
        origin = self._context.origin(access.site)
        return origin and (origin, self._context.base(access.address))

    def _is_chosen(self, address: Node, loop: Loop) -> bool:
        pointer = without_constant(address)
        arms = choices(pointer, self._assigned) if pointer.loops & loop.bit else []
        return bool(arms[1:]) and not any(arm.loops & loop.bit for arm in arms)

    def _left_over(self, events: list[Store | Read], inner: list[Loop]) -> set[Store | Read]:
        """Those that an inner loop makes too, apart from the reads of its arrays' addresses."""
        origin, base = self._context.origin, self._context.base
        accesses = [s for s in each(list(inner)) if isinstance(s, Store | Read)]
        origins = {origin(s.site) for s in accesses} - {None}
        roots = {base(s.address).root for s in (*accesses, *events)}
        kept = {root.args[0] for root in roots if root.op == "load"}
        kept |= {s.address for s in accesses}  # the inner loop repeats it, and it is charged here
        return {s for s in events if origin(s.site) in origins and s.address not in kept}

    def _is_table(self, address: Node) -> bool:
        """That behind `isspace` or `toupper`, or one that gcc made of a `switch`."""
        root, start = self._context.base(address)
        if root is self._context.values.origin:
            symbol = self._context.values.image.object_at(start)
            return symbol is not None and symbol.name.startswith("CSWTCH.")
        pointer = root.args[0] if root.op == "load" else root
        return pointer.op == "math" and pointer.data == "ctype"

    def _follows(self, address: Node, loops: int, within: Loop | None = None) -> bool:
        """Whether it is where one of these loops stopped, and `within` that one."""
        parts = list(walk([address], lambda node: node.op != "after"))
        parts = [node for node in parts if within is None or node.loops & within.bit]
        merges = self._assigned
        arms = [arm for node in parts if node in merges for arm in choices(node, merges)]
        parts += walk(arms, lambda node: node.op != "after")
        return any(node.op == "after" and node.data[0] & loops for node in parts)

    def _swept(self, loop: Loop) -> set[Hashable]:
        addresses = [node.args[0] for node in self._loads[loop]]
        addresses += [s.address for s in each(loop.body, into_loops=False) if isinstance(s, Store)]
        return {base for a in addresses if a.loops & loop.bit for base in self._arrays(a)}

    def _arrays(self, address: Node) -> list[Hashable]:
        """Those that it may be in, also if its pointer was moved or chosen.

        The rows that one table points to are one array.
        """
        bases = [self._context.base(address)]
        end = bases[0].root
        if end.op == "load" and end.loops and address.terms == end.terms and address.constant < 0:
            values = self._context.values  # a vector's last element is reached from its end
            start = values.add(end.args[0], values.integer(-POINTER_BYTES))
            bases.append(self._context.base(values.load(start, end.data)))
        for root, _ in bases:
            arms = root.args[root.op == "select" :] if root.op in ("select", "after") else ()
            for arm in self._definitions.get(root) or arms:
                if (base := self._context.base(arm)) not in bases and len(bases) < _MAX_ARRAYS:
                    bases.append(base)
        wholes = [self._whole(base) for base in bases if base != (self._context.values.origin, 0)]
        places = (root.args[0] for root, _ in bases if root.op == "load")
        picked = (x for x in places if any(step == POINTER_BYTES for _, step in x.terms))
        return wholes + [(self._whole(self._context.base(place)),) for place in picked]

    def _whole(self, row: Base) -> Hashable:
        place = row.root.args[0] if row.root.op == "load" and row.root.loops & self._bits else None
        is_table = place is not None and POINTER_BYTES in _steps(place)
        return (self._whole(self._context.base(place)),) if place and is_table else row


def _steps(address: Node) -> list[int]:
    """Those of the loop indices in it."""
    indices = {(atom.id,) for atom in address.args if atom.op == "index"}
    return [abs(step) for factors, step in address.terms if factors in indices]


def _jump_tables(loop: Loop) -> set[Node]:
    """The addresses from which its `switch` statements read where they go."""
    targets = [s.condition for s in each(loop.body, into_loops=False) if isinstance(s, Switch)]
    return {atom.args[0] for target in targets for atom in atoms(target) if atom.op == "load"}


def _is_search(loop: Loop) -> bool:
    looks = (
        isinstance(s, Call) or (isinstance(s, Read) and s.address.loops & loop.bit)
        for s in each(loop.body)
    )
    return bool(loop.early_exit or not loop.counted) and any(looks)


def _is_fetched(carried: Carried, loop: Loop) -> bool:
    """Whether a call in the iteration before returned it, and not as the next one in a list."""
    calls = (s for s in each(loop.body) if isinstance(s, Call) and carried.next in s.results)
    return any(call.is_exact and carried.variable not in call.arguments for call in calls)


def _is_position(carried: Carried, loop: Loop, merges: dict[Node, list[Node]]) -> bool:
    """Whether it keeps its value or takes the loop's index."""
    arms = choices(carried.next, merges)
    return carried.variable in arms and any(loop.index in atoms(arm) for arm in arms)
