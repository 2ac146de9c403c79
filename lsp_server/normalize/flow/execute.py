"""Runs a graph symbolically, and gives every value in SSA form.

A loop is first taken to change only the live registers and the stack slots that it writes.
Whatever else turns out to differ on its back edge gets a phi, and the graph is run again until
nothing new turns up.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import inf

from lsp_server.binary.image import Range
from lsp_server.normalize.flow.algebra import Algebra
from lsp_server.normalize.flow.blocks import Block, Cycle, Graph
from lsp_server.normalize.flow.calls import execute_call
from lsp_server.normalize.flow.evaluate import Evaluator, Key, State
from lsp_server.normalize.flow.gates import Gate, gate_of
from lsp_server.normalize.flow.liveness import Cell, Touch
from lsp_server.normalize.flow.registers import live_registers
from lsp_server.normalize.flow.routines import TooLargeError
from lsp_server.normalize.flow.shortcuts import next_values, surely_set
from lsp_server.normalize.flow.values import Node, atoms, walk
from lsp_server.normalize.library import known_callee
from lsp_server.normalize.lift.architectures import Convention
from lsp_server.normalize.lift.instruction import DISCARD, FLAGS, Instruction, Template
from lsp_server.normalize.loopnest.statements import Call, Carried, Opaque, Site, Statement

_MAX_PASSES = 24
_MAX_RECENT = 64
_MAX_TRACED = 40
_NO_CODE = [(0, Instruction(0, ""))]


@dataclass
class Trace:
    """A `phi` node has (loop, key) as its data, and a `join` node (block, key)."""

    statements: dict[Block, list[Statement]] = field(default_factory=dict)
    touches: dict[Block, list[Touch]] = field(default_factory=dict)
    conditions: dict[Block, Node] = field(default_factory=dict)
    carried: dict[Cycle, list[Carried]] = field(default_factory=dict)
    joins: dict[Node, list[Node]] = field(default_factory=dict)
    """For each `join` node, its value from each predecessor."""
    hidden: dict[Block, list[Node]] = field(default_factory=dict)
    """What went into vector lanes that are not followed."""
    left: dict[Cycle, list[set[Node]]] = field(default_factory=dict)
    """The values that each way out of a loop takes with it."""
    resumed: dict[Block, set[Node]] = field(default_factory=dict)
    """The variables that each shortcut is sure to set."""
    final: State = field(default_factory=dict)


def execute(
    graph: Graph,
    values: Algebra,
    convention: Convention,
    aggregates: Sequence[Range],
    pinned: Mapping[Cycle, State] | None = None,
) -> Trace:
    """`pinned` has the variables that are known to start every iteration with one value."""
    executor = _Executor(graph, Evaluator(values, aggregates), convention, pinned or {})
    for _ in range(_MAX_PASSES):
        trace = executor.run()
        if not executor.grew:
            return trace
    raise TooLargeError(f"its values did not settle in {_MAX_PASSES} passes, the limit")


class _Executor:
    def __init__(
        self,
        graph: Graph,
        machine: Evaluator,
        convention: Convention,
        pinned: Mapping[Cycle, State],
    ) -> None:
        self.pinned = pinned
        self.graph = graph
        self.machine = machine
        self.values = machine.values
        self.convention = convention
        self.changed: dict[Cycle, dict[Key, None]] = {c: {} for c in graph.cycles}
        self.live = live_registers(graph, convention)
        self._wanted = {cycle: self.live[cycle.latch] - {FLAGS, DISCARD} for cycle in graph.cycles}
        self._slots: dict[Cycle, list[tuple[int, int]]] = {}
        """The stores into the frame, by register and offset."""
        for cycle in graph.cycles:
            code = [instruction for block in cycle.blocks for _, instruction in block.code]
            written = frozenset[int]().union(*[instruction.sets for instruction in code])
            if any(block.ending == "call" for block in cycle.blocks):
                written |= {*convention.results, *convention.float_results}
            frames = {convention.stack, convention.frame}
            # An inlined callee puts the frame pointer back.
            kept = frames if any(block.enters for block in cycle.blocks) else {convention.stack}
            self.changed[cycle] = dict.fromkeys(sorted(written & self._wanted[cycle] - kept))
            self._slots[cycle] = _slots(code, frames - written)
        self.paired: dict[Cycle, set[Key]] = {cycle: set() for cycle in graph.cycles}
        """The registers that carry two doubles round a loop. The second's key is the inverse."""
        self._two_lanes = {
            cycle: max(i.lanes for block in cycle.blocks for _, i in block.code or _NO_CODE) <= 2
            for cycle in graph.cycles
        }
        self.gates: dict[Block, Gate | None] = {}
        self._written: dict[Block, list[Sequence[tuple[int, Template]]]] = {}
        self._recent: dict[Block, dict[Node, Node]] = {}
        self.trace = Trace()
        self.grew = False

    def _note_slots(self, cycle: Cycle, state: State) -> None:
        for register, offset in self._slots.pop(cycle, ()):
            if (base := state.get(register)) and base.terms in self.machine.frames:
                self.changed[cycle][base.terms, base.constant + offset] = None

    def _note(self, cycle: Cycle | None, keys: Sequence[Key]) -> None:
        while cycle:
            self.changed[cycle].update(dict.fromkeys(keys))
            cycle = cycle.parent

    def run(self) -> Trace:
        self.trace, self.grew = Trace(), False
        counters = len(self.machine.counters)
        outputs: dict[Block, State] = {}
        readers: dict[Block, int] = {}
        entries: dict[Cycle, tuple[State, State]] = {}
        middles = {block.resumes: State() for block in self.graph.blocks if block.resumes}
        for block in self.graph.blocks:
            cycle = block.loop
            is_header = cycle is not None and cycle.header is block
            sources = [cycle.preheader] if cycle and is_header else block.predecessors
            states = []
            for source in sources:
                readers[source] -= 1
                own = outputs[source].copy() if readers[source] else outputs.pop(source)
                states.append(self._leave(source.loop, block, own))
            if not states:
                state: State = {self.convention.stack: self.values.stack}
            else:
                state = self._merge(block, states) if states[1:] else states[0]
            if cycle and is_header:
                self._note_slots(cycle, state)
                before = state.copy()
                for key in self.changed[cycle]:
                    state[key] = self.values.node("phi", (), (cycle, key), cycle.mask)
                    if isinstance(key, int) and key in self.paired[cycle]:
                        second = self.values.node("phi", (), (cycle, ~key), cycle.mask)
                        state[key] = self.values.node("pair", (state[key], second))
                state.update(self.pinned.get(cycle, ()))
                entries[cycle] = before, state.copy()
            if block in middles:
                middles[block] = state.copy()
            self._run_block(block, state)
            if block.resumes and cycle in entries and block.resumes.loop is cycle:
                live, middle = self.live[block.resumes], middles.get(block.resumes, {})
                found = next_values(entries[cycle][1], middle, state, live, self.values)
                self.trace.resumed[block] = surely_set(entries[cycle][1], found)
                state.update(found)
            if cycle and cycle.latch is block:
                self._close(cycle, *entries.pop(cycle), state)
            elif block is self.graph.exit:
                self.trace.final = state
            else:
                outputs[block], readers[block] = state, len(set(block.successors))
        self.grew |= len(self.machine.counters) > counters
        return self.trace

    def _close(self, cycle: Cycle, before: State, entered: State, state: State) -> None:
        changed, wanted = self.changed[cycle], self._wanted[cycle]
        new = [
            key
            for key, value in state.items()
            if entered.get(key) is not value and key not in changed
            if type(key) is tuple or key in wanted
        ]
        if new:
            self.grew = True
            changed.update(dict.fromkeys(new))
            self._note(cycle.parent, [key for key in new if type(key) is tuple])
        carried = self.trace.carried[cycle] = []
        for key in changed:
            if key not in entered or key not in state:
                continue
            variable, start = entered[key], before.get(key) or self.machine.initial(key)
            if _low(variable).op == "phi" and _low(variable).data[0] is cycle:
                carried.append(Carried(_low(variable), _low(start), _low(state[key])))
                if self.values.fortran and self.values.optimised:
                    self._note_counter(carried[-1], key)
                if variable.op == "pair":
                    carried.append(Carried(_high(variable), _high(start), _high(state[key])))
                elif self._two_lanes[cycle] and _is_second_sum(variable, state[key]):
                    self.grew |= key not in self.paired[cycle]
                    self.paired[cycle].add(key)

    def _note_counter(self, carried: Carried, key: Key) -> None:
        """The optimiser steps a counter in a register, and keeps a copy in memory for callees."""
        homes = self.machine.homes
        cell = homes.get(carried.variable) if isinstance(key, int) else key
        if cell is None or cell[0] not in self.machine.frames:
            return
        pending = [(carried.next, False)]
        for node, stepped in pending:
            is_own = node.data[1] == cell if node.op == "phi" else homes.get(node) == cell
            if stepped and is_own:
                self.machine.counters.add(cell)
            arms = self.trace.joins.get(node) or (node.args[1:] if node.op == "select" else ())
            if node.op == "exit":
                arms = node.data[1:]
            elif abs(node.constant) == 1 and [n for _, n in node.terms] == [1] and not stepped:
                arms, stepped = node.args, True
            pending += [(arm, stepped) for arm in arms]
            if len(pending) > _MAX_TRACED:
                return

    def _leave(self, cycle: Cycle | None, target: Block, state: State) -> State:
        """Marks the values that are taken out of a loop, as those of its last iteration."""
        while cycle and not cycle.holds(target):
            bit, outer = cycle.bit, cycle.mask & ~cycle.bit
            self.trace.left.setdefault(cycle, []).append(set())
            for key in [key for key, value in state.items() if value.loops & bit]:
                if type(key) is int and key not in self.live[target]:
                    del state[key]
                elif state[key].op == "flags":
                    sides = tuple(self._exit(cycle, side, outer) for side in state[key].args)
                    state[key] = self.values.node("flags", sides, state[key].data)
                else:
                    lanes = state[key].args if key in self.paired[cycle] else ()
                    left = [self._exit(cycle, v, outer) for v in lanes if state[key].op == "pair"]
                    state[key] = (
                        self._pair(*left) if left else self._exit(cycle, _low(state[key]), outer)
                    )
            cycle = cycle.parent
        return state

    def _exit(self, cycle: Cycle, value: Node, outer: int) -> Node:
        if not value.loops & cycle.bit:
            return value
        self.trace.left[cycle][-1].add(value)
        return self.values.node("exit", (), (cycle, value), outer)

    def _merge(self, block: Block, states: list[State]) -> State:
        merged = states[0]
        differing: dict[Key, None] = {}
        for other in states[1:]:
            get = merged.get
            differing.update({key: None for key, value in other.items() if get(key) is not value})
            if merged.keys() != other.keys():
                differing.update({key: None for key in merged if key not in other})
        if block not in self.gates:
            self.gates[block] = gate_of(block)
        live = self.live[block]
        alike: dict[object, tuple[Node, int]] = {}
        for key in differing:
            if type(key) is int and key not in live:
                merged.pop(key, None)
                continue
            found = [state.get(key) for state in states]
            # Only optimised code leaves an argument in its register.
            is_local = self._is_local(key) if type(key) is tuple else not self.values.optimised
            if is_local:  # what one path never set is not read after that path
                fallback = next(value for value in found if value)
            else:
                fallback = self.machine.initial(key)
            choices = [value or fallback for value in found]
            merged[key] = self._related(block, key, list(map(_low, choices)), alike)
            if isinstance(key, int) and any(choice.op == "pair" for choice in choices):
                second = self._join(block, ~key, list(map(_high, choices)))
                merged[key] = self._pair(merged[key], second)
        return merged

    def _is_local(self, cell: Cell) -> bool:
        """An argument on the stack has a value before any path sets it."""
        is_argument = cell[0] == self.values.stack.terms and cell[1] >= 0
        return cell[0] in self.machine.frames and not is_argument

    def _related(
        self, block: Block, key: Key, choices: list[Node], alike: dict[object, tuple[Node, int]]
    ) -> Node:
        """The optimiser may work out both `m` and `m + 4` on each path that sets `m`."""
        if not self.values.optimised or any(x.op == "phi" for c in choices for x in atoms(c)):
            return self._join(block, key, choices)
        offset = choices[0].constant
        form = tuple([(choice.terms, choice.constant - offset) for choice in choices])
        if form not in alike or not any(choice.terms for choice in choices):
            alike[form] = self._join(block, key, choices), offset
        first, start = alike[form]
        return self.values.add(first, self.values.integer(offset - start))

    def _join(self, block: Block, key: Key, choices: list[Node]) -> Node:
        if len(set(choices)) == 1:
            return choices[0]
        if (gate := self.gates[block]) is not None:
            return self._choose(gate, choices)
        joined = self.values.node("join", (), (block, key), block.loop.mask if block.loop else 0)
        self.trace.joins[joined] = choices
        return joined

    def _pair(self, low: Node, high: Node) -> Node:
        return low if low is high else self.values.node("pair", (low, high))

    def _choose(self, gate: Gate, choices: list[Node]) -> Node:
        if isinstance(gate, int):
            return choices[gate]
        branch, taken, other = gate
        self.values.address = branch.code[-1][0]
        condition = self.trace.conditions[branch]
        return self.values.select(
            condition, self._choose(taken, choices), self._choose(other, choices)
        )

    def _run_block(self, block: Block, state: State) -> None:
        machine, values, stack = self.machine, self.values, self.convention.stack
        machine.state, machine.anchor, machine.code = state, block.anchor, block.code
        machine.statements = self.trace.statements[block] = []
        machine.touches = self.trace.touches[block] = []
        machine.recent = self._recent[block] = self._stored_before(block)
        value = machine.value
        if block not in self._written:
            self._written[block] = _writes(block)
        for (address, instruction), writes in zip(block.code, self._written[block], strict=True):
            machine.address = values.address = address
            if instruction.condition is not None:
                condition = machine.scalar(instruction.condition)
                self.trace.conditions[block] = machine.doubts.tested(condition, values)
            if instruction.hides:
                self.trace.hidden.setdefault(block, []).extend(map(value, instruction.hides))
            if len(writes) == 1:  # as most have; it spares a call
                results = [(writes[0][0], value(writes[0][1]))]
            else:
                results = [(register, value(template)) for register, template in writes]
            if instruction.stores or instruction.target or instruction.opaque:
                self._side_effects(block, instruction)
            for register, result in results:
                if register == stack and result.terms not in machine.frames:
                    result = values.node("stack", (), address)
                    machine.frames.add(result.terms)
                state[register] = result
        if block.ending == "call":
            execute_call(machine, block, self.convention)
        elif block.leaves_frame:
            top = state[stack]
            for key in [k for k in state if type(k) is tuple and k[0] == top.terms]:
                if key[1] < top.constant:
                    del state[key]

    def _stored_before(self, block: Block) -> dict[Node, Node]:
        """What every path to it has stored since it last entered or left a loop."""
        before = block.predecessors
        if not before or any(b.loop is not block.loop or b.order >= block.order for b in before):
            return {}
        stored = self._recent[before[0]]
        if not stored or len(stored) > _MAX_RECENT:
            return {}
        others = [self._recent[source] for source in before[1:]]
        return {a: v for a, v in stored.items() if all(other.get(a) is v for other in others)}

    def _side_effects(self, block: Block, instruction: Instruction) -> None:
        machine, target = self.machine, instruction.target
        site = Site(machine.address, block.anchor)
        stores = [(machine.scalar(a), machine.value(v), size) for a, v, size in instruction.stores]
        for address, value, size in stores:
            machine.store(address, value, size, atomic=instruction.atomic)
        if instruction.opaque:
            machine.statements.append(Opaque(site, instruction.mnemonic))
        if target and target[0] == "library":
            arguments = [machine.scalar(part) for part in target[2:]]
            machine.doubts.written(None, elsewhere=True)
            start, _, count = arguments
            if start.terms not in machine.frames:
                end = inf if count.terms else start.constant + count.constant
                machine.spoil(start.terms, start.constant, end)
            machine.statements.append(Call(site, target[1], known_callee(target[1]), arguments))
        elif target and block.ending == "switch":
            self.trace.conditions[block] = machine.scalar(target)


def _writes(block: Block) -> list[Sequence[tuple[int, Template]]]:
    """Those of each instruction, without flags that are set again before they are read."""
    found: list[Sequence[tuple[int, Template]]] = []
    is_read = True
    for _, instruction in reversed(block.code):
        found.append(instruction.writes if is_read else instruction.without_flags)
        is_read = FLAGS in instruction.reads or (is_read and FLAGS not in instruction.sets)
    return found[::-1]


def _slots(code: list[Instruction], frames: set[int]) -> list[tuple[int, int]]:
    slots = []
    for address in [address for instruction in code for address, _, _ in instruction.stores]:
        base, offset = address[1:] if address[0] == "add" else (address, ("int", 0))
        base, offset = (offset, base) if base[0] == "int" else (base, offset)
        base = base[1] if base[0] == "low" else base
        if base[0] == "reg" and base[1] in frames and offset[0] == "int":
            slots.append((base[1], offset[1]))
    return slots


def _low(value: Node) -> Node:
    return value.args[0] if value.op == "pair" else value


def _high(value: Node) -> Node:
    return value.args[1] if value.op == "pair" else value


def _is_second_sum(variable: Node, following: Node) -> bool:
    """Whether a register's second lane may be built on what the register held."""
    parts = walk([following.args[1]] if following.op == "pair" else [], lambda n: n.op != "load")
    return any(part is variable or part.op in ("join", "exit") for part in parts)
