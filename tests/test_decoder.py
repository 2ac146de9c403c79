"""Decoded instructions against objdump."""

import re

import pytest
from support import COMPILERS, ROOT, run

from lsp_server.normalize.lift.decoder import Decoder, decoder_for

SOURCES = sorted((ROOT / "models/kernels").glob("*/*.c"))[::4]


@pytest.mark.parametrize(
    ("family", "flags"),
    [
        ("gcc", "-O2"),
        ("gcc", "-O3 -march=x86-64-v4 -mtune=skylake-avx512 -mprefer-vector-width=512 -ffast-math"),
        ("clang", "-O3 -march=x86-64-v3"),
        ("aarch64", "-O3"),
    ],
)
def test_lengths_and_control_flow_agree_with_objdump(tmp_path, family, flags):
    is_arm = family == "aarch64"
    decoder = decoder_for("aarch64" if is_arm else "x86-64")
    run(COMPILERS[family][".c"], "-c", *flags.split(), *SOURCES, cwd=tmp_path)
    objdump = "aarch64-linux-gnu-objdump" if is_arm else "objdump"
    listing = run(objdump, "-d", "-w", *sorted(tmp_path.glob("*.o")))
    rows = set(re.findall(r"(?m)^ *[0-9a-f]+:\t([0-9a-f ]+)\t(\S+)", listing))
    opaque = 0
    for digits, mnemonic in rows:
        code = bytes.fromhex(digits)[:: -1 if is_arm else 1]
        instruction = decoder.decode(code + b"\x90" * 15, 0)
        assert instruction.length == len(code), (digits, mnemonic)
        assert (instruction.flow == "call") == (mnemonic in ("call", "bl", "blr")), mnemonic
        assert (instruction.flow == "return") == (mnemonic == "ret"), mnemonic
        opaque += instruction.opaque
    assert len(rows) > 1000
    assert opaque < len(rows) / 200


@pytest.mark.parametrize("kept", range(1, 7))
def test_a_cut_instruction_does_not_stand_for_the_whole_ones(kept):
    move = bytes.fromhex("488b8578563412")  # mov 0x12345678(%rbp), %rax
    decoder = Decoder("x86-64")
    decoder.decode(move[:kept], 0)
    assert decoder.decode(move, 0).writes == Decoder("x86-64").decode(move, 0).writes


@pytest.mark.parametrize("opcode", ["74", "7f", "eb", "e8", "e9", "0f84", "0f8a"])
@pytest.mark.parametrize("distance", [0, 5, -2, -100])
def test_a_jump_goes_its_distance_from_the_next_instruction(opcode, distance):
    size = 1 if opcode in ("74", "7f", "eb") else 4
    code = bytes.fromhex(opcode) + distance.to_bytes(size, "little", signed=True)
    found = decoder_for("x86-64").decode(code + bytes(8), 0)
    assert (found.length, found.target) == (len(code), ("pc", len(code) + distance))
    assert found.flow == {"eb": "jump", "e9": "jump", "e8": "call"}.get(opcode, "branch")
