"""Bytes to instructions, through a cache: most instructions of a program occur many times."""

import re
from dataclasses import replace
from functools import cache
from typing import Any

import pypcode

from lsp_server.binary.image import Architecture
from lsp_server.normalize.lift import pcode, x86_encoding, x86_vector
from lsp_server.normalize.lift.architectures import CONVENTIONS, RAX, RCX, RDI, RSI
from lsp_server.normalize.lift.instruction import (
    EQUAL,
    FLAGS,
    LIFT_ADDRESS,
    ONE,
    ZERO,
    Instruction,
    Template,
    low,
)

_MAX_CACHED = 40_000
_START = 3
_LENGTHS = {"x86-64": (3, 4, 5, 2, 7, 6, 1, 8, 9, 10, 11, 12, 13, 14, 15), "aarch64": (4,)}
_NO_EFFECT = ("NOP", "VZERO", "ENDBR", "PREFETCH", "nop", "bti", "prfm", "paci", "auti")
_RELATIVE = re.compile(rb"([\x70-\x7f\xeb])(.)|([\xe8\xe9]|\x0f[\x80-\x8f])(....)", re.DOTALL)
_ANY_DISTANCE = 16
_STOPS = ("UD2", "HLT", "INT3", "brk", "udf")
_CHOOSES_BY_NAN = re.compile("(SET|CMOV)N?[PO]")
_X86_CONDITION, _ZERO_FLAG = 0xE, 0x4  # without the bit that negates it
_SELECTS = ((0x3FE00800, 0x1A800000), (0xFF200C00, 0x1E200C00))  # AArch64's `csel` family, `fcsel`
_CONDITION, _OVERFLOW = 0xE000, 0x6000  # in those, without the bit that negates it; 0 is `eq`
_LOW_BYTE = re.compile(r"[A-D]L|[SD]IL|BPL|R\d+B")
_SCANS = ("BSR", "BSF", "TZCNT", "LZCNT", "clz", "rbit")
_FUSED = {"fmadd": "fadd", "fmsub": "fsub", "fnmadd": "fsub", "fnmsub": "fadd"}
_PYPCODE_ERRORS = (
    pypcode.BadDataError,
    pypcode.UnimplError,
    pypcode.DecoderError,
    pypcode.LowlevelError,
    IndexError,
)


class Decoder:
    def __init__(self, architecture: Architecture) -> None:
        self.convention = CONVENTIONS[architecture]
        self._is_x86 = architecture == "x86-64"
        self._lengths = _LENGTHS[architecture]
        self._context: Any = pypcode.Context(self.convention.language)
        self._registers = {name: node.offset for name, node in self._context.registers.items()}
        self._cache: dict[bytes, Instruction] = {}
        self._likely: dict[bytes, int] = {}
        """The length of the last instruction that started with these bytes."""
        self._jumps: dict[bytes, Instruction] = {}

    def decode(self, code: bytes, offset: int) -> Instruction:
        cached, start = self._cache, code[offset : offset + _START]
        if instruction := cached.get(code[offset : offset + self._likely.get(start, 0)]):
            return instruction
        for length in self._lengths:  # no encoding is a prefix of another
            instruction = cached.get(code[offset : offset + length])
            if instruction is not None:
                if length >= _START:  # so that it has no more entries than the cache
                    self._likely[start] = length
                return instruction
        window = code[offset : offset + max(self._lengths)]
        jump = _RELATIVE.match(window) if self._is_x86 else None
        instruction = self._aimed(*filter(None, jump.groups())) if jump else self._lift(window)
        if len(cached) >= _MAX_CACHED:
            cached.clear()
            self._likely.clear()
        # One that the end of the code cut short would stand for all that start as it does.
        if instruction.mnemonic != "?" and instruction.length <= len(window):
            cached[window[: instruction.length]] = instruction
        return instruction

    def _aimed(self, opcode: bytes, distance: bytes) -> Instruction:
        """Few jumps go equally far, so each kind is lifted once and given its target."""
        if opcode not in self._jumps:
            self._jumps[opcode] = self._lift(
                opcode + _ANY_DISTANCE.to_bytes(len(distance), "little")
            )
        model = self._jumps[opcode]
        offset = model.length + int.from_bytes(distance, "little", signed=True)
        return replace(model, target=("pc", offset))

    def _lift(self, window: bytes) -> Instruction:
        context = self._context
        try:
            text = context.disassemble(window, LIFT_ADDRESS, max_instructions=1).instructions[0]
            mnemonic, body, length = text.mnem, text.body, text.length
        except _PYPCODE_ERRORS:
            length = x86_encoding.prefixed_length(window) if self._is_x86 else 4
            return Instruction(length, "?", opaque=True)
        if mnemonic.startswith(_NO_EFFECT):
            return Instruction(length, "NOP")
        if mnemonic in _STOPS:
            return Instruction(length, mnemonic, flow="stop")
        try:
            if self._is_x86 and (x86_vector.USES_VECTORS.search(body) or mnemonic.endswith("2USI")):
                mnemonic, body, length = x86_encoding.corrected(mnemonic, body, length, window)
                return x86_vector.lift(mnemonic, body, window[:length], self._registers)
            twin = _on_equality(window[:length], mnemonic, is_x86=self._is_x86)
            ops = context.translate(twin or window[:length], LIFT_ADDRESS, max_instructions=1).ops
            lifted = pcode.lift(ops, mnemonic, length, self.convention)
            if twin:
                return replace(lifted, writes=_on_nan(lifted.writes), stores=_on_nan(lifted.stores))
            return self._corrected(lifted, [part.strip(" #") for part in body.split(",")])
        except (*_PYPCODE_ERRORS, ValueError, KeyError, AssertionError, StopIteration):
            return Instruction(length, mnemonic, opaque=True)

    def _corrected(self, lifted: Instruction, operands: list[str]) -> Instruction:
        """Replaces P-code that is wrong, or that hides what the instruction is for."""
        mnemonic = lifted.mnemonic
        if mnemonic == "CALL" and lifted.flow != "call":  # to the very next instruction
            return Instruction(lifted.length, mnemonic, flow="call", target=("pc", lifted.length))
        if mnemonic.startswith(("STOS", "MOVS")) and mnemonic.endswith(".REP"):
            return _block_move(lifted)
        if lifted.condition in (ZERO, ONE):  # only a NaN or an overflow tells its sides apart
            return replace(lifted, condition=_unordered(holds=lifted.condition == ZERO))
        if mnemonic == "XOR" and operands[0] == operands[1] and _LOW_BYTE.fullmatch(operands[0]):
            # A whole register is cleared whole. This rounds one down to a multiple of 256.
            register = self._registers[operands[0]]
            rounded = ("and", ("reg", register), ("int", -256))
            others = (write for write in lifted.writes if write[0] != register)
            return replace(lifted, writes=((register, rounded), *others))
        if not lifted.writes or (mnemonic not in _SCANS and self._is_x86):
            return lifted
        register = lifted.writes[0][0]
        if mnemonic in _FUSED:  # pypcode swaps the operands of the single-precision forms
            size = 4 if operands[0].startswith("s") else 8
            left, right, addend = (low(("reg", self._registers[name])) for name in operands[1:])
            addend = ("float", "fneg", size, addend) if "fn" in mnemonic else addend
            product = ("float", "fmul", size, left, right)
            value: Template = ("float", _FUSED[mnemonic], size, addend, product)
            return replace(lifted, writes=((register, value),))
        if mnemonic in ("fmax", "fmaxnm", "fmin") and not operands[0].startswith("v"):
            # pypcode overwrites the last operand before it reads it, if that is the destination.
            sources = (low(("reg", self._registers[name])) for name in operands[1:])
            value = ("float", mnemonic[:4], 4 if operands[0].startswith("s") else 8, *sources)
            return replace(lifted, writes=((register, value),))
        if mnemonic in ("sdiv", "udiv"):  # without their zero for a divisor of zero
            left, right = (("reg", self._registers.get(name, register)) for name in operands[1:])
            return replace(lifted, writes=((register, ("div", left, right)),))
        if mnemonic == "adrp":
            return replace(lifted, writes=((register, ("page", lifted.writes[0][1][1])),))
        if mnemonic in ("sbfiz", "ubfiz"):
            source = ("reg", self._registers[operands[1]])
            return replace(
                lifted, writes=((register, ("shl", source, ("int", int(operands[2], 0)))),)
            )
        if mnemonic in _SCANS:
            source = ("reg", self._registers.get(operands[1], register))
            if "[" in operands[1]:
                source = x86_vector.operand(operands[1], self._registers).value
            writes = ((register, ("bitscan", source)), (FLAGS, ("flags", 0, source, ZERO)))
            return Instruction(lifted.length, mnemonic, writes=writes[: 1 + self._is_x86])
        return lifted


def _unordered(*, holds: bool) -> Template:
    test = ("unordered", ("reg", FLAGS))
    return test if holds else ("not", test)


def _on_equality(code: bytes, mnemonic: str, *, is_x86: bool) -> bytes | None:
    """An instruction that chooses by a NaN or an overflow, changed to choose by equality.

    Only the outcomes of a comparison are modelled, so its own P-code would never see either.
    """
    if is_x86:
        if not _CHOOSES_BY_NAN.fullmatch(mnemonic):
            return None
        at = code.index(0x0F) + 1
        return code[:at] + bytes([code[at] & ~_X86_CONDITION | _ZERO_FLAG]) + code[at + 1 :]
    word = int.from_bytes(code, "little")
    chooses = any(word & mask == bits for mask, bits in _SELECTS)
    is_overflow = word & _CONDITION == _OVERFLOW
    return (word & ~_CONDITION).to_bytes(4, "little") if chooses and is_overflow else None


def _on_nan(template: Template) -> Template:
    if template[:1] == ("flag",):
        return _unordered(holds=bool(template[1] & EQUAL))
    return tuple(_on_nan(part) if type(part) is tuple else part for part in template)


def _block_move(lifted: Instruction) -> Instruction:
    """`rep stos` and `rep movs` are calls to memset and memcpy."""
    size: Template = ("int", {"B": 1, "W": 2, "D": 4, "Q": 8}[lifted.mnemonic[4]])
    count = ("mul", ("reg", RCX), size)
    fills = lifted.mnemonic.startswith("STOS")
    source = ("reg", RAX if fills else RSI)
    writes = [(RDI, ("add", ("reg", RDI), count)), (RCX, ZERO)]
    writes += [] if fills else [(RSI, ("add", source, count))]
    target = ("library", "memset" if fills else "memcpy", ("reg", RDI), source, count)
    return Instruction(lifted.length, lifted.mnemonic, writes=tuple(writes), target=target)


@cache
def decoder_for(architecture: Architecture) -> Decoder:
    return Decoder(architecture)
