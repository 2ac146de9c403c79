"""How an access moves through its array."""

from functools import lru_cache
from math import gcd

from lsp_server.normalize.facts import Stride
from lsp_server.normalize.flow.algebra import is_condition
from lsp_server.normalize.flow.values import Node, atoms, walk
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.merges import below, choices, paths
from lsp_server.normalize.loopnest.records import is_filled
from lsp_server.normalize.loopnest.statements import Loop, Read, Store

_MAX_VECTOR_STEP = 256
_CHOICES = ("select", "join", "min", "max", "abs")

_Coverage = frozenset[tuple[int, int]]
"""The offset and the size of each access that differs from the others only by a constant."""


class Strides:
    def __init__(self, context: Context, assigned: dict[Node, list[Node]]) -> None:
        self.context = context
        self._assigned = assigned

    def of(self, access: Store | Read, loop: Loop, coverage: dict[object, _Coverage]) -> Stride:
        address = access.address
        covered = coverage.get(address.terms, frozenset())
        if not address.loops & loop.bit:
            return "invariant"
        moving = [a for a in atoms(address) if a.loops & loop.bit and a is not loop.index]
        if moving:
            steady = self._first_choice(address, moving, loop)
            if steady is None:
                return self._unsteady(moving, loop)
            address = steady
        stride = self.context.values.split(address, loop.index)[0]
        if stride.loops & loop.bit:
            return "irregular"
        stride = self._either_way(stride)
        # A vector loop that was not rolled up reads whole records, whichever fields it needs.
        if loop.lanes > 2 and abs(stride.constant) > max(_MAX_VECTOR_STEP, access.size):
            return "strided"
        is_whole = not stride.terms and _leaves_no_gap(abs(stride.constant), access.size, covered)
        return "unit" if is_whole else "strided"

    def _unsteady(self, parts: list[Node], loop: Loop) -> Stride:
        """An address is indirect if only the loop's index and memory decide it."""
        seen, through_memory = set(parts), False
        for node in parts:
            is_hidden = node.op == "join" and node not in self._assigned  # a callee set it
            held = self._held(node, loop) if node.op == "phi" else None
            if is_hidden or (node.op in ("phi", "after", "result", "changed") and not held):
                return "irregular"
            through_memory |= node.op == "load"
            inputs = held or self._assigned.get(node) or node.args[node.op == "select" :]
            is_choice = node.op in ("select", "join")
            if is_condition(node) or (is_choice and not any(x.loops & loop.bit for x in inputs)):
                test = node.args[0] if node.op == "select" else node
                # Without an instruction for it, `floor` takes a test too.
                rounds = test.op == "compare" and any(x.op == "to_float" for x in test.args)
                is_sum = rounds or (test is node and _is_parity(test))
                inputs, through_memory = (test.args, through_memory) if is_sum else ((), True)
            fresh = [x for x in dict.fromkeys(inputs) if x.loops & loop.bit and x not in seen]
            seen.update(fresh)
            parts += fresh
        return "indirect" if through_memory else "irregular"

    def _held(self, variable: Node, loop: Loop) -> list[Node] | None:
        """The values of one that only some iterations set, as in `if (c) k = index[i]`."""
        nexts = (c.next for c in loop.carried if c.variable is variable)
        arms = [arm for following in nexts for arm in choices(following, self._assigned)]
        others = [arm for arm in arms if arm is not variable]
        # The optimiser gives a count that only gets as far as 1 that number.
        is_held = variable in arms and any(arm.loops & loop.bit for arm in others)
        parts = below(others, self._assigned) if is_held else {variable}
        return None if any(x.op == "phi" and x.loops & loop.bit for x in parts) else others

    def _first_choice(self, address: Node, parts: list[Node], loop: Loop) -> Node | None:
        """A choice of places that move alike, as `a[min(i + 1, n)]` is, moves as they do.

        So does one that wraps round, as in `a[(i + 1) % n]`.
        """
        values = self.context.values
        if any(x.op not in _CHOICES and not _wraps(x) for x in parts):
            return None
        inside = list(walk(parts, lambda node: node.op != "load"))
        clamps = {x: list(x.args) for x in inside if x.op in ("min", "max", "abs")}
        for part in (x for x in inside if _wraps(x) and not x.args[1].loops & loop.bit):
            if values.split(part.args[0], loop.index)[0].constant in (1, -1):
                clamps[part] = [part.args[0]]
        merges = self._assigned | clamps if clamps else self._assigned
        # A path on which the optimiser knew the index has a fixed place.
        places = [x for x in paths(address, loop, merges, values) if x.loops & loop.bit]
        # An array that has just grown is still the same array.
        places = [x for x in places if self.context.base(x).root.op != "result"] or places
        split = [values.split(place, loop.index) for place in places]
        if not places or any(rest.loops & loop.bit for _, rest in split):
            return None
        steps = {frozenset((step, values.scale(step, -1))) for step, _ in split}
        if len(steps) == 1:
            return places[0]
        # Where no test varies, the optimiser makes a loop for each place.
        is_fixed = all(x.op == "select" and not x.args[0].loops & loop.bit for x in parts)
        lengths = [(len(step.terms), abs(step.constant)) for step, _ in split]
        return places[lengths.index(max(lengths))] if is_fixed else None

    def _either_way(self, stride: Node) -> Node:
        """One that only has a choice of direction, as in `do j = first, last, step`, is fixed.

        So is one that is zero where the access is not made, as that of an absent argument.
        """
        values, parts = self.context.values, atoms(stride)
        if len(parts) != 1:
            return stride
        (part,) = parts
        ways = [values.one if is_condition(x) else x for x in choices(part, self._assigned)]
        if is_condition(part):
            ways = [values.zero, values.one]
        elif part.op == "and" and part.args[1].constant.bit_count() == 1:
            ways = [values.zero, part.args[1]]
        elif any(map(_is_sign, ways)):
            both = [values.one, values.integer(-1)]
            ways = [y for x in ways for y in (both if _is_sign(x) else [x])]
        steps = [values.substitute(stride, {part: way}) for way in ways]
        steps = [step for step in steps if step is not values.zero]
        is_fixed = steps and not any(step.terms for step in steps)
        return steps[0] if is_fixed and len({abs(x.constant) for x in steps}) == 1 else stride


@lru_cache(maxsize=64)
def _leaves_no_gap(step: int, own_size: int, covered: _Coverage) -> bool:
    # To test a flag in a word, the optimiser reads only its byte. It splits a short text.
    in_pieces = own_size % 4 or any(size % 4 for _, size in covered)
    if step <= (8 if in_pieces else max(own_size, 4)) or is_filled(step, covered):
        return True
    # It reads only as much of a field as is used.
    first = min((offset for offset, _ in covered), default=0)
    word = gcd(step, *(offset - first for offset, _ in covered))
    is_word = word < step and all(word <= min(2 * size, 8) for _, size in covered)
    return is_word and is_filled(step, [(offset, word) for offset, _ in covered])


def _is_sign(value: Node) -> bool:
    """Whether it is `-test | 1` or `(x & 2) - 1`, either of which is 1 or -1."""
    if value.constant == -1 and [factor for _, factor in value.terms] == [1]:
        return [(x.op, x.args[1].constant) for x in value.args if x.args[1:]] == [("and", 2)]
    if value.op != "or" or value.args[1].terms or value.args[1].constant != 1:
        return False
    mask = value.args[0]
    factors = [factor for _, factor in mask.terms]
    return factors == [-1] and not mask.constant and all(map(is_condition, atoms(mask)))


def _is_parity(test: Node) -> bool:
    """As that which picks the other of two buffers, and which the optimiser works out by `xor`."""
    sides = test.args if test.op == "compare" else ()
    return any(side.op == "and" and side.args[1].constant == 1 for side in sides)


def _wraps(node: Node) -> bool:
    """As `i % n` does, or `i & 63`."""
    if node.op == "and" and not node.args[1].terms:
        return node.args[1].constant > 1 and (node.args[1].constant + 1).bit_count() == 1
    return node.op == "mod"
