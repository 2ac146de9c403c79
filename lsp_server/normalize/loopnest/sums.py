"""Finds the reductions that the optimiser spread over several variables, or kept in memory too.

It follows a value through every copy, and passes over what came from dropped copies of a loop. So
only the C and the model's facts rest on it. A verdict may only take it as an assumption.
"""

from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS, widened
from lsp_server.normalize.flow.values import Node, walk
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.merges import choices
from lsp_server.normalize.loopnest.prune import shows
from lsp_server.normalize.loopnest.reductions import family, reductions
from lsp_server.normalize.loopnest.statements import (
    Break,
    Call,
    Carried,
    If,
    Loop,
    Read,
    Statement,
    Store,
    assignments,
    each,
    loops_in,
    operands,
)


def mark_sums(body: list[Statement], context: Context) -> bool:
    """Returns whether it found any."""
    marked = False
    for loop in reversed(loops_in(body)):
        plain = reductions(loop, optimised=context.optimised)
        others = [c for c in loop.carried if c.variable not in plain and not c.stepper]
        if others:
            inside = _Inside(loop, context)
            for carried in others:
                carried.operator = inside.operator(carried)
                marked |= carried.operator is not None
    return marked


class _Inside:
    def __init__(self, loop: Loop, context: Context) -> None:
        self.loop = loop
        self.context = context
        self.sources = assignments(loop.body)
        """What each merge and each variable is a copy of."""
        self.partial: set[Node] = set()
        """The starts of vectors of partial sums."""
        self.contests: set[frozenset[Node]] = set()
        """What a running extreme is chosen from. To note where it was found is no use of it."""
        nested = loops_in(loop.body)
        self.live = sum(inner.bit for inner in nested)
        self.varying = loop.bit | self.live
        for inner in nested:
            for c in inner.carried:
                self.sources[c.variable] = [c.initial, c.next]
                self.partial |= {c.initial} if inner.factor > 1 else set()
        self.sources |= {c.variable: [c.next] for c in loop.carried}

    def _copied(self, node: Node) -> list[Node] | None:
        """None if it is computed."""
        if node.op == "select":
            return list(node.args[1:])
        if (whole := widened(node)) is not node:
            return [whole]
        if node.op == "after":
            return list(node.args) if node.data[0] & self.live else []
        return self.sources.get(node, [] if node.op in ("join", "phi") else None)

    def _reaches(self, value: Node, targets: set[Node], *, through_any: bool) -> bool:
        seen, pending = {value}, [value]
        for node in pending:
            if node in targets:
                return True
            if node.op == "compare" and frozenset(map(widened, node.args)) in self.contests:
                continue
            if node.loops & self.varying:
                parts = self._copied(node) if not through_any or node.op != "select" else None
                if parts is None:
                    parts = list(node.args) if through_any or family(node) else []
                pending += [part for part in parts if part not in seen]
                seen.update(parts)
        return False

    def operator(self, carried: Carried) -> str | None:
        web, updates, strays = [carried.variable], [], []
        for node in web:
            parts = self._copied(node) if node.loops & self.varying else []
            if parts is None:
                own = {carried.variable}
                parts = [a for a in node.args if self._reaches(a, own, through_any=False)]
                if not (family(node) and parts):
                    strays.append(node)
                    continue
                if not _only_accumulates(node, parts):
                    return None
                updates.append(node)
            elif not node.loops & self.varying and self._resets(node):
                return None
            web += [part for part in dict.fromkeys(parts) if part not in web]
        operators = {family(update) for update in updates}
        terms = {
            arg for update in updates for arg in update.args if arg not in web or arg in strays
        }
        if len(operators) != 1 or (
            strays and not (operators < {"max", "min"} and {*strays} <= terms)
        ):
            return None
        held = {node for node in web if node.loops & self.varying} - {*strays}
        extremes = [update for update in updates if family(update) in ("min", "max")]
        self.contests = {frozenset(map(widened, update.args)) for update in extremes}
        if any(self._reaches(term, held, through_any=True) for term in terms):
            return None
        return None if self._is_used(held, {*strays, *terms}) else operators.pop()

    def _resets(self, fixed: Node) -> bool:
        """Anything but a number may be what a copy of the variable held before it was set."""
        return fixed not in self.partial and (
            fixed.op in ("int", "real") or not self.context.optimised
        )

    def _is_used(self, held: set[Node], terms: set[Node]) -> bool:
        uses = list(self.loop.hidden)
        for statement in each(self.loop.body):
            if isinstance(statement, If):
                does = any(self._does_work(s, held, terms) for s in each([statement]))
                uses += [statement.condition] if does else []
            elif isinstance(statement, Loop):
                uses += statement.inputs
            elif isinstance(statement, Call):
                # A number that is only saved over the call may look like an argument.
                offsets = [value for value in statement.unshown if self._is_meant(value)]
                is_unsure = self.context.optimised and not statement.is_exact
                uses += statement.arguments + offsets if is_unsure else operands(statement)
            elif isinstance(statement, Read) or self._does_work(statement, held, terms):
                uses += operands(statement)
        for other in self.loop.carried:
            is_copy = other.variable in held or self._only_copies(other, held | terms)
            uses += [] if is_copy else [other.next]
            if not self.contests:  # a test of a sum may set a flag, or decide what is added
                choosing = walk([other.next], lambda node: node.op == "select")
                uses += [node.args[0] for node in choosing if node.op == "select"]
        return any(self._reaches(use, held, through_any=True) for use in uses)

    def _is_meant(self, value: Node) -> bool:
        """An offset, or a variable in memory, whose address Fortran would pass."""
        in_memory = value.op == "phi" and isinstance(value.data[1], tuple)
        is_float = any(arm.op in FLOAT_OPERATIONS for arm in choices(value, {}))
        return value.op == "sum" or ((in_memory or is_float) and self.context.values.fortran)

    def _does_work(self, statement: Statement, held: set[Node], terms: set[Node]) -> bool:
        if isinstance(statement, Store):
            is_home = not statement.address.loops & self.varying
            return shows(statement) and not (is_home and widened(statement.value) in held | terms)
        return isinstance(statement, Call | Break | Loop)

    def _only_copies(self, other: Carried, values: set[Node]) -> bool:
        """The optimiser keeps a second copy for memory, and a flag for whether it was set."""
        parts = [other.variable]
        for part in parts:
            sources = [] if part in values or not part.loops else self._copied(part)
            if sources is None:
                return False
            parts += [source for source in sources if source not in parts]
        key, stack = other.variable.data[1], self.context.values.stack
        if self.context.optimised or isinstance(key, int):
            return True
        in_frame = isinstance(key, tuple) and key[0] == stack.terms
        return in_frame and not self.context.variable_at(stack, key[1])


def _only_accumulates(update: Node, links: list[Node]) -> bool:
    if update.op == "sum":
        numbers = {link.id for link in links}
        return all(
            len(factors) == 1 and coefficient == 1
            for factors, coefficient in update.terms
            if numbers.intersection(factors)
        )
    return len({*links}) == len(links) and (update.op != "fsub" or links == [update.args[0]])
