"""Applies relocations, as a linker would.

pyelftools relocates only debug sections, takes seconds over it, and rejects a whole object for
one unknown type. Here an unknown type leaves its field as it was.
"""

import struct
from collections.abc import Callable, Sequence

from lsp_server.binary.image import Architecture

RELA = struct.Struct("<QIIq")
CALLS = frozenset((4, 7, 282, 283, 1026))
"""The types of a call or a jump to a function."""

# For each type: (bytes, relative to the place, through the global offset table)
_DATA: dict[Architecture, dict[int, tuple[int, bool, bool]]] = {
    "x86-64": {
        1: (8, False, False),
        2: (4, True, False),
        4: (4, True, False),
        9: (4, True, True),
        10: (4, False, False),
        11: (4, False, False),
        22: (4, True, True),  # these two give a thread's variable the offset of its first copy
        23: (4, False, False),
        24: (8, True, False),
        41: (4, True, True),
        42: (4, True, True),
    },
    "aarch64": {
        257: (8, False, False),
        258: (4, False, False),
        260: (8, True, False),
        261: (4, True, False),
    },
}

_PAGE = (275, 276, 311)
_LOW_BITS_SCALE = {277: 0, 278: 0, 284: 1, 285: 2, 286: 3, 299: 4, 312: 3}
_BRANCH_FIELD = {273: (5, 19), 279: (5, 14), 280: (5, 19), 282: (0, 26), 283: (0, 26)}
_THROUGH_GOT = (311, 312)


def relocate(
    architecture: Architecture,
    data: bytearray,
    base: int,
    table: bytes,
    addresses: Sequence[int],
    slot_for: Callable[[int], int],
) -> None:
    """Patches a section that lies at `base`. `addresses` has one entry per symbol."""
    kinds = _DATA[architecture]
    for offset, kind, symbol, addend in RELA.iter_unpack(table):
        target = addresses[symbol]
        if kind in kinds:
            size, relative, indirect = kinds[kind]
            value = (slot_for(target) if indirect else target) + addend
            if relative:
                value -= base + offset
            if offset + size <= len(data):
                data[offset : offset + size] = (value % (1 << 8 * size)).to_bytes(size, "little")
        elif architecture == "aarch64" and offset + 4 <= len(data):
            value = slot_for(target + addend) if kind in _THROUGH_GOT else target + addend
            (word,) = struct.unpack_from("<I", data, offset)
            struct.pack_into("<I", data, offset, _patch_aarch64(word, kind, value, base + offset))


def _patch_aarch64(word: int, kind: int, value: int, place: int) -> int:
    if kind in _PAGE:
        pages = (value >> 12) - (place >> 12)
        return _field(_field(word, 29, 2, pages), 5, 19, pages >> 2)
    if kind in _LOW_BITS_SCALE:
        return _field(word, 10, 12, (value & 0xFFF) >> _LOW_BITS_SCALE[kind])
    if kind in _BRANCH_FIELD:
        return _field(word, *_BRANCH_FIELD[kind], (value - place) >> 2)
    return word


def _field(word: int, shift: int, bits: int, value: int) -> int:
    mask = (1 << bits) - 1
    return word & ~(mask << shift) | (value & mask) << shift
