"""Ties a function's declared parameters to the values that it is entered with."""

from lsp_server.binary.program import Function, Variable
from lsp_server.normalize.flow.algebra import Algebra
from lsp_server.normalize.flow.values import Node
from lsp_server.normalize.lift.architectures import Convention


def parameter_values(
    function: Function, values: Algebra, convention: Convention
) -> dict[Node, Variable]:
    """The value that each parameter has on entry, as far as the calling convention is plain."""
    declared = [variable for variable in function.variables if variable.parameter]
    by_reference = function.language == "fortran"
    body = values.image.function_at.get(function.entry)
    if body is None or "." in body.name or function.returns == "aggregate":
        return {}  # a clone's parameters are not those declared
    integers, floats = list(convention.arguments), list(convention.float_arguments)
    offset = convention.return_address_bytes
    found = {}
    for variable in declared:
        if variable.kind == "aggregate" and not by_reference:
            break
        registers = floats if variable.kind == "float" and not by_reference else integers
        if registers:
            found[values.node("argument", (), registers.pop(0))] = variable
        else:
            address = values.polynomial(values.stack.terms, offset)
            found.update({values.load(address, size): variable for size in (4, 8)})
            offset += 8
    return found
