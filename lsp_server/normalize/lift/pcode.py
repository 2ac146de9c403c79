"""The P-code of one instruction to templates."""

import operator
from collections.abc import Callable
from typing import Any

from lsp_server.normalize.lift.architectures import X86_CARRY, Convention
from lsp_server.normalize.lift.instruction import (
    ALWAYS,
    EQUAL,
    FLAGS,
    GREATER,
    LESS,
    LIFT_ADDRESS,
    ONE,
    ZERO,
    Flow,
    Instruction,
    Template,
    constant,
    high,
    load,
    low,
)
from lsp_server.normalize.lift.named import named

_INTEGER = {
    "INT_ADD": "add", "INT_SUB": "sub", "INT_MULT": "mul", "INT_DIV": "div", "INT_SDIV": "div",
    "INT_REM": "mod", "INT_SREM": "mod", "INT_AND": "and", "INT_OR": "or", "INT_XOR": "xor",
    "INT_LEFT": "shl", "INT_RIGHT": "shr", "INT_SRIGHT": "shr", "BOOL_AND": "and", "BOOL_OR": "or",
    "BOOL_XOR": "xor", "INT_2COMP": "neg", "INT_NEGATE": "invert", "POPCOUNT": "popcount",
    "LZCOUNT": "bitscan", "FLOAT_TRUNC": "to_int", "INT_CARRY": "carry",
}  # fmt: skip
_FLOAT = {
    "FLOAT_ADD": "fadd", "FLOAT_SUB": "fsub", "FLOAT_MULT": "fmul", "FLOAT_DIV": "fdiv",
    "FLOAT_NEG": "fneg", "FLOAT_ABS": "fabs", "FLOAT_SQRT": "sqrt", "FLOAT_CEIL": "round",
    "FLOAT_FLOOR": "round", "FLOAT_ROUND": "round", "FLOAT_INT2FLOAT": "to_float",
}  # fmt: skip
_COMPARISONS = {
    "EQUAL": EQUAL, "NOTEQUAL": LESS | GREATER, "LESS": LESS, "SLESS": LESS,
    "LESSEQUAL": LESS | EQUAL, "SLESSEQUAL": LESS | EQUAL,
}  # fmt: skip
_SAME_VALUE = ("COPY", "INT_ZEXT", "INT_SEXT", "FLOAT_FLOAT2FLOAT")
_NEVER = ("FLOAT_NAN", "INT_SCARRY", "INT_SBORROW")
_FOLD: dict[str, Callable[[int, int], int]] = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul, "and": operator.and_,
    "or": operator.or_, "xor": operator.xor,
}  # fmt: skip
_FLOWS: dict[str, Flow] = {
    "CALL": "call", "CALLIND": "call", "RETURN": "return", "BRANCHIND": "jump", "BRANCH": "jump",
}  # fmt: skip
_SHUFFLES = {"NEON_ext": 0, "NEON_fmov": 0, "NEON_rev64": 0, "a64_TBL": 1}
"""Which operand each one shuffles. The first of `tbl` fills the lanes that it leaves out."""
_BIT_TESTS = ("tbz", "tbnz")
_HARMLESS = ("LOCK", "UNLOCK", "Hint_Prefetch", "DataMemoryBarrier")
_MAX_SKIPS = 6  # each holds the conditions of all before it, and `cpuid` has dozens


def lift(ops: list[Any], mnemonic: str, length: int, convention: Convention) -> Instruction:
    return _Lifter(convention, mnemonic, length).run(ops)


class _Lifter:
    def __init__(self, convention: Convention, mnemonic: str, length: int) -> None:
        self.convention = convention
        self.mnemonic = mnemonic
        self.length = length
        self.temporaries: dict[int, Template] = {}
        self.registers: dict[int, Template] = {}
        self.stores: list[tuple[Template, Template, int]] = []
        self.hidden: list[Template] = []
        """What went into a lane other than the two that are followed."""
        self.skips: list[tuple[int, Template]] = []
        """Forward branches within the instruction: where each lands, and when it is taken."""
        self.lane_bytes = 0
        self.opaque = False
        self.packed = False
        self.follows_skips = True

    def run(self, ops: list[Any]) -> Instruction:
        flow: Flow = "next"
        target = condition = None
        for index, op in enumerate(ops):
            self.skips = [skip for skip in self.skips if skip[0] > index]
            name, inputs = op.opcode.name, op.inputs
            if name in ("CBRANCH", "BRANCH") and (end := self._landing(ops, index)) is not None:
                if end <= index:
                    self.opaque = True
                else:
                    self._skip(end, self._read(inputs[1]) if name == "CBRANCH" else ONE)
            elif name == "CBRANCH":
                flow, target, condition = (
                    "branch",
                    constant(inputs[0].offset),
                    self._read(inputs[1]),
                )
            elif name in _FLOWS:
                flow = _FLOWS[name]
                direct = name in ("CALL", "BRANCH")
                target = constant(inputs[0].offset) if direct else self._read(inputs[0])
            elif name == "STORE":
                self.stores.append((self._read(inputs[1]), self._read(inputs[2]), inputs[2].size))
            elif (output := op.output) is not None:
                self._write(output, self._value(name, inputs, output.size))
            elif name == "CALLOTHER":
                self.opaque |= inputs[0].getUserDefinedOpName() not in _HARMLESS
        if flow in ("call", "return"):
            # Left alone, so that an inlined callee sees the stack as a real one does.
            return Instruction(self.length, self.mnemonic, flow=flow, target=target)
        writes = self._writes()
        shown = {lane for _, value in writes for lane in _lanes_read(value)} if self.hidden else ()
        hidden = dict.fromkeys(lane for value in self.hidden for lane in _lanes_read(value))
        return Instruction(
            self.length,
            self.mnemonic,
            writes=writes,
            stores=tuple(self.stores),
            flow=flow,
            target=target,
            condition=condition,
            lane_bytes=self.lane_bytes if self.packed else 0,
            lanes=16 // self.lane_bytes if self.packed and self.lane_bytes else 0,
            opaque=self.opaque,
            atomic=self.mnemonic.endswith(".LOCK"),
            hides=tuple(lane for lane in hidden if lane not in shown),
        )

    def _landing(self, ops: list[Any], index: int) -> int | None:
        """Where a branch lands, if that is within this instruction."""
        target = ops[index].inputs[0]
        if target.space.name == "const":
            return index + int(constant(target.offset, 4)[1])
        if target.offset == LIFT_ADDRESS + self.length and index + 1 < len(ops):
            return len(ops)
        return None

    def _skip(self, end: int, condition: Template) -> None:
        if len(self.skips) >= _MAX_SKIPS:
            self.skips, self.follows_skips, self.opaque = [], False, True
        for _, earlier in self.skips:
            condition = _integer("and", condition, _negate(earlier))
        if condition != ZERO and self.follows_skips:
            self.skips.append((end, condition))

    def _value(self, name: str, inputs: list[Any], size: int) -> Template:
        if name == "LOAD":
            address = self._read(inputs[1])
            # The flags of `sub [x], 1` come from reading `x` again.
            stored = [value for at, value, width in self.stores if (at, width) == (address, size)]
            return stored[-1] if stored and not self.skips else load(address, size)
        if name == "CALLOTHER":
            return self._named(inputs[0].getUserDefinedOpName(), inputs[1:], size)
        operands = [self._read(node) for node in inputs]
        if name in _SAME_VALUE:
            return operands[0]
        if name in _NEVER:
            return ZERO
        if name == "BOOL_NEGATE":
            return _negate(operands[0])
        if name == "SUBPIECE":
            return _piece(operands[0], inputs[1].offset, size)
        if name == "PIECE":
            return operands[1]
        family, _, relation = name.partition("_")
        if relation in _COMPARISONS:
            compared = inputs[0].size if family == "FLOAT" else 0
            return _compare(_COMPARISONS[relation], compared, *operands)
        self.lane_bytes = self.lane_bytes or size
        if name in _FLOAT:
            return ("float", _FLOAT[name], min(size, 8), *map(low, operands))
        if name not in _INTEGER:
            self.opaque = True
            return ("opaque", *operands)
        if name == "INT_RIGHT" and self.mnemonic in _BIT_TESTS and operands[1][1] == 8 * size - 1:
            return _compare(LESS, 0, operands[0], ZERO)  # the top bit is the sign
        if size >= 16 and any(operand[0] == "pair" for operand in operands):
            lanes = [_integer(_INTEGER[name], *map(lane, operands)) for lane in (low, high)]
            return ("pair", *lanes)
        return _integer(_INTEGER[name], *operands)

    def _named(self, name: str, inputs: list[Any], size: int) -> Template:
        operands = [self._read(node) for node in inputs]
        if name == "NEON_ext" and operands[2] == ("int", 8):
            return ("pair", high(operands[0]), low(operands[1]))
        if (source := _SHUFFLES.get(name)) is not None:
            self.hidden += [lane(x) for x in operands[source:] for lane in (low, high)]
            return operands[source]
        packed = bool(inputs[1:]) and inputs[-1].space.name == "const"
        if (found := named(name, operands, size, packed=packed)) is None:
            self.opaque = True
            return ("opaque", *map(low, operands))
        value, lane_bytes = found
        if lane_bytes:
            self.lane_bytes, self.packed = lane_bytes, True
        elif name == "MP_INT_ABS":  # of one lane
            self.lane_bytes = self.lane_bytes or size
        return value

    def _read(self, node: Any) -> Template:
        space, offset, size = node.space.name, node.offset, node.size
        if space == "const":
            return constant(offset, size)
        if space == "ram":
            return load(constant(offset), size)
        if space == "unique":
            return self._lanes(self.temporaries, offset, size)
        convention = self.convention
        if offset in convention.flags and offset not in self.registers:
            return ("flag", convention.flags[offset]) if convention.flags[offset] else ZERO
        if convention.vectors.start <= offset < convention.vectors.stop:
            within = (offset - convention.vectors.start) % convention.vectors.step
            whole = self.registers.get(offset - within, ("reg", offset - within))
            if size >= 16:
                return ("pair", low(whole), high(whole))
            return high(whole) if within & 8 else low(whole)
        if convention.general.start <= offset < convention.general.stop:
            whole = self.registers.get(offset & ~7, ("reg", offset & ~7))
            return _piece(whole, offset & 7, size)
        if offset in self.registers or size >= 16 or offset & ~15 in self.registers:
            pieces = (at for at in self.registers if at & 7 and offset < at < offset + size)
            self.hidden += [self.registers[at] for at in pieces]
            return self._lanes(self.registers, offset, size)
        return ("reg", offset)

    @staticmethod
    def _lanes(space: dict[int, Template], offset: int, size: int) -> Template:
        """A temporary, which may be written in lanes and read whole, or the reverse."""
        if offset not in space:
            whole = space.get(offset & ~15, ZERO)
            return high(whole) if offset & 8 else low(whole)
        if size >= 16 and offset + 8 in space:
            return ("pair", low(space[offset]), space[offset + 8])
        return space[offset][1] if size < 16 and space[offset][0] == "pair" else space[offset]

    def _write(self, node: Any, value: Template) -> None:
        space, offset, size = node.space.name, node.offset, node.size
        for _, skipped in self.skips:
            value = _select(skipped, self._read(node), value)
        convention = self.convention
        if space == "ram":
            self.stores.append((constant(offset), value, size))
        elif space == "unique":
            self.temporaries[offset] = value
        elif convention.vectors.start <= offset < convention.vectors.stop:
            within = (offset - convention.vectors.start) % convention.vectors.step
            whole = self.registers.get(offset - within, ("reg", offset - within))
            if within == 0:
                self.registers[offset] = value if size >= 16 else ("pair", value, high(whole))
            elif within == 8:
                self.packed |= value != ZERO
                self.registers[offset - 8] = ("pair", low(whole), value)
            else:
                self.hidden.append(value)
        elif convention.general.start <= offset < convention.general.stop:
            if offset & 7 == 1:
                whole = self.registers.get(offset - 1, ("reg", offset - 1))
                self.registers[offset - 1] = ("or", whole, ("shl", value, ("int", 8)))
            elif offset & 7 == 0:
                self.registers[offset] = value
        else:
            self.registers[offset] = value

    def _writes(self) -> tuple[tuple[int, Template], ...]:
        convention = self.convention
        kept = (convention.general, convention.vectors, *convention.others)
        writes = [
            (register, value[1] if value[0] == "pair" and value[2] == ZERO else value)
            for register, value in self.registers.items()
            if value != ("reg", register) and any(register in group for group in kept)
        ]
        if not any(register in convention.vectors for register, _ in writes) or self.stores:
            self.packed = False
        if any(_only_moves(value) for _, value in writes):
            self.packed = False
        if convention.zero_flag in self.registers:
            writes.append((FLAGS, _flags(self.registers[convention.zero_flag])))
        elif X86_CARRY in self.registers and self.mnemonic.startswith("BT"):
            writes.append((FLAGS, ("flags", 0, ZERO, self.registers[X86_CARRY])))
        return tuple(writes)


def _lanes_read(value: Template) -> list[Template]:
    """Those of registers. A load is on record already."""
    if value[0] in ("reg", "low", "high"):
        return [low(value)]
    parts = [] if value[0] == "load" else [part for part in value[1:] if type(part) is tuple]
    return [lane for part in parts for lane in _lanes_read(part)]


def _only_moves(value: Template) -> bool:
    return low(value)[0] in ("load", "low", "high", "reg")


def _flags(zero: Template) -> Template:
    """The comparison that an instruction makes, read off what it puts in the zero flag."""
    if zero[0] == "select":  # a conditional comparison
        made = zero[2] if zero[2][0] == "compare" else zero[3]
        taken = zero[1] if made is zero[2] else _negate(zero[1])
        return ("flags_if", taken, _flags(made))
    if zero[0] != "compare":
        return ("flags", 0, zero, ONE)
    _, _, size, left, right = zero
    if not size and right == ZERO and left[0] == "sub":
        left, right = left[1:]
    return ("flags", size, left, right)


def _piece(value: Template, offset: int, size: int) -> Template:
    if value[0] == "pair":
        return high(value) if offset & 8 else low(value)
    if offset:
        value = ("shr", value, ("int", 8 * offset))
    return _integer("and", value, ("int", (1 << 8 * size) - 1)) if size <= 2 else value


def _negate(value: Template) -> Template:
    if value[0] == "int":
        return ("int", int(not value[1]))
    if value[0] == "flag":
        return ("flag", ALWAYS ^ value[1])
    return ("not", value)


def _select(condition: Template, taken: Template, other: Template) -> Template:
    if condition[0] == "int" or taken == other:
        return taken if condition[0] == "int" and condition[1] else other
    return ("select", condition, taken, other)


def _truth(value: Template) -> int | None:
    if value[0] == "flag":
        return int(value[1])
    return {ZERO: 0, ONE: ALWAYS}.get(value) if value[0] == "int" else None


def _from_truth(outcomes: int) -> Template:
    return ZERO if outcomes == 0 else ONE if outcomes == ALWAYS else ("flag", outcomes)


def _compare(outcomes: int, size: int, left: Template, right: Template) -> Template:
    if left[0] == right[0] == "int" and not size:
        outcome = LESS if left[1] < right[1] else GREATER if left[1] > right[1] else EQUAL
        return ONE if outcomes & outcome else ZERO
    first, second = _truth(left), _truth(right)
    if first is not None and second is not None and outcomes in (EQUAL, LESS | GREATER):
        return _from_truth(first ^ second ^ (ALWAYS if outcomes == EQUAL else 0))
    return ("compare", outcomes, size, left, right)


def _integer(name: str, left: Template, right: Template | None = None) -> Template:
    if right is None:
        return (name, left)
    if name in _FOLD and left[0] == right[0] == "int":
        return ("int", _FOLD[name](left[1], right[1]))
    if name in ("and", "or", "xor"):
        first, second = _truth(left), _truth(right)
        if first is not None and second is not None:
            return _from_truth(_FOLD[name](first, second))
        for one, other in ((left, right), (right, left)):
            if one == ZERO:
                return ZERO if name == "and" else other
            if name == "and" and other[0] in ("flag", "compare") and one in (ONE, ("int", 255)):
                return other
    if name in ("div", "mod") and left[0] == "or" and left[1][0] == "shl":
        left = left[2]  # the upper half of the dividend only extends the lower
    if name in ("shl", "shr") and right[0] == "and" and right[2] in (("int", 31), ("int", 63)):
        right = right[1]
    return (name, left, right)
