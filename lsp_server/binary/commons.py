"""Lays out a COMMON block. gfortran gives its members no place in a procedure that it inlines."""

from collections.abc import Mapping
from typing import Any

from lsp_server.binary.image import Symbol
from lsp_server.binary.program import Variable
from lsp_server.binary.variables import describe_type, text

_MAX_ALIGNMENT = 8


def unplaced_members(procedure: Any, objects: Mapping[str, Symbol]) -> list[Variable]:
    """Those of the blocks that the procedure's abstract entry declares."""
    if "DW_AT_abstract_origin" not in procedure.attributes:
        return []
    origin = procedure.get_DIE_from_attribute("DW_AT_abstract_origin")
    return [
        variable
        for block in origin.iter_children()
        if block.tag == "DW_TAG_common_block"
        if (symbol := objects.get(text(block, "DW_AT_linkage_name") or ""))
        for variable in _laid_out(block, symbol)
    ]


def _laid_out(block: Any, symbol: Symbol) -> list[Variable]:
    """None unless they fill it, as they may not with EQUIVALENCE or another padding."""
    found, end = [], 0
    for member in block.iter_children():
        kind = describe_type(member, fortran=True)
        if not kind.size:
            return []
        element = kind.strides[-1] if kind.strides else kind.size
        is_text = kind.kind == "aggregate" and not kind.rank
        start = end + -end % (1 if is_text else min(element & -element, _MAX_ALIGNMENT))
        name = text(member, "DW_AT_name") or ""
        found.append(Variable(name=name, address=symbol.address + start, **kind._asdict()))
        end = start + kind.size
    return found if 0 <= symbol.size - end < _MAX_ALIGNMENT else []
