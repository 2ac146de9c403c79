"""Finds the arguments of a local function that are constants at all its calls.

The optimiser builds those into the function, and drops or unrolls the loops that they decide.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from math import prod

from lsp_server.binary.image import Symbol
from lsp_server.binary.program import Variable
from lsp_server.normalize.flow.algebra import Algebra
from lsp_server.normalize.flow.blocks import RawBlock, Routine
from lsp_server.normalize.flow.evaluate import Evaluator, Key, State
from lsp_server.normalize.flow.routines import MAX_FUNCTION_BYTES, Routines
from lsp_server.normalize.flow.statics import addresses_in
from lsp_server.normalize.flow.trips import MAX_TRIPS
from lsp_server.normalize.flow.values import Node
from lsp_server.normalize.lift.elements import INTEGER_BYTES
from lsp_server.normalize.lift.instruction import Instruction, Template

_MAX_STACK_ARGUMENTS = 16
_WORD = 8
_MAX_SIZE = 1 << 16


class Callers:
    """Only of unoptimised code, which sets each argument just before its call."""

    def __init__(self, routines: Routines, variables: Mapping[int, Sequence[Variable]]) -> None:
        """`variables` has those of each function, by its address."""
        self._variables = variables
        self._routines = routines
        self._image = routines.image
        self._convention = routines.convention
        self._values = Algebra(routines.image, 0, fortran=False, optimised=True)
        self._fixed: dict[int, State] = {}
        self._frames: dict[int, State] = {}

    def prologues(self, routine: Routine) -> list[Instruction]:
        """Each sets such arguments, as if the function did that first.

        The first has those that all calls agree on. A second adds the sizes of the largest call.
        """
        same = self._arguments(routine)
        sizes = self._largest(routine) if routine.symbol.address in self._fixed else {}
        return [self._setting(x) for x in (same, *([same | sizes] if sizes else []))]

    def lengths_at(self, caller: Symbol, call: RawBlock, *, optimised: bool) -> Instruction | None:
        """Sets the arguments of one call that may be the length of a short loop."""
        routine = None if optimised else self._routines.at(caller.address)
        if routine:
            passed = self._passed(routine, call)
        else:
            passed = self._constants(call, {self._convention.stack: self._values.stack})
        lengths = {
            key: value
            for key, value in passed.items()
            if key not in self._convention.float_arguments and self._is_length(value)
        }
        return self._setting(lengths) if lengths else None

    def _is_length(self, value: Node) -> bool:
        """Fortran passes the address of one."""
        number = self._values.load(value, INTEGER_BYTES) if value.terms else value
        return not number.terms and 0 < number.constant <= MAX_TRIPS

    def is_called_once(self, symbol: Symbol) -> bool:
        """The optimiser inlines such a function, however long it is."""
        is_local = symbol.local and not self._image.linked
        return is_local and len(self._calls.get(symbol.address, ())) == 1

    def _largest(self, routine: Routine) -> State:
        """Of the numbers that differ between its calls, and that are never a flag's 0."""
        calls = [self._passed(*call) for call in self._calls.get(routine.symbol.address, ())]
        keys = [
            key
            for key in (calls[0] if calls else ())
            if key not in self._arguments(routine) and key not in self._convention.float_arguments
            if all(
                key in x and not x[key].terms and 0 < x[key].constant <= _MAX_SIZE for x in calls
            )
        ]
        sizes = [{key: call[key] for key in keys} for call in calls]
        return max(sizes, key=lambda x: prod(size.constant for size in x.values()), default={})

    def _setting(self, arguments: State) -> Instruction:
        writes, stores = [], []
        for key, value in arguments.items():
            constant = "global" if value.terms else "int", value.constant
            if isinstance(key, int):
                writes.append((key, constant))
            else:
                place = "add", ("reg", self._convention.stack), ("int", key[1])
                stores.append((place, constant, _WORD))
        return Instruction(0, "enter", tuple(writes), tuple(stores))

    def _arguments(self, routine: Routine) -> State:
        address = routine.symbol.address
        # In a linked file, all of the program would have to be decoded.
        if address not in self._fixed and routine.symbol.local and not self._image.linked:
            self._fixed[address] = {}  # the answer within a recursion
            first, *others = [self._passed(*call) for call in self._calls.get(address, ())] or [{}]
            self._fixed[address] = {
                key: value
                for key, value in first.items()
                if all(other.get(key) is value for other in others)
            }
        return self._fixed.get(address, {})

    def _passed(self, caller: Routine, call: RawBlock) -> State:
        """The constants that a call passes, by where its callee finds them."""
        is_entry = call is caller.blocks[caller.symbol.address]
        return self._constants(call, self._on_entry(caller) if is_entry else self._frame(caller))

    def _constants(self, call: RawBlock, before: State) -> State:
        convention, values = self._convention, self._values
        state = self._run(call, before)
        top = state[convention.stack]
        found: dict[Key, Node | None] = {
            register: state.get(register)
            for register in (*convention.arguments, *convention.float_arguments)
        }
        for offset in range(0, _MAX_STACK_ARGUMENTS * _WORD, _WORD):
            cell = top.terms, top.constant + offset
            if cell in before or cell not in state or convention.arguments[-1] not in state:
                break
            found[values.stack.terms, offset + convention.return_address_bytes] = state[cell]
        lanes = {key: x.args[0] if x.op == "pair" else x for key, x in found.items() if x}
        return {key: value for key, value in lanes.items() if self._is_constant(value)}

    def _is_constant(self, value: Node) -> bool:
        """A number, or the address of one or of a function."""
        is_address = value.terms == self._values.origin.terms
        return not value.terms or (is_address and bool(self._image.constant(value.constant, 1)))

    def _on_entry(self, routine: Routine) -> State:
        return self._arguments(routine) | {self._convention.stack: self._values.stack}

    def _frame(self, routine: Routine) -> State:
        """Its frame, with the variables that are only ever set to one constant."""
        address, convention = routine.symbol.address, self._convention
        if address not in self._frames:
            state = self._run(routine.blocks[address], self._on_entry(routine))
            pointers: State = {
                x: state[x] for x in (convention.stack, convention.frame) if x in state
            }
            frame = self._frames[address] = pointers.copy()
            for start, offsets in self._set_once(routine, pointers).items():
                after = state if start == address else self._run(routine.blocks[start], frame)
                cells = ((self._values.stack.terms, offset) for offset in offsets)
                frame |= {x: after[x] for x in cells if x in after and self._is_constant(after[x])}
        return self._frames[address]

    def _set_once(self, routine: Routine, pointers: State) -> dict[int, set[int]]:
        """For each block in turn, the variables that it alone sets and that nothing points to."""
        entry = routine.symbol.address
        code = {
            start: [i for _, i in routine.blocks[start].code] for start in sorted(routine.blocks)
        }
        taken = _places([x for own in code.values() for i in own for _, x in i.writes], pointers)
        stored = {
            start: _places([place for i in own for place, _, _ in i.stores], pointers)
            for start, own in code.items()
        }
        scalars = {x.frame for x in self._variables.get(entry, ()) if x.kind != "aggregate"}
        # What lies above an address that is taken may be a part of the same variable.
        exposed = min(taken, default=0)
        counts = Counter(offset for offsets in stored.values() for offset in offsets)
        fixed = {
            offset
            for offset, count in counts.items()
            if count == 1 and (offset < exposed or (offset in scalars and offset not in taken))
        }
        # An argument on the stack is not stored.
        passed = {key[1] for key in self._arguments(routine) if isinstance(key, tuple)}
        stored[entry] = stored[entry] & fixed | passed - counts.keys()
        return {
            start: found
            for start, offsets in stored.items()
            if (found := offsets if start == entry else offsets & fixed)
        }

    def _run(self, block: RawBlock, before: State) -> State:
        machine = Evaluator(self._values, ())
        state = machine.state = before.copy()
        for machine.address, instruction in block.code[: -1 if block.ending == "call" else None]:
            results = [(key, machine.value(value)) for key, value in instruction.writes]
            for place, value, size in instruction.stores:
                machine.store(machine.scalar(place), machine.value(value), size)
            state.update(results)
        return state

    @cached_property
    def _calls(self) -> dict[int, list[tuple[Routine, RawBlock]]]:
        """Those of each function that nothing can reach in another way."""
        image = self._image
        routines = [self._routines.small(x.address, MAX_FUNCTION_BYTES) for x in image.functions]
        if not all(routines):  # one that was not decoded may call any
            return {}
        calls: dict[int, list[tuple[Routine, RawBlock]]] = {}
        named = set(image.pointers.values())
        for routine in filter(None, routines):
            for call in routine.calls:
                calls.setdefault(call.callee or 0, []).append((routine, call))
            for at, instruction in (pair for x in routine.blocks.values() for pair in x.code):
                if not instruction.reads:
                    named.update(address for address, _ in addresses_in(instruction.writes, at))
        return {
            address: found
            for address, found in calls.items()
            if address in image.function_at
            and address not in named
            and not image.points_to(address)
        }


def _places(addresses: list[Template], pointers: State) -> set[int]:
    """Those of them that lie in the frame, as offsets from the stack pointer on entry."""
    return {
        pointers[address[1][1]].constant + address[2][1]
        for address in addresses
        if address[0] == "add" and address[1][0] == "reg" and address[2][0] == "int"
        if address[1][1] in pointers
    }
