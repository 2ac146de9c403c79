"""Reads an element again where the optimiser kept, on some paths, the value that it had stored.

Only the C and the model's facts rest on this. Verdicts and costs do not.
"""

from lsp_server.normalize.flow.values import Node, atoms, by_age, walk
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.guesses import replace_variables
from lsp_server.normalize.loopnest.merges import choices
from lsp_server.normalize.loopnest.statements import Read, Statement, Store, assignments, each


def restore_reloads(body: list[Statement], context: Context) -> bool:
    """Those that an address is made from. Returns whether there were any."""
    accesses = [s for s in each(body) if isinstance(s, Store | Read) and s.address.loops]
    stored: dict[Node, set[Node]] = {}
    for store in (s for s in accesses if isinstance(s, Store)):
        stored.setdefault(store.address, set()).add(store.value)
    parts = walk([access.address for access in accesses], lambda node: bool(node.loops))
    chosen = [node for node in parts if node.op in ("select", "join") and node.loops]
    merges, table = assignments(body) if chosen else {}, {}
    for merge in chosen:
        arms = set(choices(merge, merges))
        for load in by_age(arm for arm in arms if arm.op == "load" and arm.args[0] in stored):
            if arms - {load} <= stored[load.args[0]] - {merge} and merge not in walk([load]):
                table[merge] = load
    replace_variables(body, table, context)
    return _restore_in_copies(accesses, stored, context) or bool(table)


def _restore_in_copies(
    accesses: list[Store | Read], stored: dict[Node, set[Node]], context: Context
) -> bool:
    """Each path may have its own copy of the access instead."""
    places = {(context.origin(access.site), access.address) for access in accesses}
    values, found = context.values, False
    homes = {x: home for home, held in stored.items() for x in held if x.op == "result"}
    for access in accesses if homes else ():
        table = {x: values.load(homes[x], 8) for x in atoms(access.address) if x in homes}
        twin = values.substitute(access.address, table) if table else None
        if twin and (origin := context.origin(access.site)) and (origin, twin) in places:
            access.address, found = twin, True
    return found
