"""The variables that a loop assigns, by the user's names."""

from dataclasses import replace

from lsp_server.binary.program import Variable
from lsp_server.normalize.emit.arrays import Arrays
from lsp_server.normalize.facts import Assigned
from lsp_server.normalize.flow.liveness import Cell
from lsp_server.normalize.loopnest.statements import Loop


def assigned_in(loop: Loop, arrays: Arrays) -> tuple[Assigned, ...]:
    steps = {variable.data[1]: step for variable, _, step in loop.counters}
    found: dict[Variable | None, Assigned] = {}
    for use in loop.uses:
        local = any(arrays.values.nodes[f[0]].op == "stack" for f, _ in use.cell[0])
        variable = _variable(use.cell, arrays)
        if (local and variable is None) or not (local or use.written):
            continue  # the compiler's own, an inlined callee's, or one that is only passed on
        step = steps.get(use.cell)
        assigned = Assigned(
            name=variable.name if variable else None,
            kind=variable.kind if variable else "none",
            declared=variable.declared if variable else None,
            local=local,
            written=use.written,
            read_first=use.read_first,
            read_after=use.read_after or not local,
            always=use.always,
            in_callee=use.in_callee,
            step=step.constant if step and not step.terms else None,
        )
        if other := found.get(variable):  # another part of a structure or a complex number
            assigned = replace(
                assigned,
                written=assigned.written or other.written,
                read_first=assigned.read_first or other.read_first,
                read_after=assigned.read_after or other.read_after,
                always=assigned.always and other.always,
                in_callee=assigned.in_callee or other.in_callee,
            )
        found[variable] = assigned
    return tuple(found.values())


def _variable(cell: Cell, arrays: Arrays) -> Variable | None:
    """The one that is stored there. What a pointer leads to is no variable."""
    values = arrays.values
    root, offset = values.polynomial(cell[0], 0), cell[1]
    if root is values.stack or root is values.origin:
        declared = arrays.context.variable_at(root, offset)
        return declared or arrays.imported_scalar(arrays.context.base(values.polynomial(*cell)))
    dummy = arrays.parameters.get(root) if values.fortran else None
    return dummy if dummy and dummy.kind in ("integer", "float") else None
