"""What the bytes of an x86 vector instruction say, where pypcode's disassembly is wrong.

A test compares the result with objdump, for the instructions of x86-64-v4.
"""

import re

SIZES = {"byte": 1, "word": 2, "dword": 4, "qword": 8, "xmmword": 16, "ymmword": 32, "zmmword": 64}

_EVEX = 0x62
_UNEQUAL = 4
_GENERAL = (
    "RAX",
    "RCX",
    "RDX",
    "RBX",
    "RSP",
    "RBP",
    "RSI",
    "RDI",
    *(f"R{n}" for n in range(8, 16)),
)
_NAMES = {size: name for name, size in SIZES.items()}
_MEMORY = re.compile(r"(\w+) ptr ((?:\w+:)?\[[^]]*?)(?: \+ -?0x\w+)?]")
_ONE_ELEMENT = {"PEXTRB": 1, "PINSRB": 1, "PEXTRD": 4, "EXTRACTPS": 4}
_HALF_A_VECTOR = ("VPMOVQD", "VCVTDQ2PD")
_STEPS_BY_ELEMENT = re.compile("GATHER|SCATTER|COMPRESS|EXPAND")
_SHOWN_NARROW = ("VPSUBSW", "VPCOMPRESSD", "VPCOMPRESSQ")
_WITH_IMMEDIATE = (0x70, 0x71, 0x72, 0x73, 0xC2, 0xC4, 0xC5, 0xC6)


def corrected(mnemonic: str, body: str, length: int, code: bytes) -> tuple[str, str, int]:
    """The mnemonic, the operands and the length."""
    if size := _ONE_ELEMENT.get(mnemonic):
        return mnemonic, _resized(body, size), length
    if code[0] != _EVEX:
        return mnemonic, body, length
    if length < (whole := prefixed_length(code)) <= len(code):  # the immediate was left out
        body, length = f"{body}, {code[whole - 1]:#x}", whole
    if mnemonic.startswith("VPCMPEQ") and code[1] & 7 == 3 and code[length - 1] == _UNEQUAL:
        mnemonic = mnemonic.replace("EQ", "NEQ")
    return mnemonic, _evex_operands(mnemonic, body, code), length


def _evex_operands(mnemonic: str, body: str, code: bytes) -> str:
    width, broadcasts, mode = 16 << (code[3] >> 5 & 3), code[3] & 16, code[5] >> 6
    register = _GENERAL[code[5] & 7 | (~code[1] >> 5 & 1) << 3]
    if mnemonic.startswith("VPBROADCAST") and "," not in body:
        return f"{body}, {register}"
    if mnemonic == "VPEXTRB" and mode == 3:
        return f"{register},{body.partition(',')[2]}"
    if mnemonic in _SHOWN_NARROW and width == SIZES["zmmword"]:
        body = body.replace("XMM", "ZMM").replace("xmmword", "zmmword")
    if mnemonic in _HALF_A_VECTOR and not broadcasts:
        body = _resized(body, width // 2)
    if mode != 1 or _STEPS_BY_ELEMENT.search(mnemonic):
        return body
    # A displacement of one byte counts in units of what the instruction reads or writes.
    at = 7 if code[5] & 7 == 4 else 6
    steps = int.from_bytes(code[at : at + 1], signed=True)
    return _MEMORY.sub(lambda m: f"{m[1]} ptr {m[2]} + {steps * SIZES[m[1]]:#x}]", body)


def _resized(body: str, size: int) -> str:
    return re.sub(r"(?:\w+ ptr )?(?=(?:\w+:)?\[)", f"{_NAMES[size]} ptr ", body, count=1)


def prefixed_length(code: bytes) -> int:
    """That of an instruction with a VEX or EVEX prefix, as those are regular. Otherwise 1."""
    prefix = {_EVEX: 4, 0xC4: 3, 0xC5: 2}.get(code[0] if code else 0)
    if prefix is None or len(code) < prefix + 2:
        return 1
    mode, base = code[prefix + 1] >> 6, code[prefix + 1] & 7
    length = prefix + 2
    if mode != 3 and base == 4 and len(code) > length:
        base, length = code[length] & 7, length + 1
    length += {0: 4 if base == 5 else 0, 1: 1, 2: 4, 3: 0}[mode]
    opcode_map = 1 if prefix == 2 else code[1] & 7
    return length + (opcode_map == 3 or (opcode_map == 1 and code[prefix] in _WITH_IMMEDIATE))
