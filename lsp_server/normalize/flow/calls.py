"""The effect of a call that was not inlined."""

import re
from collections.abc import Iterable
from math import inf

from lsp_server.binary.names import is_internal
from lsp_server.normalize.flow.algebra import Algebra
from lsp_server.normalize.flow.arguments import Arguments, in_registers
from lsp_server.normalize.flow.blocks import Block
from lsp_server.normalize.flow.evaluate import Evaluator
from lsp_server.normalize.flow.formats import format_arity
from lsp_server.normalize.flow.liveness import Cell
from lsp_server.normalize.flow.long_doubles import long_arguments, return_long
from lsp_server.normalize.flow.values import Node
from lsp_server.normalize.library import FIRST_STRIDE, LOCATION, Known, known_callee, string_member
from lsp_server.normalize.lift.architectures import Convention
from lsp_server.normalize.lift.elements import INTEGER_BYTES
from lsp_server.normalize.lift.instruction import EQUAL
from lsp_server.normalize.loopnest.statements import Call, Read, Site

_LEAVES_ARGUMENTS = ("reads", "memory")
_SETS_ONLY_FIRST = ("write", "append")
_INPUTS = ("read", "scan")
_RETURNS_FIRST = ("strcpy", "strncpy", "strcat", "strncat")
_PACKED = re.compile(r"__(?:mul|div)sc3|c(?:sqrt|exp|log|sin|cos|pow)f")
"""A single-precision complex number is passed and returned in one register."""
_EXTENDED = re.compile(r"(?!ceil$|creal$)\w+l")
"""The functions of the maths library that take a long double."""
_MAX_EXPONENT = 16
_MAX_COMPARED = 256
_MAX_LITERAL = 3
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
    text = symbol == "strlen" and values.node(
        "length", (*in_registers(machine, convention.arguments[:1]),)
    )
    if text and text in machine.recent:  # as in a macro for a maximum, where optimised code has one
        state[convention.results[0]] = machine.recent[text]
        return
    written = {register for _, instruction in block.code for register in instruction.sets}
    pointer = block.code[-1][1].target if block.code and not block.callee else None
    chosen = None
    if pointer and pointer[0] == "reg":  # it holds the callee's address
        written.discard(pointer[1])
        chosen = machine.scalar(pointer)
    elif pointer and block.loop:
        machine.value(pointer)  # other builds read it with an instruction of its own
    arguments = Arguments(machine, block, convention, known, written)
    integers, floats = arguments.integers, arguments.floats
    loops = block.loop.mask if block.loop else 0
    registers = (*convention.results, *convention.float_results)
    _raise_doubts(machine, symbol, known, arguments.written - {convention.stack, convention.frame})
    if known and known.effect == "math":
        is_long = convention.long_stack and known.floats and _EXTENDED.fullmatch(symbol or "")
        is_packed = _PACKED.fullmatch(symbol or "")
        if (is_packed and not machine.values.optimised) or symbol == "cabsf":
            floats += [machine.halves[value] for value in floats if value in machine.halves]
        # A constant of single precision leaves the upper half of its register empty.
        sizes = [4 if abs(value.constant) < 1 << 32 else 8 for value in floats]
        numbers = (*map(values.as_float, floats, sizes), *integers)
        if is_long:
            numbers = long_arguments(machine, convention)[: known.floats]
        result = _math(machine, known, numbers, 4 if symbol == "fmaf" else 8)
        state.update(dict.fromkeys(registers, result))
        if is_long:
            return_long(machine, result, convention)
        state[convention.float_results[1]] = values.node("math", numbers, "imaginary")
        if is_packed:
            machine.halves[state[registers[0]]] = state[convention.float_results[1]]
        if symbol and "sincos" in symbol:
            for register, name in zip(convention.arguments, ("sin", "cos"), strict=False):
                where = machine.value(("reg", register))
                machine.store(where, values.node("math", numbers, name), 8)
        return
    compared = _short_length(machine, convention, known.length if known else None)
    compared = compared or _short_literal(machine, symbol, convention)
    destination = machine.scalar(("reg", convention.arguments[0]))
    arity = block.arity or (format_arity(machine, symbol, convention) if known else None)
    passed, shown, unshown = arguments.declared(arity) if arity else arguments.guessed()
    local = [value for value in passed if value.terms in machine.frames]
    machine.touches += [((value.terms, value.constant), "pass") for value in local]
    copies = known is not None and known.effect == "copy"
    machine.escape([] if copies else passed)
    if known and (copies or known.token in _SETS_ONLY_FIRST):
        local = [value for value in passed[:1] if value.terms in machine.frames]
    elif known:  # `read` may as well set a global, or what an argument points to
        local += [x for x in passed if x not in local and x.terms and machine.cell(x) in state]
    if known and known.token not in _SETS_ONLY_FIRST and known.effect not in _LEAVES_ARGUMENTS:
        local += _cells_behind(machine, passed[:1] if copies else passed)
    if known and known.effect == "io" and values.fortran and passed:
        status = state.get((passed[0].terms, passed[0].constant + _IOSTAT))
        local += [status] if status and status.terms and machine.cell(status) else []
    if values.fortran and symbol and LOCATION.fullmatch(symbol):
        unshown = _first_stride(machine, convention)
    if not known or known.effect not in _LEAVES_ARGUMENTS:
        _change(machine, block, local, loops, known)
    results = tuple(values.node("result", (), (block.order, n), loops) for n in range(4))
    target = values.image.function_at.get(block.callee or 0)
    for register, result in zip(registers, results, strict=True):
        # gcc keeps values in any register that it can see a local callee leave alone.
        is_first = register in (registers[0], registers[2])
        if target is None or (is_first and register not in block.spares):
            state[register] = result
    if convention.long_stack and convention.long_result in state:
        unshown = [*unshown, *long_arguments(machine, convention)]
        return_long(machine, results[2], convention)
    if target is None and convention.arguments[0] != registers[0]:
        state[convention.arguments[0]] = values.zero
    if copies or symbol in _RETURNS_FIRST:
        state[registers[0]] = destination
    machine.recent.clear()
    if text:
        machine.recent[text], machine.has_text = results[0], True
    machine.has_called |= not known
    site = Site(machine.address, machine.anchor)
    call = Call(site, symbol, known, shown, results, block.callee, unshown, chosen)
    call.is_exact = arity is not None
    machine.statements.append(call)
    machine.statements += [Read(site, x, compared) for x in integers if compared and x.loops]


def _first_stride(machine: Evaluator, convention: Convention) -> list[Node]:
    """That in the descriptor which is a call's second argument, if the function made that."""
    descriptor = machine.scalar(("reg", convention.arguments[1]))
    stride = machine.state.get((descriptor.terms, descriptor.constant + FIRST_STRIDE))
    return [stride] if stride and descriptor.terms in machine.frames else []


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


def _read_string(machine: Evaluator, member: str, convention: Convention) -> Node:
    """What a member of `std::string` returns. Unoptimised code leaves those to libstdc++."""
    values = machine.values
    text, index = in_registers(machine, convention.arguments[:2])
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
    *texts, most = in_registers(machine, convention.arguments[:3])
    fixed = [x.constant for x in texts if x.terms in ((), values.origin.terms)]
    sizes = [values.image.constant(at, _MAX_LITERAL).find(0) + 1 for at in fixed]
    sizes += [most.constant] if symbol == "strncmp" and fixed and not most.terms else []
    return min((size for size in sizes if 0 < size <= _MAX_LITERAL), default=0)


def _math(machine: Evaluator, known: Known, arguments: tuple[Node, ...], size: int) -> Node:
    """At -O0 these are calls, and at -O2 instructions."""
    if known.token in ("sqrt", "fabs", "round") and len(arguments) == 1:
        return machine.values.floating(known.token, 8, *arguments)
    if known.token == "pow" and known.integers == 1 and not arguments[1].terms:
        values, exponent = machine.values, arguments[1].constant
        if 0 < abs(exponent) <= _MAX_EXPONENT:
            power = _power(values, arguments[0], abs(exponent))
            one = values.node("real", (), "1")
            return power if exponent > 0 else values.floating("fdiv", 8, one, power)
    if known.token == "fma" and len(arguments) == 3:
        product = machine.values.floating("fmul", size, *arguments[:2])
        return machine.values.floating("fadd", size, product, arguments[2])
    if known.token in ("fmax", "fmin") and len(arguments) == 2:
        return machine.values.floating(known.token, 8, *arguments)
    return machine.values.node("math", arguments, known.token)


def _power(values: Algebra, base: Node, exponent: int) -> Node:
    if exponent == 1:
        return base
    first = 1 if exponent % 2 else exponent // 2
    return values.floating("fmul", 8, *(_power(values, base, n) for n in (first, exponent - first)))


def _copied_globals(machine: Evaluator) -> set[Cell]:
    """The integers that were saved before a call, as in `old = n; f(); if (n != old)`."""
    origin = machine.values.origin.terms
    loads = (x for x in machine.state.values() if x.op == "load" and x.data == INTEGER_BYTES)
    cells = {(x.args[0].terms, x.args[0].constant) for x in loads if x.args[0].terms == origin}
    return cells - machine.state.keys()


def _change(
    machine: Evaluator, block: Block, local: list[Node], loops: int, known: Known | None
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
        cells[own] |= pointer.terms in machine.frames and pointer.constant in machine.values.scalars
        state.setdefault(own, machine.initial(own))
    if not known:
        for cell in () if loops else _copied_globals(machine):
            state[cell] = machine.values.load(machine.values.polynomial(*cell), INTEGER_BYTES)
        cells |= {
            key: False for key in state if type(key) is tuple and key[0] not in machine.frames
        }
    is_shifted = machine.values.fortran and known is not None and known.token == "memcpy"
    is_input = is_shifted or (known is not None and known.token in _INPUTS)  # as `s = s(2:)` is
    for cell, alone in cells.items():
        value = None if cell in machine.counters else state.get(cell)
        if value is not None and not (
            value.op == "changed" and value.loops == loops and value.data[3] >= is_input
        ):
            data = block.order, cell, alone, is_input
            state[cell] = machine.values.node("changed", (value,), data, loops)
            machine.homes[state[cell]] = cell
