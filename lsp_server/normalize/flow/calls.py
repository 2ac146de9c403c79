"""The effect of a call that was not inlined."""

from collections.abc import Iterable
from math import inf

from lsp_server.binary.names import is_internal
from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS, Algebra
from lsp_server.normalize.flow.blocks import Block
from lsp_server.normalize.flow.evaluate import Evaluator, Key
from lsp_server.normalize.flow.liveness import Cell
from lsp_server.normalize.flow.values import Node
from lsp_server.normalize.library import Known, known_callee, string_member
from lsp_server.normalize.lift.architectures import Convention
from lsp_server.normalize.lift.instruction import EQUAL, registers_in
from lsp_server.normalize.loopnest.statements import Call, Read, Site

_LEAVES_ARGUMENTS = ("reads", "memory")
_SETS_ONLY_FIRST = ("write", "append")
_RETURNS_FIRST = ("strcpy", "strncpy", "strcat", "strncat")
_READS_ANY = ("io", "mpi", "blas", "writes", "container", "stop", "memory")
_ACCUMULATING = ("fadd", "fsub", "fmax", "fmin")
_MAX_STACK_ARGUMENTS = 32
_MAX_EXPONENT = 16
_MAX_COMPARED = 256
_MAX_LITERAL = 3
_INTEGER_BYTES = 4
_MAX_AGGREGATE_CELLS = 64
_HOST_BYTES = 256  # as far as the record of a host's variables is taken to reach
_STRING_SIZE = 8  # where libstdc++'s string has its length, after the address of its characters
_IOSTAT = 40  # where gfortran's I/O parameter block has the address of that variable


def execute_call(machine: Evaluator, block: Block, convention: Convention) -> None:
    values, state = machine.values, machine.state
    symbol = values.image.callee(block.callee) if block.callee else None
    known = known_callee(symbol) if symbol else None
    if symbol and (member := string_member(symbol)):
        state[convention.results[0]] = _read_string(machine, member, convention)
        return
    written = {register for _, instruction in block.code for register in instruction.sets}
    pointer = block.code[-1][1].target if block.code and not block.callee else None
    chosen = None
    if pointer and pointer[0] == "reg":  # it holds the callee's address
        written.discard(pointer[1])
        chosen = machine.scalar(pointer)
    elif pointer and block.loop:
        machine.value(pointer)  # other builds read it with an instruction of its own
    # Unoptimised code also works out in these registers what it stores.
    meant = written if values.optimised else written - _stored_from(block, convention)
    integers = _arguments(machine, convention.arguments, meant, known.integers if known else None)
    if not values.optimised:  # an argument is set for that alone
        written -= set(convention.float_arguments) & _read_again(block)
    elif values.fortran:  # it seldom passes a number in a register
        written -= set(convention.float_arguments)
    floats = _arguments(
        machine, convention.float_arguments, written, known.floats if known else None
    )
    loops = block.loop.mask if block.loop else 0
    registers = (*convention.results, *convention.float_results)
    _raise_doubts(machine, symbol, known, written - {convention.stack, convention.frame})
    if known and known.effect == "math":
        if symbol == "cabsf":  # it gets both parts of its number in one register
            floats += [machine.halves[value] for value in floats if value in machine.halves]
        arguments = tuple([values.as_float(value, 8) for value in floats] + integers)
        state.update(dict.fromkeys(registers, _math(machine, known, arguments)))
        state[convention.float_results[1]] = values.node("math", arguments, "imaginary")
        if symbol and "sincos" in symbol:
            for register, name in zip(convention.arguments, ("sin", "cos"), strict=False):
                where = machine.value(("reg", register))
                machine.store(where, values.node("math", arguments, name), 8)
        return
    compared = _short_length(machine, convention, known.length if known else None)
    compared = compared or _short_literal(machine, symbol, convention)
    # The first argument may be in place already: as a result, or as the caller's own.
    first = convention.arguments[0]
    destination = machine.scalar(("reg", first))
    unset = {first} - written if values.optimised or first == registers[0] else set()
    if values.optimised and block.loop and _pushes(block, convention):
        written |= set(convention.arguments[1:])  # they are full, whether set here or earlier
    passed = _arguments(machine, convention.arguments, written | unset, None)
    passed += _stack_arguments(machine, block, convention, written)
    local = [value for value in passed if value.terms in machine.frames]
    machine.touches += [((value.terms, value.constant), "pass") for value in local]
    copies = known is not None and known.effect == "copy"
    machine.escape([] if copies else passed)
    spilled = _spilled(machine, block, convention) if values.optimised else set()
    shown = [value if copies else _referent(machine, value) for value in integers]
    shown += [value for value in floats if value not in spilled or value.op not in _ACCUMULATING]
    unshown = []
    if not known or known.effect in _READS_ANY:
        unmeant = _arguments(machine, convention.arguments, written - meant, None)
        given = [x for x in passed[len(unset) :] if x not in spilled]
        given = [x for x in given if values.optimised or x not in unmeant or x in integers]
        unshown = [_referent(machine, value) for value in given]
        # What a search found may be in its register already.
        unshown += [value for value in passed[: len(unset)] if _is_left_by_loop(value)]
        unread = written - _read_again(block)
        unshown += _arguments(machine, convention.float_arguments, unread, None)
    if known and (copies or known.token in _SETS_ONLY_FIRST):
        local = [value for value in passed[:1] if value.terms in machine.frames]
    elif known:  # `read` may as well set a global, or what an argument points to
        local += [x for x in passed if x not in local and x.terms and machine.cell(x) in state]
    if known and known.token not in _SETS_ONLY_FIRST and known.effect not in _LEAVES_ARGUMENTS:
        local += _cells_behind(machine, passed[:1] if copies else passed)
    if known and known.effect == "io" and values.fortran and passed:
        status = state.get((passed[0].terms, passed[0].constant + _IOSTAT))
        local += [status] if status and status.terms and machine.cell(status) else []
    if not known or known.effect not in _LEAVES_ARGUMENTS:
        _change(machine, block, local, loops, everything=not known)
    results = tuple(values.node("result", (), (block.order, n), loops) for n in range(4))
    target = values.image.function_at.get(block.callee or 0)
    for register, result in zip(registers, results, strict=True):
        # gcc keeps values in any register that it can see a local callee leave alone.
        is_first = register in (registers[0], registers[2])
        if target is None or (is_first and register not in block.spares):
            state[register] = result
    if target is None and convention.arguments[0] != registers[0]:
        state[convention.arguments[0]] = values.zero
    if copies or symbol in _RETURNS_FIRST:
        state[registers[0]] = destination
    machine.recent.clear()
    machine.has_called |= not known
    site = Site(machine.address, machine.anchor)
    call = Call(site, symbol, known, shown, results, block.callee, unshown, chosen)
    machine.statements.append(call)
    machine.statements += [Read(site, x, compared) for x in integers if compared and x.loops]


def _raise_doubts(
    machine: Evaluator, symbol: str | None, known: Known | None, written: set[int]
) -> None:
    """`frexp` sets a variable too, and a contained procedure those in its host's record."""
    found = (machine.state.get(register) for register in written)
    pointers = [value for value in found if value and value.terms in machine.frames]
    is_math = known is not None and known.effect == "math"
    if pointers or not is_math:
        machine.doubts.written(None, elsewhere=True)
    if not known:
        machine.doubts.stale |= machine.doubts.kept
    if machine.values.optimised or not (is_math or (symbol and is_internal(symbol))):
        return
    for pointer in pointers:
        machine.spoil(
            pointer.terms, pointer.constant, pointer.constant + (1 if is_math else _HOST_BYTES)
        )


def _is_left_by_loop(value: Node) -> bool:
    arms = value.args[1:] if value.op == "select" else (value,)
    return any(arm.op == "exit" and arm.data[1].op in ("select", "join") for arm in arms)


def _read_string(machine: Evaluator, member: str, convention: Convention) -> Node:
    """What a member of `std::string` returns. Unoptimised code leaves those to libstdc++."""
    values = machine.values
    text, index = _arguments(machine, convention.arguments, set(), 2)
    if member in ("size", "length", "empty"):
        size = machine.load(values.add(text, values.integer(_STRING_SIZE)), 8)
        return values.compare(EQUAL, 0, size, values.zero) if member == "empty" else size
    data = machine.load(text, 8)
    if member in ("end", "cend"):
        return values.add(data, _read_string(machine, "size", convention))
    return values.add(data, index) if member == "at" else data


def _cells_behind(machine: Evaluator, pointers: list[Node]) -> list[Node]:
    """A callee that is given a field or an element may set those that follow it."""
    starts = [x for x in pointers if x.terms and x.terms not in machine.frames and not x.loops]
    return [
        machine.values.polynomial(*key)
        for key in (machine.state if starts else ())
        if type(key) is tuple
        if any(key[0] == x.terms and 0 < key[1] - x.constant < _reach(x, machine) for x in starts)
    ]


def _reach(pointer: Node, machine: Evaluator) -> float:
    """How many bytes from here on may belong to the same variable."""
    values = machine.values
    if pointer.terms != values.origin.terms:
        return inf
    symbol = values.image.object_at(pointer.constant)
    return symbol.address + symbol.size - pointer.constant if symbol else 0


def _short_length(machine: Evaluator, convention: Convention, argument: int | None) -> int:
    """That of a text so short that some builds compare it without a call, or else 0."""
    if argument is None:
        return 0
    size = machine.scalar(("reg", convention.arguments[argument]))
    return size.constant if not size.terms and 0 < size.constant <= _MAX_COMPARED else 0


def _short_literal(machine: Evaluator, symbol: str | None, convention: Convention) -> int:
    """The same for a comparison with a text in the source."""
    if symbol not in ("strcmp", "strncmp"):
        return 0
    values = machine.values
    *texts, most = _arguments(machine, convention.arguments, set(), 3)
    fixed = [x.constant for x in texts if x.terms in ((), values.origin.terms)]
    sizes = [values.image.constant(at, _MAX_LITERAL).find(0) + 1 for at in fixed]
    sizes += [most.constant] if symbol == "strncmp" and fixed and not most.terms else []
    return min((size for size in sizes if 0 < size <= _MAX_LITERAL), default=0)


def _math(machine: Evaluator, known: Known, arguments: tuple[Node, ...]) -> Node:
    """At -O0 these are calls, and at -O2 instructions."""
    if known.token in ("sqrt", "fabs", "round") and len(arguments) == 1:
        return machine.values.floating(known.token, 8, *arguments)
    if known.token == "pow" and known.integers == 1 and not arguments[1].terms:
        values, exponent = machine.values, arguments[1].constant
        if 0 < abs(exponent) <= _MAX_EXPONENT:
            power = _power(values, arguments[0], abs(exponent))
            one = values.node("real", (), "1")
            return power if exponent > 0 else values.floating("fdiv", 8, one, power)
    if known.token in ("fmax", "fmin"):
        return machine.values.floating(known.token, 8, *arguments)
    return machine.values.node("math", arguments, known.token)


def _power(values: Algebra, base: Node, exponent: int) -> Node:
    if exponent == 1:
        return base
    first = 1 if exponent % 2 else exponent // 2
    return values.floating("fmul", 8, *(_power(values, base, n) for n in (first, exponent - first)))


def _arguments(
    machine: Evaluator, registers: tuple[int, ...], written: set[int], count: int | None
) -> list[Node]:
    """With no prototype at hand, the arguments are the registers that were set just before."""
    if count is not None:
        return [machine.scalar(("reg", register)) for register in registers[:count]]
    return [machine.scalar(("reg", register)) for register in registers if register in written]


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
        cell = top.terms, top.constant + 8 * slot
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


def _copied_globals(machine: Evaluator) -> set[Cell]:
    """The integers that were saved before a call, as in `old = n; f(); if (n != old)`."""
    origin = machine.values.origin.terms
    loads = (x for x in machine.state.values() if x.op == "load" and x.data == _INTEGER_BYTES)
    cells = {(x.args[0].terms, x.args[0].constant) for x in loads if x.args[0].terms == origin}
    return cells - machine.state.keys()


def _change(
    machine: Evaluator, block: Block, local: list[Node], loops: int, *, everything: bool
) -> None:
    """Marks the cells that the callee may have written."""
    state = machine.state
    cells: dict[Cell, bool] = {}
    for pointer in local:
        aggregate = machine.aggregate_at(pointer)
        start, end = aggregate or (pointer.constant, pointer.constant + 1)
        offsets: Iterable[int] = range(start, end, 4)
        if end - start > 4 * _MAX_AGGREGATE_CELLS:
            offsets = [offset for _, offset in machine.cells_in(pointer.terms, start, end)]
        for offset in sorted({pointer.constant, *offsets}):
            cells[pointer.terms, offset] = aggregate is None
        own = pointer.terms, pointer.constant
        state.setdefault(own, machine.initial(own))
    if everything:
        for cell in () if loops else _copied_globals(machine):
            state[cell] = machine.values.load(machine.values.polynomial(*cell), _INTEGER_BYTES)
        cells |= {
            key: False for key in state if type(key) is tuple and key[0] not in machine.frames
        }
    for cell, alone in cells.items():
        value = None if cell in machine.counters else state.get(cell)
        if value is not None and not (value.op == "changed" and value.loops == loops):
            data = block.order, cell, alone
            state[cell] = machine.values.node("changed", (value,), data, loops)
            machine.homes[state[cell]] = cell
