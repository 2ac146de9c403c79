"""How many arguments a C or C++ function takes, which the code that calls it does not show."""

from typing import Any

from lsp_server.binary.program import Arity
from lsp_server.binary.variables import describe_type, holder, inherited, text

_WORD = 8
_UNLISTED = ("DW_TAG_unspecified_parameters", "DW_TAG_GNU_formal_parameter_pack")


def symbol_of(die: Any) -> str | None:
    return text(die, "DW_AT_linkage_name") or text(die, "DW_AT_name")


def arity_of(die: Any, *, is_c: bool) -> Arity | None:
    """None unless each argument takes one register or one word of the stack, and all are listed."""
    declaration = holder(die, "DW_AT_name")
    if declaration is None or (is_c and not inherited(die, "DW_AT_prototyped")):
        return None
    if describe_type(die, fortran=False).kind == "aggregate":  # its address may be an argument
        return None
    children = list(declaration.iter_children())
    if any(child.tag in _UNLISTED for child in children):
        return None
    parameters = (child for child in children if child.tag == "DW_TAG_formal_parameter")
    types = [describe_type(parameter, fortran=False) for parameter in parameters]
    if any(x.kind not in ("integer", "pointer", "float") or (x.size or 0) > _WORD for x in types):
        return None
    floats = sum(x.kind == "float" for x in types)
    return Arity(len(types) - floats, floats)
