"""What values would be if callees left alone all that they were not plainly meant to set.

The optimiser often knows that, from `intent(in)` or from the callee's code, and unoptimised code
does not show it. It is a guess, so only the C and the model's facts rest on it.
"""

from collections.abc import Collection, Iterable

from lsp_server.normalize.flow.induction import Induction
from lsp_server.normalize.flow.values import Node, atoms, by_age, walk, without_constant

_MAX_TRACED = 60
_MAX_EXTENT = 1024  # a larger number may as well be a text
_VARIABLES = ("changed", "phi", "join")
_CHOICES = ("select", "after")


def steady_values(induction: Induction, known: Collection[Node]) -> dict[Node, Node]:
    """For those of `known` that then no longer vary, or that become another of them."""
    guesser = _Guesser(induction, known)
    candidates = [node for node in known if node.loops and node.op in _VARIABLES]
    table = {node: guesser.value(node) for node in by_age(candidates)}
    return {node: value for node, value in table.items() if value is not node}


class _Guesser:
    def __init__(self, induction: Induction, known: Collection[Node]) -> None:
        self.induction = induction
        self.values = induction.values
        self.known = known
        self._memo: dict[Node, Node] = {}
        self._scalars = {(self.values.stack.terms, offset) for offset in self.values.scalars}
        self._met: set[Node] = set()

    def value(self, node: Node) -> Node:
        if not node.loops:
            return node
        if node not in self._memo:
            self._memo[node] = node
            if node.op not in _VARIABLES:
                self._memo[node] = self.values.rebuild(node, self.value) if node.args else node
            elif (earlier := self._earlier(node)) and self._is_at_hand(earlier):
                self._memo[node] = earlier
            elif earlier and (home := self._home(node)):
                self._memo[node] = self.values.load(home, 8)
            elif earlier and not earlier.loops:
                self._memo[node] = self.values.node("changed", (), earlier.id)
        return self._memo[node]

    def _home(self, node: Node) -> Node | None:
        """The address of what a callee may have left outside the frame."""
        cell = self.induction.cell_of(node) if node in self.induction.changes else None
        home = self.values.polynomial(*cell) if isinstance(cell, tuple) else None
        return home if home and all(atom.op != "stack" for atom in atoms(home)) else None

    def _earlier(self, node: Node) -> Node | None:
        if node.op == "join":
            arms = set(map(self.value, self._inputs(node)))
            return None if len(arms) > 1 else arms.pop()
        if node.op == "phi" and node not in self.induction.carried:
            return None
        passed = self._only_passed(node) if node.op == "phi" else [node]
        if passed is None or any(self.induction.changes[x].data[3] for x in passed):
            return None  # input is meant to set it
        earlier = self.value(self._inputs(node)[0])
        if node in self.induction.changes and self._was_popped(node, earlier):
            return None
        # A lone variable that has no value yet is passed for the callee to set.
        if self._is_blank(earlier) and any(self._is_alone(change) for change in passed):
            return None
        if passed and earlier.op == "load" and self._is_blank(earlier):  # as a returned structure
            return None
        if passed and not earlier.terms and not self._is_extent(passed[0], earlier):
            return self.values.node("changed", (), self.induction.cell_of(node))
        return earlier

    def _inputs(self, node: Node) -> list[Node]:
        induction = self.induction
        inputs: Iterable[Node] = node.args[node.op == "select" :] if node.op in _CHOICES else ()
        if node in induction.changes:
            inputs = induction.changes[node].args
        elif node in induction.carried:
            inputs = induction.carried[node].initial, induction.carried[node].next
        elif node.op == "join":
            inputs = induction.trace.joins[node]
        return [induction.resolve(value) for value in inputs]

    def _only_passed(self, variable: Node) -> list[Node] | None:
        """The calls that may change it, if all else that its loop does is to reload it."""
        initial, following = self._inputs(variable)
        start, parts = self.value(initial), [following]
        for part in parts:
            if part is variable:
                continue
            if part.loops & variable.data[0].bit and (inputs := self._inputs(part)):
                parts += [value for value in dict.fromkeys(inputs) if value not in parts]
            elif part.loops & variable.data[0].bit or self.value(part) is not start:
                return None
            if len(parts) > _MAX_TRACED:
                return None
        return [part for part in parts if part in self.induction.changes]

    def _is_extent(self, change: Node, earlier: Node) -> bool:
        """A fixed extent in the descriptor of a local array, as after `allocate(x(3, n))`."""
        cell = self.induction.cell_of(change)
        is_local = isinstance(cell, tuple) and cell[0] == self.values.stack.terms
        is_number = 0 < earlier.constant <= _MAX_EXTENT
        return self.values.fortran and is_local and is_number and not self._is_alone(change)

    def _was_popped(self, change: Node, earlier: Node) -> bool:
        """A count that the loop has just lowered is that of a stack, which the callee pushes on."""
        is_lowered = without_constant(earlier).op == "phi" and earlier.constant == -1
        return is_lowered and not self._is_alone(change)

    def _is_alone(self, change: Node) -> bool:
        return bool(self.induction.changes[change].data[2])

    def _is_blank(self, node: Node) -> bool:
        if node.op == "load":
            address = node.args[0]
            return address.terms == self.values.stack.terms and address.constant < 0
        if node.op == "after":
            return self._is_blank(node.args[0])
        if node.op in ("join", "select") and node not in self._met:
            self._met.add(node)  # its slot was another variable's on some paths
            is_blank = any(x.terms and self._is_blank(x) for x in self._inputs(node))
            if is_blank:
                self._met.remove(node)
            return is_blank
        if node.op == "phi" and node in self.induction.carried:
            initial, following = self._inputs(node)
            arms = self._inputs(following) if following.op in ("select", "join") else [following]
            is_counter = all(x.op == "sum" and x.constant for x in arms) and not initial.terms
            return not is_counter and self._is_blank(initial)
        if node not in self.induction.changes:
            return not node.terms
        cell = self.induction.cell_of(node)  # a scalar's slot may have been part of an array
        return self._is_alone(node) or (isinstance(cell, tuple) and cell in self._scalars)

    def _is_at_hand(self, value: Node) -> bool:
        parts = walk([value], lambda part: part not in self.known)
        return all(part in self.known or part.op not in ("join", "phi") for part in parts)
