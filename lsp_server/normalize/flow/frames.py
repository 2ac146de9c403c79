"""Places the variables that debug information gives relative to a register.

gcc does that in a frame that it aligns for wide vectors.
"""

from dataclasses import replace

from lsp_server.binary.image import Image
from lsp_server.binary.program import Function
from lsp_server.normalize.flow.algebra import Algebra
from lsp_server.normalize.flow.blocks import Routine
from lsp_server.normalize.flow.evaluate import Evaluator
from lsp_server.normalize.lift.architectures import Convention


def place_variables(
    function: Function, routine: Routine, image: Image, convention: Convention
) -> Function:
    if not any(variable.relative for variable in function.variables):
        return function
    bases = _after_prologue(routine, image, convention)
    variables = tuple(
        replace(variable, frame=bases[variable.relative[0]] + variable.relative[1])
        if variable.relative and variable.relative[0] in bases
        else variable
        for variable in function.variables
    )
    return replace(function, variables=variables)


def _after_prologue(routine: Routine, image: Image, convention: Convention) -> dict[str, int]:
    """Where the stack and frame pointers point, from the stack pointer on entry."""
    values = Algebra(image, 0, fortran=False, optimised=True)
    machine, stack = Evaluator(values, ()), convention.stack
    machine.state = {stack: values.stack}
    codes = (
        [instruction for _, instruction in block.code if instruction.flow == "next"]
        for _, block in sorted(routine.blocks.items())
    )
    for instruction in next((code for code in codes if any(stack in i.sets for i in code)), []):
        writes = {register: machine.scalar(template) for register, template in instruction.writes}
        if stack in writes and writes[stack].constant > machine.state[stack].constant:
            break  # the epilogue
        machine.state.update(writes.items())
        moved = dict(instruction.writes).get(stack)
        if moved and moved[0] != "and" and not instruction.stores:
            break  # it has made room for the variables
    found = {"stack": machine.state[stack], "frame": machine.state.get(convention.frame)}
    return {name: x.constant for name, x in found.items() if x and x.terms == values.stack.terms}
