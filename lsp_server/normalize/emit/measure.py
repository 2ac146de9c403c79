"""The statement tree as loop facts."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from functools import partial

from lsp_server.binary.names import is_internal
from lsp_server.normalize.emit.arrays import Arrays
from lsp_server.normalize.emit.callees import Callees, display_name, is_recursive
from lsp_server.normalize.emit.strides import Strides
from lsp_server.normalize.emit.traffic import Traffic
from lsp_server.normalize.emit.variables import assigned_in
from lsp_server.normalize.facts import Access, Callee, Facts, LoopFacts, Scalar, Work
from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS, is_condition, is_single
from lsp_server.normalize.flow.values import Node, walk
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.packed import stride_of
from lsp_server.normalize.loopnest.prune import shows, unseen_reads
from lsp_server.normalize.loopnest.reductions import last_values, only_reloaded, reductions, roles
from lsp_server.normalize.loopnest.sizes import is_small_move, operations
from lsp_server.normalize.loopnest.statements import (
    Call,
    If,
    Loop,
    Opaque,
    Read,
    Site,
    Statement,
    Store,
    Switch,
    assignments,
    each,
    operands,
)
from lsp_server.normalize.loopnest.vectors import own_elements

_FLOPS = ("fadd", "fsub", "fmul", "fdiv", "sqrt")
_BITS = ("bits", "and", "or", "xor", "shl", "shr", "rotate", "popcount", "bitscan")
_INTEGER = ("sum", "add", "mul", "div", "mod", "max", "min", "abs")


def measure(
    body: list[Statement], context: Context, callees: Callees, arrays: Arrays, instructions: int
) -> Facts:
    return _Measurer(body, context, callees, arrays).run(instructions)


class _Measurer:
    def __init__(
        self, body: list[Statement], context: Context, callees: Callees, arrays: Arrays
    ) -> None:
        self.body = body
        self.context = context
        self.callees = callees
        self.arrays = arrays
        self.work: dict[Loop | None, Counter[str]] = {None: Counter()}
        self.loads: dict[Loop, list[Node]] = {}
        structure = [s.address for s in each(body) if isinstance(s, Store | Read)]
        structure += [s.trips for s in each(body) if isinstance(s, Loop) and s.trips]
        self._steering = {node.args[0] for node in walk(structure) if node.op == "load"}
        assigned = assignments(body)
        self._strides = Strides(context, assigned)
        self._traffic = Traffic(body, context, assigned, self.loads)
        self._signs: dict[object, set[object]] = {}
        self._seen: set[tuple[Loop | None, Node]] = set()

    def run(self, instructions: int) -> Facts:
        self._tally(self.body, [])
        own = list(each(self.body, into_loops=False))
        everything = list(each(self.body))
        function = self.context.function
        loops = tuple(self._loop(s, conditional=False) for s in own if isinstance(s, Loop))
        return Facts(
            loops=loops,
            symbols=self.arrays.symbols,
            calls=self._calls(own, in_loop=False),
            work=Work(**self.work[None]),
            optimised=self.context.optimised,
            instructions=instructions,
            not_understood=tuple(s.mnemonic for s in everything if isinstance(s, Opaque)),
            recursive=any(isinstance(s, Call) and is_recursive(s, function) for s in everything),
            fortran=function.language == "fortran",
        )

    def _tally(self, body: list[Statement], around: list[Loop]) -> None:
        """Charges each operation to the innermost loop that it varies in, as hoisting would."""
        for statement in each(body, into_loops=False):
            if isinstance(statement, Loop):
                inner = [*around, statement]
                self.work[statement], self.loads[statement] = Counter(), []
                self.arrays.add_loop(statement)
                self._charge([c.initial for c in statement.carried], around)
                self._charge([statement.trips] if statement.trips else [], around, address=True)
                self._charge([c.next for c in statement.carried], inner)
                self._tally(statement.body, inner)
                unseen = unseen_reads(statement, self.context)
                own = each(statement.body, into_loops=False)
                # What seems unused beside a call is one of its arguments.
                passes = any(isinstance(s, Call) for s in each(statement.body))
                copied = self.context.copied
                reads = (s for s in own if isinstance(s, Read))
                unseen += [s for s in reads if s.borrowed or (passes and s.address not in copied)]
                self._charge([self.context.values.load(s.address, s.size) for s in unseen], inner)
            elif isinstance(statement, Store) and shows(statement):
                self._charge([statement.address], around, address=True)
                self._charge([statement.value], around)
            elif shows(statement):
                self._charge(operands(statement), around, address=isinstance(statement, Call))
                if isinstance(statement, If | Switch):
                    self.work[around[-1] if around else None]["branches"] += 1

    def _charge(self, roots: list[Node], around: list[Loop], *, address: bool = False) -> None:
        pending = [(root, address) for root in roots]
        while pending:
            node, in_address = pending.pop()
            if not node.args or node.op in ("after", "changed"):
                continue
            loop = _innermost(node, around)
            if (loop, node) in self._seen:
                continue
            self._seen.add((loop, node))
            op, work = node.op, self.work[loop]
            if not in_address and (pairing := _pairing(node)):
                signs = self._signs.setdefault((loop, pairing[0]), set())
                work["butterflies"] += bool(signs) and pairing[1] not in signs
                signs.add(pairing[1])
            if op in _FLOPS:
                work["single_flops" if node.data == 4 else "double_flops"] += 1
                work["divisions"] += op in ("fdiv", "sqrt")
            elif op == "math":
                work["math_calls"] += node.data != "imaginary"
            elif op in ("select", "fmax", "fmin"):  # as an unoptimised build has them
                work["branches"] += 1
            elif op in _BITS and not is_condition(node):
                work["bit_operations"] += 1
            elif op in _INTEGER and not in_address:
                work["integer_operations"] += max(len(node.terms) - 1, 1)
            elif op == "load" and loop:
                self.loads[loop].append(node)
            inside = op == "load" or (in_address and op == "sum")
            pending += [(arg, inside) for arg in node.args]

    def _loop(self, loop: Loop, *, conditional: bool) -> LoopFacts:
        context = self.context
        own = list(each(loop.body, into_loops=False))
        tested = {
            s
            for test in own
            if isinstance(test, If | Switch)
            for s in each([test], into_loops=False)
        }
        operators = reductions(loop, optimised=context.optimised)
        others = [c for c in loop.carried if c.variable not in operators]
        known = roles(loop, others)
        left = last_values(loop, others) if context.optimised else set()
        roots = {
            context.base(s.address).root for s in each(loop.body) if isinstance(s, Store | Read)
        }
        written = {use.cell for use in loop.uses if use.written}
        scalars = [
            Scalar(
                name=self.arrays.variable_name(c.variable, c.home),
                operator=operators.get(c.variable),
                position=context.position(
                    Site(c.next.address or loop.site.address, loop.site.anchor)
                ),
                is_float=any(
                    n.op in FLOAT_OPERATIONS for n in walk([c.next], lambda n: n.op == "select")
                ),
                is_pointer=c.variable in roots,
                only_reloaded=only_reloaded(c, loop),
                only_passed=c.variable.data[1] not in written
                and only_reloaded(c, loop, or_passed=True)
                and not only_reloaded(c, loop),
                only_left=c.variable in left,
                role=known.get(c.variable),
                symbol=c.variable.id,
            )
            for c in loop.carried
        ]
        unclear = [f"the instruction {s.mnemonic}" for s in own if isinstance(s, Opaque)]
        counters = [self.arrays.variable_name(variable, None) for variable, _, _ in loop.counters]
        accesses, calls = self._accesses(loop, own, tested), self._calls(own, in_loop=True)
        work = Work(**self.work[loop])
        followed = sum(access.moves_data for access in accesses)
        followed += work.flops + work.bit_operations + work.math_calls
        return LoopFacts(
            id=loop.index.id,
            position=context.position(loop.site),
            counted=loop.counted,
            trips=self.arrays.polynomial(loop.trips) if loop.trips else None,
            accesses=accesses,
            scalars=tuple(scalars),
            calls=calls,
            work=work,
            children=tuple(
                self._loop(s, conditional=s in tested or s.conditional)
                for s in own
                if isinstance(s, Loop)
            ),
            counter=next(filter(None, counters), None),
            steppers=() if context.optimised else tuple(filter(None, counters))[1:],
            exits_early=loop.early_exit is not None,
            exit_position=context.position(loop.early_exit) if loop.early_exit else None,
            conditional=conditional,
            not_understood=(*unclear, *(["a jump into the loop"] if loop.irreducible else [])),
            library=loop.library,
            threaded=loop.threaded,
            assigned=assigned_in(loop, self.arrays),
            inlined=tuple(sorted(loop.inlined)),
            factor=loop.factor if context.optimised else 1,
            recurs=loop.is_split
            or (loop.recurs and bool(loop.factor > 1 or loop.merged or loop.hidden)),
            may_recur=loop.may_recur,
            from_lanes=context.optimised and loop.factor > 1 and loop.lane_bytes > 0,
            operations=operations(loop, followed) + len(calls),
            is_small_move=is_small_move(loop, context),
        )

    def _accesses(
        self, loop: Loop, own: list[Statement], tested: set[Statement]
    ) -> tuple[Access, ...]:
        live = {node.args[0]: node for node in self.loads[loop]}
        events = [s for s in own if isinstance(s, Store | Read)]
        recorded = {s.address for s in events if isinstance(s, Read)}
        size = loop.lane_bytes if loop.factor > 1 and loop.lane_bytes else 8
        copied = {s.value: s.size for s in events if isinstance(s, Store) and s.value.op == "load"}
        copied |= _converted(copied, loop, self.context)
        doubles = _doubles(own) | self._pointers(events, live) if size < 8 else set()
        unrecorded = [
            Read(
                Site(node.address, loop.site.anchor),
                address,
                copied.get(node) or min(node.data, 8 if node in doubles else size),
            )
            for address, node in live.items()
            if address not in recorded
        ]
        events = [*unrecorded, *events]
        homes = {carried.home for carried in loop.carried}
        homes.update(
            s.address
            for s in events
            if isinstance(s, Store) and s.promoted and not s.address.loops & loop.bit
        )
        moving = [s for s in events if (shows(s) if isinstance(s, Store) else s.address in live)]
        covered: dict[object, dict[int, int]] = {}
        # Optimised code reads nothing in vain, though not every lane of a register is followed.
        needs_all = self.context.optimised or any(map(_stores_two_floats, events))
        for event in events if needs_all and loop.factor == 1 else moving:
            sizes, offset = covered.setdefault(event.address.terms, {}), event.address.constant
            # Unoptimised code reads a complex number in halves, to pass it on whole.
            whole = None if self.context.optimised else live.get(event.address)
            sizes[offset] = max(event.size, sizes.get(offset, 0), whole.data if whole else 0)
            if isinstance(event, Store) and event.fills:
                sizes[offset] = abs(stride_of(event.address, loop, self.context.values))
        coverage = {terms: frozenset(sizes.items()) for terms, sizes in covered.items()}
        strides = {s: self._strides.of(s, loop, coverage) for s in events}
        moved = self._traffic.moved({s: strides[s] for s in moving}, loop)
        accesses: dict[tuple[Node, bool], Access] = {}
        for event in events:
            write = isinstance(event, Store)
            array, offsets = self.arrays.locate(event.address)
            access = Access(
                array=array,
                offsets=offsets,
                size=event.size,
                write=write,
                stride=strides[event],
                position=self.context.position(event.site),
                conditional=event in tested or (isinstance(event, Store) and event.conditional),
                atomic=isinstance(event, Store) and event.atomic,
                moves_data=event in moved,
                promoted=event.address in homes,
                once=frozenset(self._traffic.once.get(event, ())),
                accumulates=isinstance(event, Store) and _accumulates(event),
                steers=not write and not event.address.loops and event.address in self._steering,
            )
            if earlier := accesses.get((event.address, write)):
                access = replace(
                    earlier,
                    size=max(earlier.size, access.size),
                    conditional=earlier.conditional and access.conditional,
                    atomic=earlier.atomic and access.atomic,
                    once=earlier.once & access.once,
                    moves_data=earlier.moves_data or access.moves_data,
                    accumulates=earlier.accumulates and access.accumulates,
                )
            accesses[event.address, write] = access
        return tuple(accesses.values())

    def _pointers(self, events: list[Store | Read], loads: Collection[Node]) -> set[Node]:
        return {self.context.base(x).root for x in (*loads, *(s.address for s in events))}

    def _calls(self, own: list[Statement], *, in_loop: bool) -> tuple[Callee, ...]:
        function = self.context.function
        # Only unoptimised code gets a directive.
        effect = partial(self.callees.effect, thorough=not self.context.optimised)
        return tuple(
            Callee(
                name=display_name(call, function),
                effect=effect(call) if in_loop or call.known else "unknown",
                token=self.callees.token(call, function),
                position=self.context.position(call.site),
                internal=is_internal(call.symbol or ""),
                symbol=call.symbol,
                inlined=call.symbol is not None and call.callee is None and not call.known,
            )
            for call in own
            if isinstance(call, Call)
        )


def _doubles(statements: list[Statement]) -> set[Node]:
    """The operands in double precision. The lanes of their loop may be those of integers."""
    nodes = walk(value for statement in statements for value in operands(statement))
    users = (
        x for x in nodes if x.op == "compare" or (x.op in FLOAT_OPERATIONS and x.op != "to_float")
    )
    return {
        arg for x in users if (x.data[1] if x.op == "compare" else x.data) == 8 for arg in x.args
    }


def _converted(copied: Collection[Node], loop: Loop, context: Context) -> dict[Node, int]:
    """The sizes of the elements that a vector loop only narrows or widens."""
    sizes = own_elements(loop) if copied and loop.factor > 1 else set()
    steps = {load: abs(stride_of(load.args[0], loop, context.values)) for load in copied if sizes}
    return {load: step for load, step in steps.items() if len(sizes) > 1 and step in sizes}


def _stores_two_floats(event: Store | Read) -> bool:
    return isinstance(event, Store) and event.size == 8 and is_single(event.value)


def _innermost(node: Node, around: list[Loop]) -> Loop | None:
    for loop in reversed(around if node.loops else ()):
        if node.loops & loop.bit:
            return loop
    return None


def _pairing(node: Node) -> tuple[object, object] | None:
    """What a sum or a difference combines, and with which signs."""
    data = [arg for arg in node.args if arg.args]
    if node.op in ("fadd", "fsub") and len(data) == 2:
        return frozenset(data), node.op
    if node.op == "sum" and len(data) >= 2:
        first = node.terms[0][1]
        return frozenset(data), tuple(first * coefficient > 0 for _, coefficient in node.terms)
    return None


def _accumulates(store: Store) -> bool:
    value = store.value
    addends = value.args[:1] if value.op == "fsub" else value.args
    return value.op in ("fadd", "fsub", "sum") and any(
        arg.op == "load" and arg.args[0] is store.address for arg in addends
    )
