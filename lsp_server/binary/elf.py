"""ELF bytes to an `Image` and its relocated debug sections.

Every code section of an object starts at 0, so each gets a base of its own before relocation.
After that an address names one instruction, in the symbols and in DWARF alike.
"""

import io
import os
import struct
import zlib
from dataclasses import dataclass

import zstandard
from elftools.elf.elffile import ELFFile

from lsp_server.binary.containers import BITCODE_MAGIC, ELF_MAGIC, MAX_FILE_BYTES
from lsp_server.binary.errors import UnreadableError
from lsp_server.binary.image import ROOM_BELOW, Architecture, Image, Segment, Symbol
from lsp_server.binary.relocate import CALLS, RELA, relocate

_ARCHITECTURES: dict[str, Architecture] = {"EM_X86_64": "x86-64", "EM_AARCH64": "aarch64"}
_SECTION = struct.Struct("<IIQQQQIIQQ")
_SYMBOL = struct.Struct("<IBBHQQ")
_SYMTAB, _RELA, _NOBITS, _DYNSYM, _SYMTAB_SHNDX = 2, 4, 8, 11, 18
_WRITE, _ALLOC, _EXEC, _GROUP, _COMPRESSED = 0x1, 0x2, 0x4, 0x200, 0x800
_UNDEFINED, _RESERVED, _COMMON, _EXTENDED = 0, 0xFF00, 0xFFF2, 0xFFFF
_OBJECT, _FUNCTION = 1, 2
_GOT_RELOCATIONS = (6, 7, 1025, 1026)
_RELATIVE_RELOCATIONS = (8, 1027)
_FIRST_BASE = 0x400000
_GAP = 256  # `a - 8`, the base of a 1-based array, must not land in a neighbour
_IMPORT_SPACING = 1 << 12
_MAX_IMPORT_ROOM = 1 << 28
_REACH = (1 << 31) - (1 << 24)  # of a 32-bit displacement, less room for the offset table

_LTO = (
    "it holds only intermediate code for link-time optimisation; "
    "scan the linked program, or build without -flto"
)
_TRUNCATED = "the file is truncated; rebuild it, or wait for the build to finish"


@dataclass(frozen=True)
class _Section:
    name: str
    kind: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int


def load(content: bytes) -> tuple[Image, dict[str, bytes]]:
    """Returns the image, and the debug sections by name."""
    if content.startswith(BITCODE_MAGIC):
        raise UnreadableError(_LTO)
    if len(content) < 64 and ELF_MAGIC.startswith(content[:4]):
        raise UnreadableError(_TRUNCATED)
    if not content.startswith(ELF_MAGIC):
        raise UnreadableError(
            "it is not an ELF file; give an object, an archive, a linked program "
            "or a C, C++ or Fortran source"
        )
    try:
        return _Loader(content).load()
    except (UnreadableError, MemoryError):
        raise
    except Exception as error:  # damaged tables fail in many ways, most outside ELFError
        raise UnreadableError(f"the file is damaged ({error}); rebuild it") from error


class _Loader:
    def __init__(self, content: bytes) -> None:
        self.content = content
        if content[4:6] != b"\x02\x01":
            raise UnreadableError(
                "it is 32-bit or big-endian code; build for 64-bit x86-64 or AArch64"
            )
        (table,), (count,) = (
            struct.unpack_from("<Q", content, 40),
            struct.unpack_from("<H", content, 60),
        )
        if table + _SECTION.size * max(count, 1) > len(content):
            raise UnreadableError(_TRUNCATED)
        elf = ELFFile(io.BytesIO(content))
        machine = str(elf["e_machine"])
        if machine not in _ARCHITECTURES:
            raise UnreadableError(
                f"its architecture, {machine.removeprefix('EM_')}, is not supported; "
                "build for x86-64 or AArch64, or scan the source file"
            )
        self.architecture = _ARCHITECTURES[machine]
        self.linked = elf["e_type"] != "ET_REL"
        # Tables are unpacked in bulk: entry by entry, pyelftools takes 50 times as long.
        rows = list(_SECTION.iter_unpack(self._slice(table, elf.num_sections() * _SECTION.size)))
        if not rows:
            raise UnreadableError("it has no section table; scan a file that is not stripped")
        names = self._slice(*rows[elf.get_shstrndx()][4:6])
        self.sections = [_Section(_string(names, row[0]), *row[1:8]) for row in rows]
        self.top = max([_FIRST_BASE, *(s.address + s.size for s in self.sections if self.linked)])
        self.imports: dict[int, str] = {}
        self.slots: dict[int, int] = {}
        self.functions: list[Symbol] = []
        self.objects: list[Symbol] = []

    def load(self) -> tuple[Image, dict[str, bytes]]:
        bases = self._lay_out()
        tables = {s.kind: s for s in self.sections if s.kind in (_SYMTAB, _DYNSYM)}
        table = tables.get(_SYMTAB) or tables.get(_DYNSYM)
        addresses = self._symbols(table, bases, record=True) if table else []
        if any(symbol.name == "__gnu_lto_slim" for symbol in self.objects):
            raise UnreadableError(_LTO)
        relocations = {s.info: s for s in self.sections if s.kind == _RELA and not self.linked}
        segments, debug = [], {}
        for index, section in enumerate(self.sections):
            name = section.name.replace(".zdebug_", ".debug_")
            is_debug = name.startswith(".debug_") and not section.flags & _GROUP
            if not is_debug and not (section.flags & _ALLOC and section.size):
                continue
            writable = bool(section.flags & _WRITE) and not name.startswith(".data.rel.ro")
            data = b"" if writable and self.linked else self._data(section)
            if data and index in relocations:
                patched, rows = bytearray(data), self._data(relocations[index])
                relocate(self.architecture, patched, bases[index], rows, addresses, self._slot)
                data = bytes(patched)
            if is_debug:
                debug[name] = data
            else:
                segments.append(Segment(bases[index], section.size, data, writable))
        pointers = {slot: target for target, slot in self.slots.items()}
        if self.linked and _DYNSYM in tables:
            if table is not tables[_DYNSYM]:
                addresses = self._symbols(tables[_DYNSYM], bases, record=False)
            pointers = self._dynamic_pointers(addresses)
        image = Image(
            architecture=self.architecture,
            linked=self.linked,
            segments=tuple(sorted(segments, key=lambda segment: segment.start)),
            functions=tuple(sorted(self.functions, key=lambda s: (s.address, s.local, s.name))),
            objects=tuple(sorted(self.objects, key=lambda s: s.address)),
            imports=self.imports,
            pointers=pointers,
            stubs=self._stubs(pointers),
        )
        return image, debug

    def _lay_out(self) -> list[int]:
        bases = [section.address if self.linked else 0 for section in self.sections]
        if not self.linked:
            # Code and constants go first, so that a huge static array cannot put them out of
            # reach of a 32-bit displacement.
            for index, section in sorted(enumerate(self.sections), key=lambda p: p[1].flags & 1):
                if section.flags & _ALLOC:
                    bases[index] = self._reserve(min(section.size, 1 << 28))
        return bases

    def _reserve(self, size: int) -> int:
        start = (self.top + _GAP + 63) & ~63
        self.top = start + size
        return start

    def _slot(self, target: int) -> int:
        if target not in self.slots:
            self.slots[target] = self._reserve(8)
        return self.slots[target]

    def _symbols(self, table: _Section, bases: list[int], *, record: bool) -> list[int]:
        names = self._data(self.sections[table.link])
        extended = b"".join(self._data(s) for s in self.sections if s.kind == _SYMTAB_SHNDX)
        addresses, common, variables = [], [], {}
        referenced = self._referenced(table)
        for number, row in enumerate(_SYMBOL.iter_unpack(self._data(table))):
            name_offset, info, _, index, address, size = row
            name = _string(names, name_offset).partition("@")[0]
            if index == _UNDEFINED and name and number in referenced and info & 15 != _FUNCTION:
                variables[number] = name
            elif index == _UNDEFINED and name:
                address = self._reserve(_IMPORT_SPACING)
                self.imports[address] = name
            elif index == _COMMON:
                common.append((number, name, size))
            elif index < _RESERVED or index == _EXTENDED:
                if index == _EXTENDED:
                    (index,) = struct.unpack_from("<I", extended, 4 * number)
                address += 0 if self.linked else bases[index]
                symbol = Symbol(name, address, size, local=info >> 4 == 0)
                if record and size and info & 15 == _OBJECT:
                    self.objects.append(symbol)
                elif record and size and info & 15 == _FUNCTION:
                    self.functions += [symbol] if self.sections[index].flags & _EXEC else []
            addresses.append(address)
        for number, name, size in common:
            addresses[number] = self._reserve(min(size, 1 << 26))
            self.objects.append(Symbol(name, addresses[number], size, local=False))
        room = min((_REACH - self.top) // max(len(variables), 1), _MAX_IMPORT_ROOM)
        for number, name in variables.items():
            addresses[number] = self._import(name, max(room, _IMPORT_SPACING))
        return addresses

    def _referenced(self, symbols: _Section) -> set[int]:
        """The numbers of those that the program uses other than by calling them."""
        tables = (s for s in self.sections if s.kind == _RELA and self.sections[s.link] is symbols)
        return {
            symbol
            for table in tables
            if (table.flags | self.sections[table.info].flags) & _ALLOC
            for _, kind, symbol, _ in RELA.iter_unpack(self._data(table))
            if kind not in CALLS
        }

    def _import(self, name: str, room: int) -> int:
        """Far from any other, so that an offset into one array does not land in the next."""
        below = (room // (ROOM_BELOW + 1)) & ~63
        address = self._reserve(room) + below
        self.imports[address] = name
        self.objects.append(Symbol(name, address, ROOM_BELOW * below, local=False, imported=True))
        return address

    def _dynamic_pointers(self, addresses: list[int]) -> dict[int, int]:
        got = [s for s in self.sections if s.name.startswith(".got")]
        pointers = {}
        for section in self.sections:
            if section.kind == _RELA and section.flags & _ALLOC:
                for slot, kind, symbol, addend in RELA.iter_unpack(self._data(section)):
                    if kind in _GOT_RELOCATIONS:
                        pointers[slot] = addresses[symbol]
                    elif kind in _RELATIVE_RELOCATIONS and any(
                        0 <= slot - s.address < s.size for s in got
                    ):
                        pointers[slot] = addend
        return pointers

    def _stubs(self, pointers: dict[int, int]) -> dict[int, int]:
        stubs = {}
        for section in self.sections:
            if section.name.startswith(".plt"):
                data = self._data(section)
                for offset in range(0, len(data) - 7, 8):
                    entry = section.address + offset
                    slot = _stub_slot(self.architecture, data[offset : offset + 16], entry)
                    if slot in pointers:
                        stubs[entry] = pointers[slot]
        return stubs

    def _data(self, section: _Section) -> bytes:
        if section.kind == _NOBITS:
            return b""
        data = self._slice(section.offset, section.size)
        if section.name.startswith(".zdebug_"):
            return zlib.decompressobj().decompress(data[12:], MAX_FILE_BYTES)
        if section.flags & _COMPRESSED:
            if data[0] == 1:
                return zlib.decompressobj().decompress(data[24:], MAX_FILE_BYTES)
            size = min(struct.unpack_from("<Q", data, 8)[0], MAX_FILE_BYTES)
            return zstandard.ZstdDecompressor().stream_reader(data[24:]).read(size)
        return data

    def _slice(self, offset: int, size: int) -> bytes:
        if offset + size > len(self.content):
            raise UnreadableError(_TRUNCATED)
        return self.content[offset : offset + size]


def _string(table: bytes, offset: int) -> str:
    return os.fsdecode(table[offset : table.find(b"\0", offset)])


def _stub_slot(architecture: Architecture, code: bytes, address: int) -> int:
    """The slot that a linkage stub jumps through, or -1."""
    if architecture == "x86-64":
        for prefix in (b"", b"\xf2", b"\xf3\x0f\x1e\xfa", b"\xf3\x0f\x1e\xfa\xf2"):
            if code.startswith(prefix + b"\xff\x25"):
                end = len(prefix) + 6
                return address + end + int.from_bytes(code[end - 4 : end], "little", signed=True)
        return -1
    page, load = struct.unpack_from("<II", code)
    if page & 0x9F00001F != 0x90000010:
        return -1
    pages = (page >> 5 & 0x7FFFF) << 2 | page >> 29 & 3
    return int((address & ~0xFFF) + (pages << 12) + (load >> 10 & 0xFFF) * 8)
