"""The vector instructions of x86-64-v4, in legacy, VEX and EVEX encodings, against objdump."""

import itertools
import re
import subprocess

import pypcode
import pytest
from support import run

from lsp_server.normalize.lift.x86_encoding import corrected

V4 = "corei7+avx2+fma+f16c+avx512f+avx512vl+avx512bw+avx512dq+avx512cd"
SLOT = 20
# [rsi + 3 units], a register, and the immediate for "not equal".
ENDINGS = (b"\x4e\x03\x04", b"\xcb\x04")
# Gathers and scatters are read from their bytes. The others' operands do not tell a size.
EXEMPT = re.compile("gather|scatter|lddqu|cvtpd2dq|pcmp[ei]str|^p?blendv")


def encodings():
    bits = (0, 1)
    for table, prefix, wide, opcode, unused, ending in itertools.product(
        (1, 2, 3), range(4), bits, range(256), (15, 13), ENDINGS
    ):
        shared, rest = wide << 7 | unused << 3 | prefix, bytes([opcode]) + ending
        for width, broadcasts in itertools.product(range(3), bits[: len(ending) - 1]):
            yield bytes([0x62, 0xF0 | table, shared | 4, width << 5 | broadcasts << 4 | 8]) + rest
        for width in bits:
            yield bytes([0xC4, 0xE0 | table, shared | width << 2]) + rest
        if not wide and unused == 15:
            escape = (b"\x0f", b"\x0f\x38", b"\x0f\x3a")[table - 1]
            yield (b"", b"\x66", b"\xf3", b"\xf2")[prefix] + escape + rest


def listing(*arguments):
    text = run("objdump", "-M", "intel", "--insn-width=15", *arguments)
    rows = re.findall(r"(?m)^ *([0-9a-f]+):\t([0-9a-f ]+)\t(.*[xyz]mm\d.*)", text)
    return [(int(address, 16), bytes.fromhex(code), words) for address, code, words in rows]


@pytest.fixture
def instructions(tmp_path):
    """objdump names what the bytes may be, and the assembler takes those that exist."""
    (raw := tmp_path / "raw").write_bytes(b"".join(x.ljust(SLOT, b"\x90") for x in encodings()))
    rows = listing("-D", "-b", "binary", "-m", "i386:x86-64", raw)
    lines = sorted({x for at, _, x in rows if not at % SLOT and not re.search(r"bad|\bmm\d", x)})
    source, output = tmp_path / "all.s", tmp_path / "all.o"
    command = ["as", f"-march={V4}", "-msyntax=intel", "-mnaked-reg", source, "-o", output]
    source.write_text("\n".join([*lines, ""]))
    errors = subprocess.run(command, capture_output=True, text=True).stderr
    refused = {int(number) for number in re.findall(r":(\d+): Error", errors)}
    source.write_text("".join(f"{x}\n" for n, x in enumerate(lines, 1) if n not in refused))
    run(*command)
    return [(code, words.removeprefix("{evex} ")) for _, code, words in listing("-d", output)]


def essence(text):
    """The mnemonic and the operands, without the width of a general register."""
    text = re.sub(r"\{1to\d+}", "", text.lower().replace("bcst", "ptr"))
    return re.findall(r"\w+", re.sub(r"\b[er]([a-d]x)\b", r"\1", text))


def test_operands_and_lengths_agree_with_objdump(instructions):
    context = pypcode.Context("x86:LE:64:default")
    wrong = {}
    for code, words in instructions:
        window = code.ljust(15, b"\x90")
        shown = context.disassemble(window, 0, max_instructions=1).instructions[0]
        mnemonic, body, length = corrected(shown.mnem, shown.body, shown.length, window)
        differs = essence(f"{mnemonic} {body}") != essence(words) and not EXEMPT.search(words)
        if differs or length != len(code):
            wrong[words] = mnemonic, body, length
    assert len(instructions) > 7000
    assert wrong == {}
