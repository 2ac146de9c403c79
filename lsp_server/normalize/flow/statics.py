"""Finds the static variables that nothing sets, such as a Fortran option given by `DATA`.

The optimiser takes each for its first value, and drops or unrolls the loops that it decides.
"""

from collections.abc import Iterator
from functools import cached_property

from lsp_server.normalize.flow.blocks import Routine
from lsp_server.normalize.flow.routines import MAX_FUNCTION_BYTES, Routines
from lsp_server.normalize.lift.instruction import Template

_MAX_BYTES = 8


class Statics:
    def __init__(self, routines: Routines) -> None:
        self._routines = routines
        self._image = routines.image

    def read_by(self, routine: Routine) -> dict[int, bytes]:
        """The content of those that a routine reads, by address."""
        if self._image.linked:  # all of the program would have to be decoded
            return {}
        uses = set(self._uses(routine))
        found = {address for address, is_read in uses if is_read and (address, False) not in uses}
        return {at: self._content(at) for at in found if self._is_fixed(at)}

    def _is_fixed(self, address: int) -> bool:
        exposed = self._exposed
        return exposed is not None and address not in exposed and not self._image.points_to(address)

    def _content(self, address: int) -> bytes:
        segment = self._image.segment_at(address)
        offset = address - segment.start if segment else 0
        data = segment.data[offset : offset + _MAX_BYTES] if segment else b""
        return data.ljust(_MAX_BYTES, b"\0")

    @cached_property
    def _exposed(self) -> set[int] | None:
        """Those that some code sets or takes the address of. None if that cannot be told."""
        routines = [
            self._routines.small(symbol.address, MAX_FUNCTION_BYTES)
            for symbol in self._image.functions
        ]
        if not all(routines):
            return None
        uses = (use for routine in filter(None, routines) for use in self._uses(routine))
        return {address for address, is_read in uses if not is_read}

    def _uses(self, routine: Routine) -> Iterator[tuple[int, bool]]:
        """Each small static variable that it names, and whether that is only to read it."""
        if not self._candidates:
            return
        for block in routine.blocks.values():
            for at, instruction in block.code:
                effects = instruction.writes, instruction.stores, instruction.target
                for address, is_read in addresses_in(effects, at):
                    if (start := self._candidates.get(address)) is not None:
                        yield start, is_read and start == address and not instruction.opaque

    @cached_property
    def _candidates(self) -> dict[int, int]:
        """The start of each, by the address of any of its bytes."""
        return {
            symbol.address + byte: symbol.address
            for symbol in self._image.objects
            if symbol.local and symbol.size <= _MAX_BYTES
            if not self._image.constant(symbol.address, 1)
            for byte in range(symbol.size)
        }


def addresses_in(
    template: Template, at: int, *, is_read: bool = False
) -> Iterator[tuple[int, bool]]:
    """The fixed ones, each with whether it is only read from."""
    op = template[0] if template else None
    if op in ("pc", "int", "global"):
        yield template[1] + (at if op == "pc" else 0), is_read
    else:
        for part in template:
            if type(part) is tuple:
                yield from addresses_in(part, at, is_read=op == "load")
