"""Drops the stores to an array that nothing reads, as an optimiser does.

Only the C and the model's facts rest on this. Verdicts and costs do not.
"""

from lsp_server.binary.names import is_internal
from lsp_server.normalize.flow.values import by_age, walk
from lsp_server.normalize.loopnest.context import Base, Context
from lsp_server.normalize.loopnest.statements import (
    Read,
    Statement,
    Store,
    each,
    loops_in,
    operands,
    replace,
)


def remove_dead_arrays(body: list[Statement], context: Context) -> bool:
    """Those of the function's own that it only sets. Returns whether there were any."""
    stores = [s for s in each(list(loops_in(body, into_loops=False))) if isinstance(s, Store)]
    own = {base for base in {context.base(s.address) for s in stores} if _is_own(base, context)}
    if not own:
        return False
    values = walk(value for statement in each(body) for value in operands(statement))
    uses = [node.args[0] for node in values if node.op == "load"]
    # An iteration that reads what it has just stored takes the value and not the element.
    uses += {s.address for s in each(body) if isinstance(s, Read)} - {s.address for s in stores}
    unread = own - {context.base(address) for address in by_age({*uses, *context.values.escaped})}
    dead = {store for store in stores if context.base(store.address) in unread}
    replace(body, lambda statement: [] if statement in dead else None)
    return bool(dead)


def _is_own(base: Base, context: Context) -> bool:
    values = context.values
    if base.root is values.stack:
        variable = context.variable_at(base.root, base.start)
        return variable is not None and bool(variable.rank) and base not in context.doubtful
    # gcc numbers the symbol of a function's static variable. A contained procedure can read it.
    symbol = values.image.object_at(base.start) if base.root is values.origin else None
    is_static = symbol is not None and symbol.local and symbol.name.rpartition(".")[2].isdigit()
    return is_static and not any(is_internal(other.name) for other in values.image.functions)
