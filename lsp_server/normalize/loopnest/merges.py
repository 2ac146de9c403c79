"""The values that a merge can have. `merges` is what `statements.assignments` returns."""

from collections.abc import Mapping

from lsp_server.normalize.flow.values import Node, Values, atoms
from lsp_server.normalize.loopnest.statements import Loop

_MAX_PATHS = 80


def choices(value: Node, merges: Mapping[Node, list[Node]]) -> list[Node]:
    """The values that a merge, or a merge of merges, can have. Any other value has only itself."""
    found, pending, seen = [], [value], {value}
    for node in pending:
        arms = merges.get(node) or (node.args[1:] if node.op == "select" else ())
        found += [] if arms else [node]
        pending += [arm for arm in dict.fromkeys(arms) if arm not in seen]
        seen.update(arms)
    return found


def below(roots: list[Node], merges: Mapping[Node, list[Node]]) -> set[Node]:
    """All that the values are made from, also by way of merges."""
    seen, pending = set(roots), list(roots)
    for node in pending:
        fresh = {*(merges.get(node) or node.args)} - seen
        seen |= fresh
        pending += fresh
    return seen


def above(leaf: Node, root: Node, merges: Mapping[Node, list[Node]]) -> set[Node]:
    """Of all that `root` is made from, what is made from `leaf`."""
    return made_from(leaf, users_below([root], merges))


def users_below(roots: list[Node], merges: Mapping[Node, list[Node]]) -> dict[Node, list[Node]]:
    """For all that the values are made from in loops, what it is a part of."""
    users: dict[Node, list[Node]] = {root: [] for root in roots}
    pending = list(users)
    for node in pending:
        for part in (merges.get(node) or node.args) if node.loops else ():
            if part not in users:
                users[part] = []
                pending.append(part)
            users[part].append(node)
    return users


def made_from(leaf: Node, users: Mapping[Node, list[Node]]) -> set[Node]:
    found, pending = {leaf}, [leaf]
    for node in pending:
        fresh = {*users.get(node, ())} - found
        found |= fresh
        pending += fresh
    return found


def paths(value: Node, loop: Loop, merges: Mapping[Node, list[Node]], values: Values) -> list[Node]:
    """What a sum is on each path through the loop's body. With too many, it is only itself."""
    found, pending = [], [value]
    for path in pending:
        if len(pending) > _MAX_PATHS:
            return [value]
        moving = (atom for atom in atoms(path) if atom.loops & loop.bit)
        merge = next((atom for atom in moving if atom.op == "select" or atom in merges), None)
        if merge is None:
            found.append(path)
            continue
        factor, rest = values.split(path, merge)
        arms = {values.add(rest, values.multiply(factor, x)): None for x in choices(merge, merges)}
        pending += [arm for arm in arms if arm not in pending]
    return found
