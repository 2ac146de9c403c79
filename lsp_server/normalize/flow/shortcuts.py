"""Finds a loop's variables at the end of a path that skips the start of the next iteration.

Such a path leaves them where the middle of the body expects them, which may be other registers.
"""

from collections.abc import Collection

from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS
from lsp_server.normalize.flow.evaluate import Key, State
from lsp_server.normalize.flow.values import Node, Terms, Values, atoms

_DATA = {*FLOAT_OPERATIONS, "load", "result", "math", "min", "max"}


def next_values(
    top: State, middle: State, end: State, live: Collection[int], values: Values
) -> State:
    """Of the variables in `top` that are still to be found, but for a constant, in `middle`.

    `live` has the registers that are read from the middle on.
    """
    places: dict[Terms, list[Key]] = {}
    for key, value in middle.items():
        if value.loops and key in end and (type(key) is tuple or key in live):
            places.setdefault(value.terms, []).append(key)
    found: dict[Key, Node] = {}
    for key, variable in top.items():
        keys = places.get(variable.terms, []) if variable.op == "phi" else []
        if keys and variable.data[1] == key and (key in keys or not keys[1:]):
            place = key if key in keys else keys[0]
            offset = middle[place].constant
            found[key] = values.add(end[place], values.integer(-offset)) if offset else end[place]
    return found


def surely_set(top: State, found: State) -> set[Node]:
    """A register may only be read in another version of the body, and be spoiled in this one."""
    return {
        top[key]
        for key, value in found.items()
        if value is not top[key] and (type(key) is tuple or _is_meant(value))
    }


def _is_meant(value: Node) -> bool:
    kinds = {atom.op for atom in atoms(value) if atom.loops}
    return value.op in _DATA or kinds == {"phi"}
