"""How x86-64 hands over a long double: to a callee on the stack, and back in an x87 register."""

from itertools import takewhile

from lsp_server.normalize.flow.evaluate import Evaluator
from lsp_server.normalize.flow.float_idioms import extended
from lsp_server.normalize.flow.liveness import Cell
from lsp_server.normalize.flow.values import Node
from lsp_server.normalize.lift.architectures import Convention

_BYTES = 16
_MAX_ARGUMENTS = 4


def long_arguments(machine: Evaluator, convention: Convention) -> tuple[Node, ...]:
    """What was just stored at the top of the stack, in their places."""
    top, state = machine.value(("reg", convention.stack)), machine.state
    stored = {cell for cell, how in machine.touches if how == "write" and cell in state}
    cells = ((top.terms, top.constant + _BYTES * n) for n in range(_MAX_ARGUMENTS))
    return tuple(_value(machine, cell) for cell in takewhile(stored.__contains__, cells))


def _value(machine: Evaluator, cell: Cell) -> Node:
    """A constant may be pushed as two integers."""
    low, high = machine.state[cell], machine.state.get((cell[0], cell[1] + 8))
    if high is None or not low.op == high.op == "int":
        return low
    return extended(low.constant % (1 << 64) | high.constant << 64, machine.values)


def return_long(machine: Evaluator, result: Node, convention: Convention) -> None:
    """The x87 stack is empty after a call, but for its result."""
    machine.state.update(dict.fromkeys(convention.long_stack, machine.values.zero))
    machine.state[convention.long_result] = result
