"""SSE, AVX and AVX-512 instructions, read from their disassembly.

Their P-code does not serve: wide operations are named and not defined, a mask adds 70 operations,
and an AVX-512 gather takes its index from the wrong register. That one is wrong in the disassembly
too, and is read from its bytes.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial, reduce
from itertools import product

from lsp_server.normalize.lift.architectures import X86_VECTORS
from lsp_server.normalize.lift.instruction import (
    ALWAYS,
    DISCARD,
    EQUAL,
    FLAGS,
    GREATER,
    LESS,
    ZERO,
    Instruction,
    Template,
    constant,
    high,
    load,
    low,
    registers_in,
)
from lsp_server.normalize.lift.named import distance
from lsp_server.normalize.lift.x86_encoding import SIZES

USES_VECTORS = re.compile(r"[XYZ]MM\d|\bK[0-7]\b")

_WIDTHS = {"X": 16, "Y": 32, "Z": 64}
_ELEMENTS = {"B": 1, "W": 2, "D": 4, "Q": 8}
_GENERAL = (*range(0, 64, 8), *range(128, 192, 8))
_FLOAT = {
    "ADD": "fadd", "SUB": "fsub", "MUL": "fmul", "DIV": "fdiv", "MAX": "fmax", "MIN": "fmin",
    "SQRT": "sqrt", "RSQRT": "sqrt", "RSQRT14": "sqrt", "ROUND": "round", "RNDSCALE": "round",
}  # fmt: skip
_INTEGER = {
    "ADD": "add", "ADDS": "add", "ADDUS": "add", "SUB": "sub", "SUBS": "sub", "SUBUS": "sub",
    "MULL": "mul", "MULH": "mul", "MULHU": "mul", "MULD": "mul", "MULUD": "mul", "MADDW": "mul",
    "SLL": "shl", "SLLV": "shl", "SRL": "shr", "SRLV": "shr", "SRA": "shr", "SRAV": "shr",
    "MAXS": "max", "MAXU": "max", "MINS": "min", "MINU": "min", "ROL": "rotate", "ROR": "rotate",
    "AVG": "add", "MULHRS": "mul", "MADDUBS": "mul", "ROLV": "rotate", "RORV": "rotate",
}  # fmt: skip
_PREDICATES = {
    "EQ": EQUAL, "LT": LESS, "LE": LESS | EQUAL, "NEQ": LESS | GREATER, "NLT": EQUAL | GREATER,
    "NLE": GREATER, "GT": GREATER, "GE": EQUAL | GREATER, "NGT": LESS | EQUAL, "NGE": LESS,
    "UNORD": 0, "ORD": ALWAYS,
}  # fmt: skip
_BY_IMMEDIATE = (EQUAL, LESS, LESS | EQUAL, 0, LESS | GREATER, EQUAL | GREATER, GREATER, ALWAYS)
_FLOAT_ONE = {4: 0x3F800000, 8: 0x3FF0000000000000}
_REVERSE = 0b00011011
_FUSED = re.compile(r"F(N?)M(ADDSUB|SUBADD|ADD|SUB)(\d)(\d)(\d)([SP])([SD])")
_BITWISE = re.compile(r"[PK]?(ANDN|AND|OR|XOR|XNOR)(?:P[SD]|[BWDQ])?")
_MOVES = re.compile(r"K?MOV(?!HL|LH|[LH]P|DDUP|MSK)|LDDQU|PMOV(?!MSK)|CVT[SP][SDH]2[SP][SDH]")
_TAKES_FIRST = re.compile(r"P?SHUF|P?UNPCK|PACK|INSERT|PINSR|PS[LR]LDQ|PERMIL|PERM2|P?BLEND|KUNPCK")
_TAKES_LAST = re.compile(r"PHMINPOS|PERM|P?ALIGN|EXTRACT|PEXTR|P?COMPRESS|P?EXPAND|P?MOVMSK|KSHIFT")
_MIXES = re.compile(r"[PK]?UNPCK|INSERT|PINSR|SHUF|PERM[TI]?2|P?BLEND|P?ALIGN")
_NARROWS = re.compile(r"PACK|CVTT?(PD|U?QQ)2(PS|U?DQ)|PMOVU?S?[QDW][DWB]$")
_LOGIC = {"and": int.__and__, "or": int.__or__, "xor": int.__xor__}
_COLUMNS = (0xF0, 0xCC, 0xAA)  # the truth table of each operand of `vpternlog`


@dataclass(frozen=True)
class Operand:
    value: Template
    size: int
    register: int | None = None
    address: Template | None = None


def lift(mnemonic: str, body: str, code: bytes, registers: Mapping[str, int]) -> Instruction:
    mask = re.search(r"\{(K\d)\}", body)
    texts = [text.strip() for text in re.sub(r"\{[^}]*\}", "", body).split(",")]
    operands = [operand(text, registers) for text in texts if text]
    name = mnemonic.removeprefix("V").upper()
    if "GATHER" in name or "SCATTER" in name:
        return _indexed(mnemonic, operands, code)
    target = operands[0]
    if re.match("U?COMIS|P?TEST(?!N?M)|KORTEST|KTEST", name):
        size = {"SD": 8, "SS": 4}.get(name[-2:], 0)
        flags = ("flags", size, low(target.value), low(operands[1].value) if size else ZERO)
        return Instruction(len(code), mnemonic, writes=((FLAGS, flags),))
    immediate = operands.pop().value[1] if operands[-1].value[0] == "int" else None
    # The two-operand SSE forms also read their destination.
    sources = operands[1:] if mnemonic[0] in "VK" else operands
    value, lane_bytes = _result(name, target, [s.value for s in sources], immediate)
    opaque = value[0] == "opaque"
    if mask:
        condition = low(("reg", registers[mask[1]]))
        old = ZERO if "{z}" in body or texts[0].startswith("K") else target.value
        if name.startswith(("BLENDM", "PBLENDM")):
            value, old = sources[1].value, sources[0].value
        value = _each(("select", condition), value, old)
    if target.address is not None:
        stored = value if target.size >= 16 else low(value)
        stores = ((target.address, stored, target.size),)
        return Instruction(len(code), mnemonic, stores=stores, opaque=opaque)
    assert target.register is not None
    writes = [(target.register, value if target.register in X86_VECTORS else low(value))]
    writes += [
        (DISCARD, low(s.value)) for s in sources if s.address and str(s.address) not in str(value)
    ]
    lanes = target.size // lane_bytes if lane_bytes else 0
    return Instruction(
        len(code),
        mnemonic,
        tuple(writes),
        lane_bytes=lane_bytes,
        lanes=lanes,
        opaque=opaque,
        hides=_left_out(name, operands if name[4:6] in ("T2", "I2") else sources, immediate, value),
    )


def _left_out(
    name: str, sources: list[Operand], immediate: int | None, value: Template
) -> tuple[Template, ...]:
    """The lanes that a shuffle or a narrowing moves to where its value does not show them."""
    first, last = sources[0].value, sources[-1].value
    if name in ("SHUFPS", "PSHUFD", "PERMILPS") and immediate is not None:
        other = first if name == "SHUFPS" else last
        picks = enumerate((other, other, last, last))
        moved = [high(x) if immediate >> 2 * n & 2 else low(x) for n, x in picks]
        moved = [lane for lane in moved if lane not in (low(value), high(value))]
    elif _NARROWS.match(name):
        moved = [high(first), low(last), high(last)] if name.startswith("PACK") else [high(last)]
    else:
        kept = registers_in((value,))
        lost = [s.value for s in sources if s.register not in kept] if _MIXES.match(name) else []
        moved = [lane(whole) for whole in lost for lane in (low, high)]
    return tuple(lane for lane in dict.fromkeys(moved) if lane[0] != "load")


def operation(mnemonic: str, sources: list[Template]) -> tuple[Template, int]:
    """The value that an instruction makes of its inputs, and its element size if it is packed."""
    name = mnemonic.removeprefix("V")
    takes_immediate = len(sources) > 1 and sources[-1][0] == "int" and 0 <= sources[-1][1] < 256
    immediate = sources.pop()[1] if takes_immediate and name[-2:] not in ("SD", "SS") else None
    target = Operand(sources[0], 16)
    if _FUSED.fullmatch(name):
        sources = [*sources, ZERO, ZERO][1:3]
    return _result(name.ljust(2), target, sources, immediate)


def operand(text: str, registers: Mapping[str, int]) -> Operand:
    if "[" in text:
        size = SIZES.get(text.partition(" ")[0], 8)
        address: Template = ("reg", registers["FS_OFFSET"]) if "FS:" in text else ZERO
        for term in text[text.index("[") + 1 : text.index("]")].split("+"):
            name, _, scale = term.strip().partition("*")
            part = low(("reg", registers[name])) if name in registers else _number(name)
            part = ("mul", part, _number(scale)) if scale else part
            address = part if address == ZERO else ("add", address, part)
        return Operand(load(address, size), size, address=address)
    if text in registers:
        register = registers[text]
        return Operand(("reg", register), _WIDTHS.get(text[0], 8), register)
    return Operand(_number(text), 1)


def _number(text: str) -> Template:
    return constant(int(text, 0) % (1 << 64))


def _each(head: Template, *operands: Template) -> Template:
    return ("pair", (*head, *map(low, operands)), (*head, *map(high, operands)))


def _apart(left: Template, right: Template, size: int) -> Template:
    """`left`, for an operation that cancels out if it seems to be `right`."""
    return left if left == right else _each(("apart", size), left, right)


def _result(
    name: str, target: Operand, sources: list[Template], immediate: int | None
) -> tuple[Template, int]:
    """The value, and the element size if this is arithmetic on all lanes."""
    first, last = sources[0], sources[-1]
    size = 4 if name[-1] == "S" else 8
    packed = name[-2] == "P"
    if name[:-2] in _FLOAT and name[-2:] in ("SS", "SD", "PS", "PD"):
        operation = _FLOAT[name[:-2]]
        operands = [last] if operation in ("sqrt", "round") else sources
        value = _each(("float", operation, size), *operands)
        return (value, size) if packed else (low(value), 0)
    if fused := _FUSED.fullmatch(name):
        value = _fused(fused, [target.value, *sources], size)
        return (value, size) if packed else (low(value), 0)
    if name in ("ADDSUBPD", "ADDSUBPS"):
        difference, total = (_each(("float", op, size), first, last) for op in ("fsub", "fadd"))
        return ("pair", low(difference), high(total)), size
    if re.fullmatch("RCP(14)?[SP][SD]", name):  # fast maths divides with it
        value = _each(("float", "fdiv", size), ("int", _FLOAT_ONE[size]), last)
        return (value, size) if packed else (low(value), 0)
    if across := re.fullmatch(r"(P?)H(ADD|SUB)(?:P[SD]|S?W|D)", name):
        head = (_INTEGER[across[2]],) if across[1] else ("float", _FLOAT[across[2]], size)
        return ("pair", *((*head, low(v), high(v)) for v in (first, last))), 0
    if name == "PSADBW":
        return ("pair", *(distance(lane(first), lane(last)) for lane in (low, high))), 1
    if name.startswith("PLZCNT"):
        return _each(("bitscan",), last), _ELEMENTS[name[-1]]
    if bitwise := _BITWISE.fullmatch(name):
        if first == last and bitwise[1] in ("XOR", "XNOR"):
            return ("int", 0 if bitwise[1] == "XOR" else -1), 0
        first = _apart(first, last, 4) if bitwise[1] == "XOR" and name[0] == "P" else first
        return _each(("bits", bitwise[1].lower().replace("xnor", "xor")), first, last), 0
    if name[0] == "P" and name[1:-1] in _INTEGER and name[-1] in _ELEMENTS:
        right = last if immediate is None else ("int", immediate)
        left = first if immediate is None else last
        if name == "PSUBUSW":  # SSE2 makes the extremes of unsigned words of it
            right = _each(("min",), left, right)
        elif name.startswith("PSUB"):
            left = _apart(left, right, _ELEMENTS[name[-1]])
        value = _each((_INTEGER[name[1:-1]],), left, right)
        if name == "PADDW":
            value = _each(("greater",), value)
        is_word = name in ("PADDD", "PSUBD", "PMULLD")
        return _each(("word",), value) if is_word else value, _ELEMENTS[name[-1]]
    if compared := re.fullmatch(r"(P?)CMP(\w*?)(?:_\w+?)?U?([SP][SD]|[BWDQ])", name):
        outcomes = _PREDICATES.get(compared[2], _BY_IMMEDIATE[(immediate or 0) & 7])
        if compared[1] and first == last:
            return ("int", -1), 0
        if not compared[1] and outcomes in (0, ALWAYS):
            unordered = _each(("isnan",), first)
            return _each(("not",), unordered) if outcomes else unordered, 0
        first = _apart(first, last, _ELEMENTS[name[-1]]) if compared[1] else first
        if name == "PCMPEQW":
            return _each(("equal_words",), first, last), 0
        return _each(("compare", outcomes, 0 if compared[1] else size), first, last), 0
    if name.startswith(("BLENDV", "PBLENDV")):
        mask = sources[2] if len(sources) == 3 else ("reg", X86_VECTORS[0])
        return _each(("select",), mask, sources[1], first), 0
    if name.startswith(("MASKMOV", "PMASKMOV")):
        return _each(("select",), first, last, ZERO if target.address is None else target.value), 0
    if re.match(r"CVTU?(SI|DQ|QQ)2", name):
        return _each(("float", "to_float", size), last), size if packed else 0
    if re.match(r"CVTT?[SP][SD]2U?(SI|DQ|QQ)", name):
        return _each(("to_int",), last), 0
    if name.startswith(("PABS", "KNOT")):
        return _each(("abs" if name[0] == "P" else "not",), last), 0
    if name.startswith("PTERNLOG"):
        return _ternary(immediate or 0, [target.value, first, last]), 0
    if name.startswith(("PTESTM", "PTESTNM")):
        return _each(("bits", "and"), first, last), 0
    return _shuffled(name, target, sources, immediate or 0), 0


def _ternary(table: int, operands: list[Template]) -> Template:
    """A function of three bits, by its truth table. Past two operations it only keeps the use."""
    used = [
        operand
        for operand, bit in zip(operands, (4, 2, 1), strict=True)
        if any((table >> row ^ table >> (row ^ bit)) & 1 for row in range(8))
    ]
    if not used:
        return ("int", -(table & 1))
    if not used[1:]:
        return _each(("invert",), used[0]) if table & 1 else used[0]
    for (outer, join), (inner, pair), n in product(_LOGIC.items(), _LOGIC.items(), range(3)):
        if join(_COLUMNS[n], pair(_COLUMNS[n - 1], _COLUMNS[n - 2])) == table:
            both = _each(("bits", inner), operands[n - 2], operands[n - 1])
            return _each(("bits", outer), operands[n], both)
    return reduce(partial(_each, ("bits", "xor")), used)


def _fused(parts: re.Match[str], operands: list[Template], size: int) -> Template:
    left, right, addend = (operands[int(parts[group]) - 1] for group in (3, 4, 5))
    lanes = []
    for lane, adds in ((low, ("ADD", "SUBADD")), (high, ("ADD", "ADDSUB"))):
        product: Template = ("float", "fmul", size, lane(left), lane(right))
        if parts[1] and parts[2] in adds:
            lanes.append(("float", "fsub", size, lane(addend), product))
            continue
        product = ("float", "fneg", size, product) if parts[1] else product
        lanes.append(("float", "fadd" if parts[2] in adds else "fsub", size, product, lane(addend)))
    return ("pair", *lanes)


def _shuffled(name: str, target: Operand, sources: list[Template], immediate: int) -> Template:
    """Moves between the two modelled lanes are exact; other shuffles keep one operand."""
    first, last = sources[0], sources[-1]

    def pick(value: Template, bit: int) -> Template:
        return high(value) if immediate >> bit & 1 else low(value)

    if name in ("MOVSD", "MOVSS") and last[0] == first[0] == "reg":
        return ("pair", low(last), high(first))
    if name in ("MOVHPD", "MOVHPS") and target.address is not None:
        return high(last)
    if name in ("UNPCKLPD", "MOVLHPS", "PUNPCKLQDQ", "MOVHPD", "MOVHPS"):
        return ("pair", low(first), low(last))
    if name in ("UNPCKHPD", "PUNPCKHQDQ"):
        return ("pair", high(first), high(last))
    if name in ("MOVLPD", "MOVLPS"):
        return ("pair", low(last), high(first))
    if name == "MOVHLPS":
        return ("pair", high(last), high(first))
    if name in ("SHUFPD", "PERMILPD"):
        return ("pair", pick(first, 0), pick(last if name == "SHUFPD" else first, 1))
    if name == "BLENDPD":
        return (
            "pair",
            low(last if immediate & 1 else first),
            high(last if immediate & 2 else first),
        )
    if name == "PINSRQ" and immediate:
        return ("pair", low(first), low(last))
    # A loop that goes down reverses what it loads and what it stores, and the two cancel out.
    moves_first = immediate & 3 and immediate != _REVERSE
    if name == "MOVSHDUP" or (name in ("SHUFPS", "PERMILPS", "PSHUFD") and moves_first):
        source = last if name in ("MOVSHDUP", "PSHUFD") else first
        lane = pick(source, 1)
        return ("second", lane) if name == "MOVSHDUP" or immediate & 1 else lane
    if name == "PEXTRQ":
        return pick(last, 0)
    # Were these taken for the first element, a test of one against the other would vanish.
    if name in ("PEXTRD", "EXTRACTPS"):
        return ("second", pick(last, 1)) if immediate & 1 else pick(last, 1)
    if name in ("PEXTRW", "PEXTRB"):
        offset = immediate * (2 if name == "PEXTRW" else 1)
        return ("shr", high(last) if offset & 8 else low(last), ("int", 8 * (offset & 7)))
    if name in ("MOVQ", "MOVD", "MOVDDUP") or re.match("P?BROADCASTS?[BWDQS]$", name):
        return low(last)
    if name.startswith(("PINSR", "INSERT")) and not immediate:
        return last
    if name.startswith("PERMT2"):
        return target.value
    if name.startswith("PERMI2") or (_TAKES_FIRST.match(name) and name[:5] != "PSHUF"):
        return first
    if name.startswith("PSHUF"):
        return first if name == "PSHUFB" else last
    if _MOVES.match(name) or _TAKES_LAST.match(name) or "BROADCAST" in name:
        return last
    return ("opaque", *map(low, sources))


def _indexed(mnemonic: str, operands: list[Operand], code: bytes) -> Instruction:
    size = 8 if mnemonic.endswith(("PD", "Q")) else 4
    address = next(operand.address for operand in operands if operand.address is not None)
    if code[0] == 0x62:
        mode, scaled = code[5] >> 6, code[6]
        index = scaled >> 3 & 7 | (~code[1] >> 6 & 1) << 3 | (~code[3] >> 3 & 1) << 4
        offset = int.from_bytes(code[7:], "little", signed=True) * (size if mode == 1 else 1)
        step = ("mul", low(("reg", X86_VECTORS[index])), ("int", 1 << (scaled >> 6)))
        address = ("add", step, ("int", offset))
        if mode or scaled & 7 != 5:
            address = ("add", address, ("reg", _GENERAL[scaled & 7 | (~code[1] >> 5 & 1) << 3]))
    if "SCATTER" in mnemonic:
        return Instruction(len(code), mnemonic, stores=((address, low(operands[1].value), size),))
    assert operands[0].register is not None
    writes = ((operands[0].register, load(address, size)),)
    return Instruction(len(code), mnemonic, writes=writes, lane_bytes=size)
