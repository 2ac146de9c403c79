"""What the variables that live across iterations do: reduce, scan, search, or less than that."""

from collections import Counter
from collections.abc import Callable

from lsp_server.normalize.facts import Role
from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS, is_condition, widened
from lsp_server.normalize.flow.values import Node, atoms, walk
from lsp_server.normalize.loopnest.carried import is_repeatable
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.merges import below, choices, made_from, users_below
from lsp_server.normalize.loopnest.prune import shows
from lsp_server.normalize.loopnest.statements import (
    Assign,
    Call,
    Carried,
    If,
    Loop,
    Statement,
    Store,
    assignments,
    definitions,
    each,
    loops_in,
    operands,
)

_FAMILIES = {
    "fadd": "+", "fsub": "+", "sum": "+", "add": "+", "fmul": "*", "mul": "*", "fmax": "max",
    "max": "max", "fmin": "min", "min": "min", "and": "&", "or": "|", "xor": "^",
}  # fmt: skip
_STEPS = ("fadd", "fsub", "sum", "select", "after")


def reductions(loop: Loop, *, optimised: bool) -> dict[Node, str]:
    """The carried variables that only accumulate, each with its operator."""
    if not loop.carried:
        return {}
    sources, uses = _inside(loop)
    found = {}
    hidden = optimised and _hides_arguments(loop)
    # After `s += x; t = s`, a thread's `t` would be only its own part of the sum.
    kept = {use.cell for use in loop.uses if use.read_after}
    nexts = {carried.next for carried in loop.carried}
    users = users_below([*uses, *nexts], sources)
    for carried in loop.carried:
        if carried.operator:
            found[carried.variable] = carried.operator
            continue
        if not kept.isdisjoint(carried.twins):
            continue
        if carried.stepper or (hidden and _is_geometric(carried, loop)):
            continue
        chain = _Chain(carried.variable, sources, users)
        if chain.follows(carried.next) and len(chain.operators) == 1:
            others = (chain.dependents & nexts) - {carried.next}
            if optimised:  # it may keep the value in two places
                others = {other for other in others if not chain.is_copied_to(other)}
                others -= _last_sums(loop, others, chain, uses)
            if (
                not others
                and chain.dependents.isdisjoint(uses)
                and chain.dependents.isdisjoint(chain.inputs)
            ):
                found[carried.variable] = chain.operators.pop()
    return found


def _last_sums(loop: Loop, others: set[Node], chain: "_Chain", uses: set[Node]) -> set[Node]:
    """A sum in memory may have a second register, which only keeps what is to be stored."""
    keepers = [c for c in loop.carried if c.next in others and chain.is_kept_by(c)]
    read = below([*uses, *chain.inputs], chain.definitions) if keepers else set()
    return {carried.next for carried in keepers if carried.variable not in read}


def roles(loop: Loop, others: list[Carried]) -> dict[Node, Role]:
    """Of the variables that are no reductions, those for which a parallel algorithm is known."""
    if not others:
        return {}
    sources, uses = _inside(loop)
    users = users_below([*uses, *(carried.next for carried in loop.carried)], sources)
    chains = {c: _Chain(c.variable, sources, users) for c in loop.carried}
    owners = Counter(node for chain in chains.values() for node in chain.dependents)

    def is_free(value: Node) -> bool:
        return value not in owners

    found: dict[Node, Role] = {}
    for carried in others:
        chain, following = chains[carried], carried.next
        is_sum = chain.follows(following) and chain.operators == {"+"}
        if (
            is_sum
            and all(map(is_free, chain.inputs))
            and owners[following] <= (following in chain.dependents)
        ):
            found[carried.variable] = "scan"
        best = _compared_with(carried, others, is_free)
        if best and all(chains[x].dependents.isdisjoint(uses) for x in (carried, best)):
            found |= {carried.variable: "search", best.variable: "search"}
    return found


def last_values(loop: Loop, others: list[Carried]) -> set[Node]:
    """Of the variables that are no reductions, those that no iteration reads or leaves unset."""
    if not others or _hides_arguments(loop):
        return set()
    sources, uses = _inside(loop)
    totals = {carried.next for carried in loop.carried if carried not in others}
    read = below([*uses, *(carried.next for carried in loop.carried)], sources)
    return {
        c.variable
        for c in others
        if c.home is None and c.variable not in read
        if c.next in totals or is_repeatable(c.next, loop)
    }


def _compared_with(
    carried: Carried, others: list[Carried], is_free: Callable[[Node], bool]
) -> Carried | None:
    """The running minimum or maximum, if the variable is set whenever that one is beaten."""
    if carried.next.op != "select" or carried.next.args[0].op != "compare":
        return None
    test, *arms = carried.next.args
    if carried.variable not in arms or not any(map(is_free, arms)):
        return None
    for best in others:
        is_extreme = family(best.next) in ("min", "max") and {*best.next.args} == {*test.args}
        if is_extreme and best.variable in test.args and any(map(is_free, test.args)):
            return best
    return None


def _inside(loop: Loop) -> tuple[dict[Node, list[Node]], set[Node]]:
    """The values of each merge and inner variable, and all values that statements use."""
    uses = list(loop.hidden)
    for statement in each(loop.body):
        if isinstance(statement, Loop):
            uses += statement.inputs
        elif isinstance(statement, Assign) or (isinstance(statement, If) and not shows(statement)):
            continue
        elif not (isinstance(statement, Store) and _is_home(statement, loop)):
            uses += operands(statement)
    return definitions(loop.body), set(uses)


def mark_steppers(body: list[Statement], context: Context) -> bool:
    """The optimiser may work out where they end, or test a counter instead. Returns if any."""
    found = [
        c
        for loop in loops_in(body)
        for c in loop.carried
        if _is_flag(c, loop)
        or (_is_steady(c, loop) and not _adds_output(c, loop, context.values.stack))
        or _counts_iterations(c, loop)
        or _keeps_step(c, loop)
        or (context.optimised and _is_for_callee(c, loop))
        or getattr(context.parameters.get(c.initial), "kind", None) == "pointer"
    ]
    for carried in found:
        carried.stepper = True
    return bool(found)


def _is_steady(carried: Carried, loop: Loop) -> bool:
    return _is_geometric(carried, loop) or _only_steps(carried, loop)


def _adds_output(carried: Carried, loop: Loop, stack: Node) -> bool:
    """Whether it adds up a number that only seems fixed: the loop or a callee may have set it."""
    if carried.next.op not in FLOAT_OPERATIONS:
        return False
    terms = list(walk([carried.next], lambda node: node.op in FLOAT_OPERATIONS))
    pointers = (atom for x in terms if x.op == "load" for atom in atoms(x.args[0]))
    if any(x.op == "load" and x.args[0].terms == stack.terms for x in pointers):
        return any(isinstance(s, Call) for s in each(loop.body))  # a local container's element
    places = {x.args[0] for x in terms if x.op == "load" and not x.loops & loop.bit}
    own = each(loop.body) if places else []
    written = {s.address for s in own if isinstance(s, Store)}
    passed = (x for s in own if isinstance(s, Call) for x in s.arguments[:1] if x.op == "load")
    written |= {x.args[0] for x in passed if x.args[0].terms == stack.terms}  # a returned record
    return any(x.op == "changed" for x in terms) or not written.isdisjoint(places)


def _is_flag(carried: Carried, loop: Loop) -> bool:
    """`if (c) found = 1` and `found |= c` are one statement to the optimiser."""
    if not any(x.op in ("or", "and", "join", "after") for x in choices(carried.next, {})):
        return False
    sources, parts = definitions(loop.body), [carried.next]
    varying = sum(inner.bit for inner in loops_in([loop]))
    for part in parts:
        if _is_truth(part) or part is carried.variable or not part.loops & varying:
            continue
        if part.op == "result" and any(x.op in ("and", "or") for x in parts):
            continue  # `ok = ok && step()`
        is_bool = part.op == "load" and part.data == 1 and carried.initial.constant == 1
        if is_bool and carried.next.op == "and":
            continue
        inputs = sources.get(part) or part.args[part.op == "select" :]
        if not inputs or part.op not in ("or", "and", "select", "join", "after", "phi"):
            return False
        parts += [x for x in dict.fromkeys(inputs) if x not in parts]
    return True


def _is_truth(value: Node) -> bool:
    """A test for a negative number becomes a shift of its sign, and a bit field is masked."""
    is_sign = value.op == "shr" and value.args[1].constant in (31, 63) and not value.args[1].terms
    is_bit = value.op == "and" and value.args[1].constant == 1 and not value.args[1].terms
    return is_sign or is_bit or is_condition(value)


def _only_steps(carried: Carried, loop: Loop) -> bool:
    """Whether it and its inner loops add only what is the same in every iteration."""
    own = [x for x in walk([carried.next], lambda x: x.op in _STEPS) if x.loops & loop.bit]
    if any(node.op not in (*_STEPS, "phi", "join", "index") for node in own):
        return False
    varying = sum(inner.bit for inner in loops_in([loop]))
    sources = definitions(loop.body)
    parts = [node for node in below([carried.next], sources) if node.loops & varying]
    if any(node.op == "join" for node in parts):  # it does not say which test chose its value
        assigns = [s for s in each(loop.body) if isinstance(s, Assign) and s.variable in parts]
        if any(assign.tested & varying for assign in assigns):
            return False
    unbounded = sum(x.bit for x in loops_in(loop.body) if x.early_exit or not x.counted)
    if any(node.op == "after" and node.data[0] & unbounded for node in parts):
        return False  # only the data tell how often that loop ran
    return all(x.op in (*_STEPS, "index") or x in sources or x is carried.variable for x in parts)


def _counts_iterations(carried: Carried, loop: Loop) -> bool:
    """Those of a triangle, which the optimiser works out under a test of whether it has any."""
    inner = sum(
        child.bit for child in loops_in(loop.body) if child.counted and not child.early_exit
    )
    parts = (x for x in walk([carried.next], lambda x: bool(x.loops)) if x.loops & loop.bit)
    return (
        bool(inner)
        and all(carried.variable.terms[0] in x.terms for x in choices(carried.next, {}))
        and all(x is carried.variable or _is_of_indices(x, inner) for x in parts)
    )


def _is_of_indices(node: Node, counted: int) -> bool:
    if node.op == "after":
        return node.args[0].op == "index" and bool(node.data[0] & counted)
    return node.op in ("index", "sum", "select", "compare", "max", "min")


def _keeps_step(count: Carried, loop: Loop) -> bool:
    """Whether it moves whenever a subscript does, as the pointer made of it by the optimiser."""
    if count.next.op not in ("select", "join") or not loop.carried[1:]:
        return False
    merges = assignments(loop.body)

    def moves(carried: Carried) -> object:
        arms = choices(carried.next, merges)
        if carried.next.op != count.next.op or any(x.terms != carried.variable.terms for x in arms):
            return None
        chooser = carried.next.data[0] if carried.next.op == "join" else carried.next.args[0]
        return chooser, [bool(arm.constant) for arm in arms]

    own = moves(count)
    alike = [c.variable for c in loop.carried if own and c is not count and moves(c) == own]
    stores = (s for s in (each(loop.body) if alike else ()) if isinstance(s, Store))
    return any(variable in atoms(s.address) for s in stores for variable in alike)


def _is_for_callee(carried: Carried, loop: Loop) -> bool:
    """The optimiser would not keep an offset that nothing reads, so it is a hidden argument."""
    if carried.used or not _hides_arguments(loop):
        return False
    return any(node.op == "sum" for node in choices(carried.next, assignments(loop.body)))


def _hides_arguments(loop: Loop) -> bool:
    """In optimised code, one that is already in its register leaves no trace at the call."""
    return any(
        isinstance(s, Call) and not (s.is_exact or (s.known and s.known.integers is not None))
        for s in each(loop.body)
    )


def _is_geometric(carried: Carried, loop: Loop) -> bool:
    following = widened(carried.next)
    others = [arg for arg in following.args if arg is not carried.variable]
    scales = following.op in ("fmul", "fadd", "fsub", "sum", "xor")
    return (
        scales
        and carried.variable in following.args
        and not any(arg.loops & loop.bit for arg in others)
    )


def only_reloaded(carried: Carried, loop: Loop, *, or_passed: bool = False) -> bool:
    """Whether every value that the variable can get is its own, or fixed for the whole loop."""
    arms = definitions([loop])
    found = [carried.next]
    for node in found:
        parts = arms.get(node) or {"select": node.args[1:], "after": node.args}.get(node.op, ())
        if not parts and node.loops & loop.bit and not (or_passed and node.op == "changed"):
            return False
        found += [part for part in dict.fromkeys(parts) if part not in found]
    return True


def _is_home(store: Store, loop: Loop) -> bool:
    return store.promoted or any(carried.home is store.address for carried in loop.carried)


class _Chain:
    """The path from a variable to its next value."""

    def __init__(
        self, variable: Node, definitions: dict[Node, list[Node]], users: dict[Node, list[Node]]
    ) -> None:
        self.dependents = made_from(variable, users)
        self.definitions = definitions
        self.operators: set[str] = set()
        self.inputs: set[Node] = set()
        self._followed: set[Node] = {variable}

    def _parts(self, node: Node) -> list[Node]:
        return self.definitions.get(node) or list(node.args)

    def is_copied_to(self, value: Node) -> bool:
        """Whether an inner loop only hands that on."""
        parts = [value]
        for part in parts:
            if part not in self._followed and part.op not in ("after", "phi", "join"):
                return False
            inputs = () if part in self._followed else self._parts(part)
            parts += [node for node in inputs if node not in parts]
        return value.op == "after"

    def is_kept_by(self, keeper: Carried) -> bool:
        """Whether another variable only takes its values, on some paths."""
        parts = [keeper.next]
        for part in (x for x in parts if x not in self._followed and x is not keeper.variable):
            if part.op not in ("after", "phi", "join", "select"):
                return False
            inputs = self._parts(part)[part.op == "select" :]
            parts += [node for node in dict.fromkeys(inputs) if node not in parts]
        return keeper.variable in parts

    def follows(self, node: Node) -> bool:
        if node in self._followed:
            return True
        self._followed.add(node)
        if node in self.definitions or node.op == "after":
            return all(map(self.follows, self._parts(node)))
        if node.op == "select":
            self.inputs.add(node.args[0])
            return all(map(self.follows, node.args[1:]))
        links = [arg for arg in node.args if arg in self.dependents]
        if node.op not in _FAMILIES or len(links) != 1:
            return False
        operator = _FAMILIES[node.op]
        if node.op == "fsub" and links[0] is not node.args[0]:
            return False
        if node.op == "sum":
            having = [(f, c) for f, c in node.terms if links[0].id in f]
            if having != [((links[0].id,), 1)]:
                repeated = any(factors.count(links[0].id) > 1 for factors, _ in having)
                if repeated or node.constant or len(having) < len(node.terms):
                    return False
                operator = "*"
        self.operators.add(operator)
        return self.follows(links[0])


def family(node: Node) -> str | None:
    return _FAMILIES.get(node.op)
