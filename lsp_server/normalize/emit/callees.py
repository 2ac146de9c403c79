"""What a callee does, from its name if it is well known, else from its code if the image has it."""

from collections.abc import Callable

from lsp_server.binary.names import parent_symbol, source_names
from lsp_server.binary.program import Function
from lsp_server.normalize.flow.routines import Routines
from lsp_server.normalize.library import Effect, known_callee
from lsp_server.normalize.loopnest.statements import Call

_MAX_SUMMARISED_BYTES = 4096
_MAX_READ_BYTES = 64 << 10
_TELLING: tuple[Effect, ...] = ("random", "mpi", "io")


class Callees:
    def __init__(self, routines: Routines, effect_of: Callable[[int], Effect]) -> None:
        """`effect_of` finds what the routine at an address does to memory."""
        self._routines = routines
        self._effect_of = effect_of
        self._reached: dict[int, frozenset[Effect]] = {}
        self._effects: dict[int, Effect] = {}

    def token(self, call: Call, function: Function) -> str:
        if call.known:
            return call.known.token
        if is_recursive(call, function):
            return "recurse"
        if call.symbol is None:
            return "indirect"
        return "random" if "random" in self._reaches(call.callee) else "callee"

    def effect(self, call: Call, *, thorough: bool) -> Effect:
        """If `thorough`, a long callee is read too."""
        if call.known:
            return call.known.effect
        reached = self._reaches(call.callee)
        for effect in _TELLING:
            if effect in reached:
                return effect
        limit = _MAX_READ_BYTES if thorough else _MAX_SUMMARISED_BYTES
        if call.callee is None or not self._routines.small(call.callee, limit):
            return "unknown"
        if call.callee not in self._effects:
            self._effects[call.callee] = "unknown"  # the answer for a recursive call
            self._effects[call.callee] = self._effect_of(call.callee)
        return self._effects[call.callee]

    def _reaches(self, address: int | None) -> frozenset[Effect]:
        """The effects of the well-known functions that a routine calls, however indirectly."""
        routine = self._routines.small(address, _MAX_SUMMARISED_BYTES)
        if routine is None or address is None:
            return frozenset()
        if address not in self._reached:
            self._reached[address] = frozenset()
            effects: set[Effect] = set()
            for call in routine.ordinary_calls:
                known = known_callee(self._routines.image.callee(call.callee or 0) or "")
                effects |= {known.effect} if known else self._reaches(call.callee)
            self._reached[address] = frozenset(effects)
        return self._reached[address]


def is_recursive(call: Call, function: Function) -> bool:
    own = {parent_symbol(symbol) for symbol in function.symbols} or {function.name}
    return call.symbol is not None and parent_symbol(call.symbol) in own


def display_name(call: Call, function: Function) -> str:
    if call.symbol is None:
        return "a function pointer"
    return source_names(call.symbol, fortran=function.language == "fortran")[0]
