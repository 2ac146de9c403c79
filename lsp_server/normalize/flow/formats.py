"""The arguments of `printf` and its kin, which their format counts."""

import re

from lsp_server.binary.program import Arity
from lsp_server.normalize.flow.evaluate import Evaluator
from lsp_server.normalize.lift.architectures import Convention

_PLACES = {"printf": 0, "Rprintf": 0, "fprintf": 1, "dprintf": 1, "sprintf": 1, "snprintf": 2}
_CONVERSION = re.compile(rb"%([-+ #'\d.*]*)([hljztL]*)(.)")
_FLOATS = b"aAeEfFgG"
_MAX_FORMAT = 512


def format_arity(machine: Evaluator, symbol: str | None, convention: Convention) -> Arity | None:
    place = _PLACES.get(symbol or "")
    if place is None:
        return None
    address, values = machine.scalar(("reg", convention.arguments[place])), machine.values
    if address.terms not in ((), values.origin.terms):
        return None
    text, end, _ = values.image.constant(address.constant, _MAX_FORMAT).partition(b"\0")
    found = [x for x in _CONVERSION.findall(text) if x[2] not in b"%m"]
    if not end or any(b"L" in size or kind == b"$" for _, size, kind in found):
        return None
    floats = sum(kind in _FLOATS for _, _, kind in found)
    widths = sum(flags.count(b"*") for flags, _, _ in found)
    return Arity(place + 1 + len(found) - floats + widths, floats)
