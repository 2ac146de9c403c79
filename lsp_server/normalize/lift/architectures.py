"""Registers and calling conventions. A register is named by its offset in SLEIGH's space."""

from collections.abc import Mapping
from dataclasses import dataclass

from lsp_server.binary.image import Architecture
from lsp_server.normalize.lift.instruction import EQUAL, GREATER, LESS

POINTER_BYTES = 8


@dataclass(frozen=True)
class Convention:
    language: str
    general: range
    vectors: range
    others: tuple[range, ...]
    """Further registers that outlive an instruction."""
    flags: Mapping[int, int]
    """For each flag, the outcomes of a comparison that set it."""
    zero_flag: int
    stack: int
    frame: int
    arguments: tuple[int, ...]
    float_arguments: tuple[int, ...]
    results: tuple[int, int]
    float_results: tuple[int, int]
    long_result: int
    """Where a long double is returned."""
    long_stack: range
    """The x87 registers."""
    return_address_bytes: int


RAX, RCX, RDX, RSI, RDI, R8, R9 = 0, 8, 16, 48, 56, 128, 136
X86_CARRY = 512
X86_VECTORS = range(4608, 4608 + 32 * 64, 64)
_X = range(16384, 16384 + 31 * 8, 8)
_V = range(20480, 20480 + 32 * 32, 32)

CONVENTIONS: dict[Architecture, Convention] = {
    "x86-64": Convention(
        language="x86:LE:64:default",
        general=range(0, 192, 8),
        vectors=X86_VECTORS,
        others=(range(4352, 4480), range(2100, 2164)),  # x87 and mask registers
        flags={X86_CARRY: LESS, 514: 0, 516: 0, 518: EQUAL, 519: LESS, 522: 0, 523: 0},
        zero_flag=518,
        stack=32,
        frame=40,
        arguments=(RDI, RSI, RDX, RCX, R8, R9),
        float_arguments=tuple(X86_VECTORS[:8]),
        results=(RAX, RDX),
        float_results=(X86_VECTORS[0], X86_VECTORS[1]),
        long_result=4352,
        long_stack=range(4352, 4480, 16),
        return_address_bytes=8,
    ),
    "aarch64": Convention(
        language="AARCH64:LE:64:v8A",
        general=_X,
        vectors=_V,
        others=(range(8, 9),),
        flags={256: LESS, 257: EQUAL, 258: EQUAL | GREATER, 259: 0},
        zero_flag=257,
        stack=8,
        frame=_X[29],
        arguments=tuple(_X[:8]),
        float_arguments=tuple(_V[:8]),
        results=(_X[0], _X[1]),
        float_results=(_V[0], _V[1]),
        long_result=_V[0],
        long_stack=range(0),
        return_address_bytes=0,
    ),
}
