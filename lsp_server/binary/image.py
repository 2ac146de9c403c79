"""A program as it would lie in memory: the same view of an object and of a linked file."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

Architecture = Literal["x86-64", "aarch64"]
Range = tuple[int, int]
ROOM_BELOW = 7
"""An imported variable has this many times as much room above its address as below."""


@dataclass(frozen=True)
class Segment:
    start: int
    size: int
    data: bytes
    """Empty if it starts as zeros, or is writable in a linked file."""
    writable: bool


@dataclass(frozen=True)
class Symbol:
    name: str
    address: int
    size: int
    local: bool
    imported: bool = False
    """Another file defines this variable. Its size is unknown, and stands for the room it got."""

    @property
    def lowest(self) -> int:
        """The first address that can be meant as its. A subscript may start below its array."""
        return self.address - self.size // ROOM_BELOW * self.imported


@dataclass(frozen=True)
class Image:
    """Sequences are sorted by address. Imported symbols have addresses of their own."""

    architecture: Architecture
    linked: bool
    segments: tuple[Segment, ...]
    functions: tuple[Symbol, ...]
    objects: tuple[Symbol, ...]
    imports: Mapping[int, str]
    pointers: Mapping[int, int]
    """Slots of the global offset table, and the address that each holds."""
    stubs: Mapping[int, int]
    """Entries of the procedure linkage table, and the address that each jumps to."""

    @cached_property
    def function_at(self) -> Mapping[int, Symbol]:
        return {symbol.address: symbol for symbol in reversed(self.functions)}

    @cached_property
    def _segment_starts(self) -> list[int]:
        return [segment.start for segment in self.segments]

    @cached_property
    def _object_starts(self) -> list[int]:
        return [symbol.lowest for symbol in self.objects]

    def segment_at(self, address: int) -> Segment | None:
        index = bisect_right(self._segment_starts, address) - 1
        if index >= 0 and address < self.segments[index].start + self.segments[index].size:
            return self.segments[index]
        return None

    def object_at(self, address: int) -> Symbol | None:
        index = bisect_right(self._object_starts, address) - 1
        if index >= 0 and address < self.objects[index].address + self.objects[index].size:
            return self.objects[index]
        return None

    def holds(self, address: int) -> bool:
        return bool(self.segment_at(address) or self.object_at(address))

    def constant(self, address: int, size: int) -> bytes:
        """Up to `size` bytes of code or read-only data; none where the content can change."""
        segment = self.segment_at(address)
        if segment is None or segment.writable:
            return b""
        return segment.data[address - segment.start : address - segment.start + size]

    def points_to(self, address: int) -> bool:
        """Whether any of its data may be that address."""
        return any(address.to_bytes(8, "little") in segment.data for segment in self.segments)

    def callee(self, address: int) -> str | None:
        address = self.stubs.get(address, address)
        symbol = self.function_at.get(address)
        return symbol.name if symbol else self.imports.get(address)
