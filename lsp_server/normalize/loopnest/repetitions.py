"""Rolls up what is left of a peeled loop whose tests form no even chain.

It shows as a step back in the source: a statement, then a test of integers on a line above it, and
under that test the same statement for another element. Only the C and the model's facts rest on
this. Verdicts and costs do not.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import partial

from lsp_server.normalize.flow.algebra import is_condition
from lsp_server.normalize.flow.values import Node, atoms, by_age, walk
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.peeled import is_by_length, lines_around
from lsp_server.normalize.loopnest.peeled_sums import carried_by, elements_in_registers
from lsp_server.normalize.loopnest.prune import leaves
from lsp_server.normalize.loopnest.short_vectors import ends_vectors
from lsp_server.normalize.loopnest.statements import (
    Assign,
    Break,
    Call,
    If,
    Loop,
    Read,
    Statement,
    Store,
    bodies,
    duplicate,
    each,
    loops_in,
    replace,
    rewrite,
)

_MAX_LINES = 30
_MAX_TESTS = 4  # around a statement, from the innermost


@dataclass
class _Repetition:
    """Of the statements below one line."""

    head: int
    tests: dict[If, dict[Store | Read, Store | Read]] = field(default_factory=dict)
    """The accesses under each test of that line, each with its last copy before the test."""

    @property
    def is_sure(self) -> bool:
        """A load may have been moved above a test, and a store seldom is."""
        stores = (isinstance(x, Store) for accesses in self.tests.values() for x in accesses)
        return len(self.tests) > 1 or any(stores)

    def lines(self, context: Context) -> range:
        found = [_line(x, context) for accesses in self.tests.values() for x in accesses]
        return range(self.head, max(found) + 1)


def repeated_accesses(body: list[Statement], context: Context) -> set[Statement]:
    found: set[Statement] = set()
    for around in (None, *loops_in(body)):
        for repetition in _repetitions(around.body if around else body, around, context):
            found.update(x for accesses in repetition.tests.values() for x in accesses)
    return found


def roll_repetitions(body: list[Statement], context: Context) -> bool:
    """Returns whether it found any."""
    rolled = False
    for around in (None, *loops_in(body)):
        level, below = around.body if around else body, None
        for repetition in _repetitions(level, around, context):
            if below is None or below not in repetition.lines(context):
                rolled |= _roll(repetition, level, around, context)
            below = repetition.head
    return rolled


def _repetitions(
    level: list[Statement], around: Loop | None, context: Context
) -> list[_Repetition]:
    """Jump threading too steps back: to the head of the loop, or anywhere if it has no counter."""
    if around and not around.counted:
        return []
    head = _line(around, context) if around else 0
    return [found for found in _Finder(level, context).repetitions() if found.head != head]


class _Finder:
    def __init__(self, level: list[Statement], context: Context) -> None:
        self.level = level
        self.context = context
        self.found: dict[int, _Repetition] = {}
        self._copies: dict[Hashable, list[Store | Read]] = {}
        self._order: dict[Statement, int] = {}
        self._around: dict[Statement, If | None] = {}

    def repetitions(self) -> list[_Repetition]:
        """From the last line up."""
        self._visit(self.level, None)
        if not self.found:
            return []
        context, loops = self.context, loops_in(self.level, into_loops=False)
        taken = lines_around(loops, context) | context.describing
        # Each statement of Fortran's I/O fills the same block.
        calls = (s for s in self._order if isinstance(s, Call) and s.known)
        taken |= {_line(s, context) for s in calls if (s.symbol or "").startswith("_gfortran_st_")}
        work = [s for s in each(list(loops)) if isinstance(s, Store | Read | Loop)]
        taken |= {_line(s, context) for s in work if isinstance(s, Loop) or s.address.loops}
        found = [self.found[head] for head in sorted(self.found, reverse=True)]
        found = [x for x in found if x.is_sure and taken.isdisjoint(x.lines(context))]
        vectors = [loop for loop in loops if loop.factor > 1 and loop.trips]
        return [x for x in found if self._counts(x) and not self._ends_one(x, vectors)]

    def _ends_one(self, repetition: _Repetition, vectors: list[Loop]) -> bool:
        """Whether it is the epilogue of a vector loop that has a later line of its body."""
        length = leaves([test.condition for test in repetition.tests])
        below = [x for x in vectors if 0 <= _line(x, self.context) - repetition.head < _MAX_LINES]
        return any(leaves(loop.inputs[-1:]) <= length for loop in below)

    def _counts(self, repetition: _Repetition) -> bool:
        """The tests of a length are made from the same values, and are not all one."""
        context = self.context
        origins = {context.origin(test.site) for test in repetition.tests}
        tests = [s for s in self._order if isinstance(s, If) and context.origin(s.site) in origins]
        parts = [leaves([test.condition]) for test in tests if _compares_integers(test)]
        is_repeated = tests[1:] and len({test.condition.args for test in tests}) == 1
        return not is_repeated and all(part <= max(parts, key=len) for part in parts)

    def _visit(self, body: list[Statement], test: If | None) -> list[Hashable]:
        """Returns the kinds of the accesses that it met."""
        met: list[Hashable] = []
        for statement in body:
            self._order[statement], self._around[statement] = len(self._order), test
            if isinstance(statement, If):
                # Neither arm comes before the other.
                first = self._visit(statement.then, statement)
                other = first[::-1] if statement.otherwise else []
                hidden = [(kind, self._copies[kind].pop()) for kind in other]
                met += first + self._visit(statement.otherwise, statement)
                for kind, access in reversed(hidden):
                    self._copies[kind].append(access)
            elif isinstance(statement, Store | Read) and (kind := self._kind(statement)):
                copies = self._copies.setdefault(kind, [])
                if copies and test:
                    self._note(statement, copies, test)
                copies.append(statement)
                met.append(kind)
        return met

    def _kind(self, access: Store | Read) -> Hashable:
        origin = self.context.origin(access.site)
        kind = origin, isinstance(access, Store), self.context.base(access.address)
        return kind if origin else None

    def _note(self, access: Store | Read, copies: list[Store | Read], test: If | None) -> None:
        for _ in range(_MAX_TESTS):
            if test is None:
                return
            head, start = _line(test, self.context), self._order[test]
            if _compares_integers(test) and 0 < _line(access, self.context) - head < _MAX_LINES:
                earlier = next((x for x in reversed(copies) if self._order[x] < start), None)
                if earlier and earlier.address is not access.address:
                    if self._leads_to(earlier, test):
                        found = self.found.setdefault(head, _Repetition(head))
                        found.tests.setdefault(test, {})[access] = earlier
                    return
            test = self._around[test]

    def _leads_to(self, access: Store | Read, test: If) -> bool:
        """An `if` in a loop of fixed length is repeated too, but ends before its next copy."""
        holder = self._around[access]
        while holder and _line(holder, self.context) != _line(test, self.context):
            holder = self._around[holder]
        return holder is None or test in each([holder], into_loops=False)


def _roll(
    repetition: _Repetition, level: list[Statement], around: Loop | None, context: Context
) -> bool:
    lines, values = repetition.lines(context), context.values
    # A scalar iteration is the source's body exactly.
    test = min(reversed(repetition.tests), key=lambda x: max(s.size for s in repetition.tests[x]))
    own = repetition.tests[test]
    arm = next(arm for arm in bodies(test) if next(iter(own)) in each(arm, into_loops=False))
    iteration = duplicate(arm)
    replace(iteration, lambda s: None if _belongs(s, lines, context) else [], into_loops=False)
    index = context.new_index()
    table = _addresses(own, index, context)
    events = [s for s in each(iteration) if isinstance(s, Store | Read)]
    table |= elements_in_registers(around, events, table, context)
    carried = carried_by(level, around, test, events, table, index, context)
    stores = [s for s in events if isinstance(s, Store)]
    if not table or not (carried or stores) or loops_in(iteration):
        return False
    for store in (s for s in iteration if isinstance(s, Store)):
        store.conditional = False
    rewrite(iteration, partial(values.substitute, table=table))
    trips = values.subtract(*test.condition.args)
    unplaced: list[Statement] = [
        Loop(test.site, index, iteration, carried, counted=True, trips=trips, merged=True)
    ]

    def change(statement: Statement) -> list[Statement] | None:
        if isinstance(statement, If) and _line(statement, context) == lines.start:
            return [s for arm in bodies(statement) for s in arm if not isinstance(s, Break)]
        if not isinstance(statement, Store | Read) or _line(statement, context) not in lines:
            return None
        if isinstance(statement, Store) and not stores:
            return None  # that of its sum may have the line of its body
        return [unplaced.pop()] if unplaced else []

    replace(level, change, into_loops=False)
    return True


def _belongs(statement: Statement, lines: range, context: Context) -> bool:
    line = _line(statement, context)
    if isinstance(statement, If):
        return line in lines[1:] and any(bodies(statement))
    return line in lines and not isinstance(statement, Assign | Break)


def _addresses(
    own: dict[Store | Read, Store | Read], index: Node, context: Context
) -> dict[Node, Node]:
    """Each of an iteration's addresses, in terms of the index."""
    values, steps = context.values, {}
    for access, earlier in own.items():
        step = values.subtract(access.address, earlier.address)
        is_plain = not is_by_length(step, access.size) or any(map(ends_vectors, atoms(step)))
        steps[access.address.terms] = step if is_plain else values.integer(access.size)
    table: dict[Node, Node] = {}
    for address in by_age({access.address for access in own}):
        step = steps[address.terms]
        ends = [atom for atom in atoms(step) if atom in address.args and ends_vectors(atom)]
        if any(part.op == "load" and part.args[0] in table for part in walk([address])):
            table[address] = values.substitute(address, dict(table))
        elif ends:
            table[address] = values.substitute(address, {ends[0]: index})
        else:
            table[address] = values.add(address, values.multiply(step, index))
    return table


def _compares_integers(test: If) -> bool:
    """After an iteration, only what is left of a length is compared with zero, as a flag is."""
    condition = test.condition
    if condition.op != "compare" or condition.data[1]:
        return False
    left, right = condition.args
    is_rest = left.op == "and" and not left.args[1].terms and not is_condition(left.args[0])
    if right.terms or right.constant:
        return bool(right.terms) or right.constant > 0  # a test for overlap may have a negative one
    return is_rest or left.op == "sum"


def _line(statement: Statement, context: Context) -> int:
    position = context.position(statement.site)
    return position.line if position else 0
