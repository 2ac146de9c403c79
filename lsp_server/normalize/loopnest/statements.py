"""The statement tree. Passes change it in place; it never leaves this package."""

from collections.abc import Callable, Collection, Iterable
from copy import copy
from dataclasses import dataclass, field
from typing import NamedTuple

from lsp_server.binary.program import Position
from lsp_server.normalize.flow.algebra import Algebra
from lsp_server.normalize.flow.blocks import Block, Cycle
from lsp_server.normalize.flow.liveness import Use
from lsp_server.normalize.flow.values import Node
from lsp_server.normalize.library import Known

_SUMS = ("fadd", "fsub", "fmul", "fmax", "fmin", "sum", "max", "min", "or", "xor")


class Site(NamedTuple):
    address: int
    anchor: int | None = None
    """For code that the normaliser inlined: the call in the function's own code."""
    statement: Position | None = None
    """The function's own statement that starts there, though the instruction is a callee's."""


@dataclass(eq=False)
class Store:
    site: Site
    address: Node
    value: Node
    size: int
    conditional: bool = False
    atomic: bool = False
    promoted: bool = False
    """A carried variable stands for it in the C."""
    fills: bool = False
    """Lanes that are not followed set the rest of its record."""
    has_rival: bool = False
    """Another version of its loop computes what it puts there, or has it under a test."""


@dataclass(eq=False)
class Read:
    """Never printed. It keeps a read on record after its value has been folded away."""

    site: Site
    address: Node
    size: int
    borrowed: bool = False
    """Another version of its loop makes it, and has the use of its value."""


@dataclass(eq=False)
class Assign:
    site: Site
    variable: Node
    value: Node
    tested: int = 0
    """The loops in which the tests vary that choose between the variable's values."""


@dataclass(eq=False)
class Call:
    site: Site
    symbol: str | None
    known: Known | None
    arguments: list[Node]
    results: tuple[Node, ...] = ()
    callee: int | None = None
    unshown: list[Node] = field(default_factory=list)
    """Further values that it may read. They keep alive the variables that only it uses."""
    pointer: Node | None = None
    """The address of the callee, if that was in a register."""
    is_exact: bool = False
    """Its arguments are those of a prototype."""


@dataclass(eq=False)
class Opaque:
    """An instruction that was not understood."""

    site: Site
    mnemonic: str


@dataclass(eq=False)
class Break:
    site: Site


@dataclass(eq=False)
class Return:
    site: Site
    value: Node


@dataclass(eq=False)
class If:
    site: Site
    condition: Node
    then: list["Statement"]
    otherwise: list["Statement"]


@dataclass(eq=False)
class Switch:
    site: Site
    condition: Node
    cases: list[list["Statement"]]


@dataclass(eq=False)
class Carried:
    """A variable that one iteration hands to the next."""

    variable: Node
    initial: Node
    next: Node
    home: Node | None = None
    """Its address, if it lives in memory."""
    used: bool = True
    """False for a sum that nothing can be seen to read."""
    is_dead: bool = False
    """In unoptimised code: no work depends on it."""
    twins: tuple[object, ...] = ()
    """The other cells and registers that end an iteration with its value."""
    operator: str | None = None
    """That of a reduction which only shows once the optimiser's copies are seen through."""
    stepper: bool = False
    """It is shown as no reduction: it changes by a fixed amount or factor, or is one of many."""


@dataclass(eq=False)
class Loop:
    """`index` counts iterations from 0. A loop is `counted` if it ends by comparing that."""

    site: Site
    index: Node
    body: list["Statement"]
    carried: list[Carried] = field(default_factory=list)
    counted: bool = False
    trips: Node | None = None
    last_share: float = 1
    """How much of its work the last iteration does."""
    counters: list[tuple[Node, Node, Node]] = field(default_factory=list)
    """The variables that became functions of `index`, each with its start and step.

    The one that the loop tests is first.
    """
    early_exit: Site | None = None
    conditional: bool = False
    lane_bytes: int = 0
    lanes: int = 0
    leaves_values: bool = True
    """Something that it computes is read after it."""
    accumulates: bool = True
    """Its machine code hands a sum, a product or an extreme from one iteration to the next."""
    is_dead: bool = False
    """In unoptimised code: it does no work, and none depends on how it ends."""
    irreducible: bool = False
    library: bool = False
    """It stands for a call to memset or memcpy."""
    factor: int = 1
    """How many of its iterations the machine code did at once."""
    merged: bool = False
    """Other copies of it were dropped."""
    threaded: bool = False
    """It is already shared out by OpenMP or OpenACC."""
    hidden: list[Node] = field(default_factory=list)
    """What it puts into vector lanes that are not followed. No statement shows their use."""
    recurs: bool = False
    """Its machine code, or a copy's, uses what another iteration wrote."""
    is_split: bool = False
    """It and another part of its source's loop touch the elements of each other's iterations."""
    may_recur: bool = False
    """It loads such a place into a lane that is not followed, and may or may not use it."""
    rolled: list[Site] = field(default_factory=list)
    """Its stores that were dropped as later iterations. The source may have spelled them out."""
    tests: list[Site] = field(default_factory=list)
    """Those of its counter."""
    ahead: list["Statement"] = field(default_factory=list)
    """What its machine code does only after one of those tests."""
    uses: list[Use] = field(default_factory=list)
    inlined: set[str] = field(default_factory=set)

    @property
    def bit(self) -> int:
        return self.index.loops

    @property
    def mask(self) -> int:
        """Its own bit, and those of the machine code's loops around it."""
        return self.index.data.mask if isinstance(self.index.data, Cycle) else self.bit

    @property
    def inputs(self) -> list[Node]:
        """The values that it uses apart from its statements and its variables."""
        return [*self.hidden, self.trips] if self.trips else self.hidden

    def final(self, variable: Node, values: Algebra) -> Node:
        """What it leaves in one of its variables."""
        return values.after(self.bit, variable, variable.loops & ~self.bit)


Statement = Store | Read | Assign | Call | Opaque | Break | Return | If | Switch | Loop
_SIMPLE = frozenset((Store, Read, Assign, Call, Opaque, Break, Return))


def accumulates(
    variable: Node, following: Node, sources: Callable[[Node], list[Node] | None] | None = None
) -> bool:
    """Whether arithmetic, on some path, takes a variable to its next value.

    `sources` gives the values of a merge or of an inner loop's variable, to follow those too.
    """
    if sources and accumulates(variable, following):
        return True
    pending, seen = [(following, False)], set()
    for node, computed in pending:
        if node is variable and computed:
            return True
        if node is variable or (node, computed) in seen or not node.loops:
            continue
        seen.add((node, computed))
        if node.op in _SUMS and not (sources and node.op == "fmul"):  # a temporary is scaled
            pending += [(arg, True) for arg in node.args]
        elif node.op == "select":
            pending += [(arm, computed) for arm in node.args[1:]]
        elif sources:
            parts = node.args if node.op == "after" else sources(node) or ()
            pending += [(part, computed) for part in parts]
    return False


def sites_in(blocks: Iterable[Block]) -> list[Site]:
    return [Site(address, block.anchor) for block in blocks for address, _ in block.code]


def instructions(loop: Loop) -> list[Site]:
    cycle = loop.index.data
    blocks = sorted(cycle.blocks, key=lambda b: b.order) if isinstance(cycle, Cycle) else []
    return sites_in(blocks)


def is_block_move(statement: Statement) -> bool:
    known = statement.known if isinstance(statement, Call) else None
    return known is not None and known.effect == "copy"


def bodies(statement: Statement) -> list[list[Statement]]:
    if type(statement) is If:
        return [statement.then, statement.otherwise]
    if type(statement) is Loop:
        return [statement.body]
    return statement.cases if type(statement) is Switch else []


def each(body: list[Statement], *, into_loops: bool = True) -> list[Statement]:
    """In program order."""
    found: list[Statement] = []
    _gather(body, found, into_loops)
    return found


def _gather(body: list[Statement], found: list[Statement], into_loops: bool) -> None:
    for statement in body:
        found.append(statement)
        if type(statement) is If:
            if statement.then:
                _gather(statement.then, found, into_loops)
            if statement.otherwise:
                _gather(statement.otherwise, found, into_loops)
        elif type(statement) is Loop:
            if into_loops:
                _gather(statement.body, found, into_loops)
        elif type(statement) is Switch:
            for case in statement.cases:
                _gather(case, found, into_loops)


def loops_in(body: list[Statement], *, into_loops: bool = True) -> list[Loop]:
    found: list[Loop] = []
    _gather_loops(body, found, into_loops)
    return found


def _gather_loops(body: list[Statement], found: list[Loop], into_loops: bool) -> None:
    for statement in body:
        if type(statement) is If:
            if statement.then:
                _gather_loops(statement.then, found, into_loops)
            if statement.otherwise:
                _gather_loops(statement.otherwise, found, into_loops)
        elif type(statement) is Loop:
            found.append(statement)
            if into_loops:
                _gather_loops(statement.body, found, into_loops)
        elif type(statement) is Switch:
            for case in statement.cases:
                _gather_loops(case, found, into_loops)


def assignments(body: list[Statement]) -> dict[Node, list[Node]]:
    """The values that each merge can have."""
    found: dict[Node, list[Node]] = {}
    for statement in each(body):
        if type(statement) is Assign:
            found.setdefault(statement.variable, []).append(statement.value)
    return found


def definitions(body: list[Statement]) -> dict[Node, list[Node]]:
    """Those of each merge, and the first and next value of each variable that a loop carries."""
    carried = {c.variable: [c.initial, c.next] for loop in loops_in(body) for c in loop.carried}
    return assignments(body) | carried


def duplicate(body: list[Statement]) -> list[Statement]:
    """A copy that passes may change."""
    twins = [copy(statement) for statement in body]
    for twin in twins:
        if isinstance(twin, If):
            twin.then, twin.otherwise = duplicate(twin.then), duplicate(twin.otherwise)
        elif isinstance(twin, Switch):
            twin.cases = list(map(duplicate, twin.cases))
        elif isinstance(twin, Loop):
            twin.body, twin.carried = duplicate(twin.body), list(map(copy, twin.carried))
    return twins


def replace(
    body: list[Statement],
    change: Callable[[Statement], list[Statement] | None],
    *,
    into_loops: bool = True,
) -> None:
    """Puts what `change` returns in place of each statement, inner ones first. None keeps one."""
    result: list[Statement] = []
    for statement in body:
        if type(statement) not in _SIMPLE and (into_loops or type(statement) is not Loop):
            for inner in bodies(statement):
                if inner:
                    replace(inner, change, into_loops=into_loops)
        if (changed := change(statement)) is None:
            result.append(statement)
        else:
            result += changed
    body[:] = result


def drop(level: list[Statement], dropped: Collection[Statement]) -> None:
    """Removes statements from one level of a nest, also from under its tests."""
    if dropped:
        replace(level, lambda statement: [] if statement in dropped else None, into_loops=False)


def exchange(level: list[Statement], old: Statement, new: list[Statement]) -> None:
    replace(level, lambda statement: new if statement is old else None, into_loops=False)


def operands(statement: Statement) -> list[Node]:
    """The values that a statement itself uses."""
    if type(statement) is Read:
        return [statement.address]
    if type(statement) is Store:
        return [statement.address, statement.value]
    if type(statement) is Assign or type(statement) is Return:
        return [statement.value]
    if type(statement) is If or type(statement) is Switch:
        return [statement.condition]
    if type(statement) is Call:
        return statement.arguments + statement.unshown
    if type(statement) is Loop:
        ends = [value for carried in statement.carried for value in (carried.initial, carried.next)]
        return [*ends, statement.trips] if statement.trips else ends
    return []


def rewrite(body: list[Statement], change: Callable[[Node], Node]) -> None:
    for statement in each(body):
        if type(statement) is Read:
            statement.address = change(statement.address)
        elif type(statement) is Store:
            statement.address, statement.value = change(statement.address), change(statement.value)
        elif type(statement) is Assign or type(statement) is Return:
            statement.value = change(statement.value)
        elif isinstance(statement, Call):
            statement.arguments = [change(argument) for argument in statement.arguments]
            statement.unshown = [change(argument) for argument in statement.unshown]
        elif isinstance(statement, If | Switch):
            statement.condition = change(statement.condition)
        elif isinstance(statement, Loop):
            statement.trips = statement.trips and change(statement.trips)
            statement.hidden = [change(value) for value in statement.hidden]
            statement.counters = [(v, change(a), change(b)) for v, a, b in statement.counters]
            for carried in statement.carried:
                carried.initial, carried.next = change(carried.initial), change(carried.next)
                carried.home = carried.home and change(carried.home)
