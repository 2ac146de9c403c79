"""What a call passes. Without a prototype, that is what was set just before it."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from lsp_server.binary.program import Arity
from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS
from lsp_server.normalize.flow.blocks import Block
from lsp_server.normalize.flow.evaluate import Evaluator, Key
from lsp_server.normalize.flow.registers import argument_registers
from lsp_server.normalize.flow.values import Node
from lsp_server.normalize.library import Known
from lsp_server.normalize.lift.architectures import Convention
from lsp_server.normalize.lift.instruction import registers_in

_READS_ANY = ("io", "mpi", "blas", "writes", "container", "stop", "memory")
_ACCUMULATING = ("fadd", "fsub", "fmax", "fmin")
_MAX_STACK_ARGUMENTS = 32
_MAX_TEMPORARY = 32
_WORD = 8


class Passed(NamedTuple):
    pointers: list[Node]
    """All that may be one."""
    shown: list[Node]
    unshown: list[Node]
    """As a `Call` has them."""


class Arguments:
    def __init__(
        self,
        machine: Evaluator,
        block: Block,
        convention: Convention,
        known: Known | None,
        written: set[int],
    ) -> None:
        """`written` has the registers that the call's block sets."""
        self._machine, self._block = machine, block
        self._convention, self._known = convention, known
        values, vectors = machine.values, set(convention.float_arguments)
        if block.arity:
            written = self._meant = {*argument_registers(block.arity, convention)}
        elif values.optimised:
            self._meant = written
            written = written - vectors if values.fortran else written  # it passes by address
        else:
            # It also works out in these registers what it stores. An argument is for that alone.
            self._meant = written - _stored_from(block, convention)
            written = written - (vectors & _read_again(block))
        self.written = written
        """The registers that may hold an argument."""
        counts = (known.integers, known.floats) if known else (None, None)
        self.integers = self._first(convention.arguments, self._meant, counts[0])
        self.floats = self._first(convention.float_arguments, written, counts[1])

    def _first(
        self, registers: tuple[int, ...], written: Collection[int], count: int | None = None
    ) -> list[Node]:
        chosen = [x for x in registers if x in written] if count is None else registers[:count]
        return in_registers(self._machine, chosen)

    def declared(self, arity: Arity) -> Passed:
        machine, convention = self._machine, self._convention
        slots = max(arity.integers - len(convention.arguments), 0)
        slots += max(arity.floats - len(convention.float_arguments), 0)
        top = machine.value(("reg", convention.stack))
        found = (machine.state.get((top.terms, top.constant + _WORD * n)) for n in range(slots))
        stacked = [value for value in found if value]
        pointers = in_registers(machine, convention.arguments[: arity.integers]) + stacked
        floats = in_registers(machine, convention.float_arguments[: arity.floats])
        shown = [_referent(machine, value) for value in self.integers] + self.floats
        others = [_referent(machine, value) for value in pointers[len(self.integers) :]]
        return Passed(
            pointers, shown, others + floats[len(self.floats) :] + _fields(machine, pointers)
        )

    def guessed(self) -> Passed:
        machine, block, convention = self._machine, self._block, self._convention
        known, written, integers = self._known, self.written, self.integers
        optimised = machine.values.optimised
        # The first argument may be in place already: as a result, or as the caller's own.
        first = convention.arguments[0]
        unset = {first} - written if optimised or first == convention.results[0] else set()
        if optimised and block.loop and _pushes(block, convention):
            written = written | {*convention.arguments[1:]}  # full, whether set here or earlier
        saved = _saved_addresses(machine, block, convention) if optimised and block.loop else set()
        passed = self._first(convention.arguments, written | unset | saved)
        passed += _stack_arguments(machine, block, convention, written)
        spilled = _spilled(machine, block, convention) if optimised else set()
        copies = known is not None and known.effect == "copy"
        shown = [value if copies else _referent(machine, value) for value in integers]
        shown += [x for x in self.floats if x not in spilled or x.op not in _ACCUMULATING]
        if known and known.effect not in _READS_ANY:
            return Passed(passed, shown, [])
        unmeant = self._first(convention.arguments, written - self._meant)
        given = [x for x in passed[len(unset) :] if x not in spilled]
        given = [x for x in given if optimised or x not in unmeant or x in integers]
        unshown = [_referent(machine, value) for value in given]
        unshown += (_imaginary_parts if machine.values.fortran else _fields)(machine, given)
        # What a search found may be in its register already.
        unshown += [value for value in passed[: len(unset)] if _is_left_by_loop(value)]
        unshown += self._first(convention.float_arguments, written - _read_again(block))
        return Passed(passed, shown, unshown)


def in_registers(machine: Evaluator, registers: Iterable[int]) -> list[Node]:
    return [machine.scalar(("reg", register)) for register in registers]


def _imaginary_parts(machine: Evaluator, passed: list[Node]) -> list[Node]:
    """A complex value is passed in a temporary, both parts of which were set just before."""
    cells = {cell for cell, how in machine.touches if how == "write" and cell[0] in machine.frames}
    cells -= {cell for cell, how in machine.touches if how == "read"}
    firsts = [x for x in passed if (x.terms, x.constant) in cells and not x.constant % _WORD]
    seconds = [(x.terms, x.constant + size) for x in firsts for size in (_WORD // 2, _WORD)]
    return [machine.state[cell] for cell in seconds if cell in cells and cell in machine.state]


def _fields(machine: Evaluator, passed: list[Node]) -> list[Node]:
    """The later ones of a temporary, as in `f(Point(x, y))`. They end at the next variable."""
    named, found = machine.values.named, []
    temporaries = (x for x in passed if named and x.terms == machine.values.stack.terms)
    for start in (x for x in temporaries if x.constant not in named and machine.is_private(x)):
        for offset in range(start.constant + 4, start.constant + _MAX_TEMPORARY, 4):
            if offset in named:
                break
            value = machine.state.get((start.terms, offset))
            found += [value] if value and value.op not in ("phi", "changed") else []
    return found


def _is_left_by_loop(value: Node) -> bool:
    arms = value.args[1:] if value.op == "select" else (value,)
    return any(arm.op == "exit" and arm.data[1].op in ("select", "join") for arm in arms)


def _read_again(block: Block) -> set[int]:
    """The registers whose last value the block itself has a use for."""
    read: set[int] = set()
    for _, instruction in block.code:
        read |= instruction.reads if instruction.flow == "next" else set()
        read -= instruction.sets
    return read


def _stored_from(block: Block, convention: Convention) -> set[int]:
    """The registers whose last value was stored outside the frame, where no argument is saved."""
    found: set[int] = set()
    for _, instruction in block.code[:-1]:
        if instruction.stores and instruction.reads.isdisjoint(
            (convention.stack, convention.frame)
        ):
            found |= registers_in(tuple(value for _, value, _ in instruction.stores))
        found -= instruction.sets
    return found


def _spilled(machine: Evaluator, block: Block, convention: Convention) -> set[Node]:
    """The numbers that were just saved from a register that the call may spoil."""
    cells = [cell for cell, how in machine.touches if how == "write" and cell[0] in machine.frames]
    written = {register for _, instruction in block.code for register in instruction.sets}
    homes: list[Key] = [*cells, *(written - {*convention.float_arguments})]
    return {x for home in homes if (x := machine.state.get(home)) and x.op in FLOAT_OPERATIONS}


def _saved_addresses(machine: Evaluator, block: Block, convention: Convention) -> set[int]:
    """A local's address may stay in its register all through a loop, and be saved over the call."""
    stored = registers_in(tuple(value for _, i in block.code[:-1] for _, value, _ in i.stores))
    held = ((x, machine.state.get(x)) for x in stored.intersection(convention.arguments))
    return {register for register, value in held if value and value.terms in machine.frames}


def _stack_arguments(
    machine: Evaluator, block: Block, convention: Convention, written: set[int]
) -> list[Node]:
    """They were stored just before. What lies above the pushed ones is the caller's own."""
    if convention.arguments[-1] not in written:  # the registers fill up first
        return []
    top = machine.value(("reg", convention.stack))
    pushes = _pushes(block, convention)
    stored = {cell for cell, how in machine.touches if how == "write"}
    found = []
    for slot in range(pushes if pushes and machine.values.optimised else _MAX_STACK_ARGUMENTS):
        cell = top.terms, top.constant + _WORD * slot
        if cell not in machine.state or cell not in stored:
            break
        found.append(machine.state[cell])
    return found


def _pushes(block: Block, convention: Convention) -> int:
    return sum(bool(i.stores) and convention.stack in i.sets for _, i in block.code[:-1])


def _referent(machine: Evaluator, value: Node) -> Node:
    """Fortran passes a scalar by the address of a temporary."""
    if value.terms in machine.frames:
        return machine.state.get((value.terms, value.constant), value)
    return value
