"""Finds the registers that hold the address of a local all through a loop that also writes them.

An inlined callee saves and restores one, or two of them change places. What is stored through such
a register only reaches its cell if the loop is run again with the address in it.
"""

from lsp_server.normalize.flow.blocks import Cycle
from lsp_server.normalize.flow.evaluate import State
from lsp_server.normalize.flow.induction import Induction
from lsp_server.normalize.flow.values import Node, atoms
from lsp_server.normalize.loopnest.statements import Call, Read, Statement, Store, operands


def local_pointers(induction: Induction) -> dict[Cycle, State]:
    """None, unless a fixed place in the frame is reached through one."""
    frame = induction.values.stack.terms
    addresses = {
        variable: address
        for variable in (induction.solved if induction.values.optimised else ())
        if (address := induction.resolve(variable)).terms == frame
    }
    blocks = induction.trace.statements.values() if addresses else ()
    accesses = (x for block in blocks for statement in block for x in _reached(statement))
    found: dict[Cycle, State] = {}
    is_used = any(not x.terms[1:] and not addresses.keys().isdisjoint(atoms(x)) for x in accesses)
    if is_used or any(_is_saved(variable, induction) for variable in addresses):
        for variable, address in addresses.items():
            cycle, key = variable.data
            found.setdefault(cycle, {})[key] = address
    return found


def _is_saved(variable: Node, induction: Induction) -> bool:
    """Whether its register is stored and read back in the loop, as an argument's is at a call."""
    cycle, key = variable.data
    copies = (c for c in induction.trace.carried[cycle] if c.next is variable)
    return isinstance(key, int) and any(isinstance(c.variable.data[1], tuple) for c in copies)


def _reached(statement: Statement) -> list[Node]:
    """A callee may set what it is given the address of."""
    if isinstance(statement, Call):
        return operands(statement)
    return [statement.address] if isinstance(statement, Store | Read) else []
