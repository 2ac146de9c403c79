"""Finds induction variables, and rewrites values in terms of loop indices."""

from collections.abc import Sequence
from functools import partial

from lsp_server.binary.program import Variable
from lsp_server.normalize.flow.algebra import Algebra, is_condition, widened
from lsp_server.normalize.flow.blocks import Block, Cycle, Graph, blocks_before
from lsp_server.normalize.flow.chosen_steps import as_sum, fixed_step
from lsp_server.normalize.flow.execute import Trace
from lsp_server.normalize.flow.liveness import Use
from lsp_server.normalize.flow.rehearsal import Rehearsal
from lsp_server.normalize.flow.short_runs import ShortRun
from lsp_server.normalize.flow.skips import without_skips
from lsp_server.normalize.flow.spills import Spills
from lsp_server.normalize.flow.trips import Count, TripCounter
from lsp_server.normalize.flow.values import Node, atoms, by_age, walk
from lsp_server.normalize.lift.instruction import EQUAL, GREATER, LESS
from lsp_server.normalize.loopnest.statements import Carried


class Induction:
    def __init__(
        self, graph: Graph, trace: Trace, values: Algebra, variables: Sequence[Variable]
    ) -> None:
        self._declared = [range(v.frame, v.frame + (v.size or 1)) for v in variables if v.frame]
        self.trace = trace
        self.values = values
        self.counts: dict[Cycle, Count] = {}
        self.solved: dict[Node, Node] = {}
        self.carried = {c.variable: c for group in trace.carried.values() for c in group}
        self.changes: dict[Node, Node] = {}
        """For what a callee may have left in a cell: the same, with what was there before."""
        self._updated: dict[tuple[Cycle, Node], Carried] = {}
        for cycle, group in trace.carried.items():
            for carried in group:
                # Several registers may end with one value. It belongs to the one that made it.
                if (cycle, carried.next) not in self._updated or _feeds_itself(carried, cycle):
                    self._updated[cycle, carried.next] = carried
        self._memo: dict[Node, Node] = {}
        self._narrow = {c.variable.terms for cycle in graph.cycles for c in self._short(cycle)}
        self._lagging = {variable for cycle in graph.cycles for variable in self._left_twice(cycle)}
        self._skipped: dict[Node, tuple[Node, Node | None]] = {}
        """For a value after a loop: its value if the loop never ran, and the loop's trips."""
        self._known: dict[Node, Node] = {}
        """The variables and merges whose values were found before any loop was solved anew."""
        self._scope = -1
        if not values.optimised:
            self._solve_all(graph, {})
            return
        known = Spills(trace, self.carried, lambda node: node).unchanged(graph, {})
        known |= without_skips(trace, values)
        self._solve_all(graph, known)
        # Two values may only turn out to be one when the loops before and around them are known.
        late = Spills(trace, self.carried, self.resolve).unchanged(graph, self.solved)
        if late := late | self._followers(graph):
            self._solve_all(graph, known | late)

    @property
    def _rehearsal(self) -> Rehearsal:
        return Rehearsal(self.trace, self.values, self.resolve)

    def _solve_all(self, graph: Graph, known: dict[Node, Node]) -> None:
        trace, values = self.trace, self.values
        self.solved = {node: value for node, value in known.items() if node.op == "phi"}
        self._known, self._skipped = known, {}
        counter = TripCounter(trace, values, self.resolve, partial(self.sums_of, anywhere=True))
        inner = {cycle: cycle.bit for cycle in graph.cycles}
        for cycle in graph.cycles:
            self.counts[cycle] = Count(values.node("index", (), cycle, cycle.bit))
            self._scope = inner[cycle]
            self._solve(cycle)
            counter.count(cycle, count := self.counts[cycle])
            if not (count.last or count.tests or count.at_most_twice):
                run = ShortRun(cycle, count, trace, values, self.resolve)
                counter.bound(cycle, count, run.last_iteration(self.variables(cycle)))
            if cycle.parent:
                inner[cycle.parent] |= inner[cycle]
        self._scope = -1
        self._memo = {}
        for count in self.counts.values():  # it may be the gap between two of an outer loop's
            count.last = count.last and self.resolve(count.last)

    def _followers(self, graph: Graph) -> dict[Node, Node]:
        """The variables that hold what a counter was in the iteration before, from the first on."""
        values, found = self.values, {}
        for cycle in graph.cycles:
            index = self.counts[cycle].index
            for carried in (c for c in self.variables(cycle) if c.next.op not in _NEVER_AFFINE):
                step, second = values.split(self.resolve(carried.next), index)
                is_affine = step is not values.zero and not (step.loops | second.loops) & cycle.bit
                if is_affine and values.subtract(second, step) is self.resolve(carried.initial):
                    found[carried.variable] = values.add(
                        carried.initial, values.multiply(step, index)
                    )
        return found

    def _short(self, cycle: Cycle) -> list[Carried]:
        """Its counters of 8 or 16 bits. One that the loop compares with a bound does not wrap."""
        tests = [self.trace.conditions[block] for block in _branches_out(cycle)]
        compared = [x for x in walk(tests, is_condition) if x.op == "compare"]
        # One may be stepped whole, and only cut when it is read.
        bounded = (x for test in compared if test.data[0] not in _EQUALITIES for x in test.args)
        cut = {widened(side) for side in bounded if widened(side) is not side}
        found = []
        for carried in self.trace.carried[cycle]:
            whole = widened(carried.next)
            own = [x for x in atoms(whole) if x.loops & cycle.bit]
            if list(map(widened, own)) == [carried.variable] and whole.op == "sum":
                is_cut = whole is not carried.next or own != [carried.variable]
                found += [carried] if is_cut or carried.variable in cut else []
        sides = [x.args for x in compared if found]
        tested = {
            widened(atom)
            for pair in sides
            for side, bound in (pair, pair[::-1])
            if not bound.loops & cycle.bit or bound.op == "load"
            for atom in atoms(widened(side))
        }
        return [carried for carried in found if carried.variable in tested]

    def _left_twice(self, cycle: Cycle) -> list[Node]:
        """The variables that are taken out of it both before and after their last update."""
        left = self.trace.left.get(cycle, [])
        return [
            carried.variable
            for carried in self.trace.carried[cycle]
            if carried.next is not carried.variable
            if left and all({carried.variable, carried.next} <= values for values in left)
        ]

    def resolve(self, node: Node) -> Node:
        result = self._memo.get(node)
        if result is None:
            if self._scope != -1 and not node.loops & self._scope:
                return node
            result = self._memo[node] = self._resolve(node)
        return result

    def _resolve(self, node: Node) -> Node:
        op = node.op
        if op == "phi":
            return self.resolve(self.solved[node]) if node in self.solved else node
        if node in self._known:
            return self.resolve(self._known[node])
        if op == "exit":
            return self._after(*node.data)
        if op == "and" and (whole := widened(node)).terms in self._narrow:
            return self.resolve(whole)
        if op == "join":
            choices = [self.resolve(choice) for choice in self.trace.joins[node]]
            distinct = set(choices)
            for choice in choices:
                skipped, trips = self._skipped.get(choice, (choice, None))
                if distinct <= {choice, skipped} and (trips is None or len(distinct) == 1):
                    return choice
            return node
        if op == "select" and (unguarded := self._unguard(*map(self.resolve, node.args))):
            return unguarded
        if op == "bits" and any(c and c.next is node for c in map(self.carried.get, node.args)):
            return self.values.binary(node.data, *map(self.resolve, node.args))  # it is no mask
        if op == "changed" and node.args:  # what the cell held before is of no use in the C
            result = self.values.node(op, (), node.id, node.loops)
            self.changes[result] = node
            return result
        return self.values.rebuild(node, self.resolve) if node.args else node

    def _after(self, cycle: Cycle, value: Node) -> Node:
        values, count, outer = self.values, self.counts[cycle], cycle.mask & ~cycle.bit
        if value in self._lagging and value not in self.solved and value.data[0] is cycle:
            return values.after(cycle.bit, values.node("add", (value, values.zero)), outer)
        carried = self.carried.get(value)
        if settled := self._settled(cycle, value):
            return settled
        if carried and self.solved.get(value) in self.carried:
            carried = self.carried[self.solved[value]]
        if carried is None or value.data[0] is not cycle:
            carried = self._updated.get((cycle, value))
        if carried and carried.variable not in self.solved and value.op != "sum":
            result = values.after(cycle.bit, carried.variable, outer)
            self._skipped[result] = self.resolve(carried.initial), None
            return result
        inside = self.resolve(value)
        if count.last and count.trips and len(count.tests) == len(count.exits):
            final = self._at_last(inside, count, self.resolve(count.last))
            if not final.loops & cycle.bit:
                if final is not inside:
                    before = values.substitute(inside, {count.index: values.integer(-1)}, cycle.bit)
                    self._skipped[final] = before, self.resolve(count.trips)
                return final
        if carried and carried.variable not in self.solved:
            inside = carried.variable
        result = values.after(cycle.bit, inside, outer)
        if carried and result.op == "after":
            self._skipped[result] = self.resolve(carried.initial), None
        return result

    def _settled(self, cycle: Cycle, value: Node) -> Node | None:
        """The value that every iteration gives a variable, if a fixed number of them run."""
        count, own = self.counts[cycle], self.carried.get(value)
        carried = own if own and value.data[0] is cycle else self._updated.get((cycle, value))
        repeats = count.last and not count.last.terms and count.last.constant > 0
        if not (carried and repeats and len(count.tests) == len(count.exits)):
            return None
        following = self.resolve(carried.next)
        return None if following.loops & cycle.bit else following

    def _at_last(self, value: Node, count: Count, last: Node) -> Node:
        """A pointer that is stepped until it equals its bound ends there."""
        values = self.values
        if count.exact and last.op == "div":
            step, start = values.split(value, count.index)
            if times := values.divide(step, last.args[1]):
                value = values.add(start, values.multiply(times, last.args[0]))
        return values.substitute(value, {count.index: last}, count.index.loops)

    def _unguard(self, condition: Node, taken: Node, other: Node) -> Node | None:
        """`n > 0 ? (value after the loop) : (value before it)` is the value after the loop."""
        for ran, skipped in ((taken, other), (other, taken)):
            before, trips = self._skipped.get(ran, (None, None))
            if before is skipped and (trips is None or self._tests_trips(condition, trips)):
                return ran
        return None

    def _tests_trips(self, condition: Node, trips: Node) -> bool:
        if condition.op != "compare":
            return False
        gap = self.values.subtract(*condition.args)
        return gap.terms in (trips.terms, self.values.scale(trips, -1).terms)

    def _solve(self, cycle: Cycle) -> None:
        """Guesses each step from the first iteration, and keeps the guesses that then hold."""
        values, count = self.values, self.counts[cycle]
        self._memo = {}
        group = self.trace.carried[cycle]
        own = {carried.variable for carried in group}
        if any(is_condition(carried.initial) for carried in group):
            for carried in group:
                carried.initial = as_sum(carried.initial, values)
        twins: dict[tuple[object, Node], Node] = {}
        changing = [carried for carried in group if carried.variable not in self.solved]
        for carried in sorted(changing, key=self._is_temporary):  # named first
            # What a cell holds at first is read whole, whatever its size.
            is_read = values.optimised and carried.initial.op == "load"
            start = carried.initial.args if is_read else carried.initial
            twin = twins.setdefault((start, carried.next), carried.variable)
            if carried.next is carried.variable:
                self.solved[carried.variable] = carried.initial
            # In unoptimised code two cells are two variables, each with its own clause.
            elif twin is not carried.variable and (values.optimised or self._is_temporary(carried)):
                self.solved[carried.variable] = twin
        nexts = {
            carried: self._next(cycle, carried)
            for carried in group
            if carried.variable not in self.solved and carried.next.op not in _NEVER_AFFINE
        }
        starts = {carried.variable: carried.initial for carried in group}
        twice = self._rehearsal.runs_twice(cycle, nexts)
        count.at_most_twice = not twice and self._rehearsal.ends_by_second(cycle, nexts)
        fixed = {
            c: values.subtract(following, c.initial)
            for c, following in nexts.items()
            if twice and not following.loops & cycle.bit
        }
        fixed |= self._rehearsal.spelled_out(cycle, count, nexts)
        known = {
            c.variable: values.add(c.initial, values.multiply(step, count.index))
            for c, step in fixed.items()
        }
        self.solved.update(known)
        nexts = {c: following for c, following in nexts.items() if c not in fixed}
        steps = {}
        # Each path may step another of several registers that hold one counter.
        paths = {carried: self.sums_of(following) for carried, following in nexts.items()}
        for carried, following in nexts.items():
            if all(atom in own or not atom.loops & cycle.bit for atom in atoms(following)):
                paths[carried] = {following}
            parts = [atom for path in paths[carried] for atom in atoms(path)]
            merged = paths[carried] != {following}
            if all(atom in own or not atom.loops & cycle.bit for atom in parts) and not (
                merged and paths[carried] <= {carried.variable, carried.initial}
            ):
                second = values.substitute(by_age(paths[carried])[0], dict(starts), cycle.bit)
                steps[carried] = values.subtract(second, carried.initial)
            elif self._choices(following) <= {carried.variable, carried.initial}:
                self.solved[carried.variable] = carried.initial  # reloaded on some paths
        while steps:
            guesses = {
                c.variable: values.add(c.initial, values.multiply(step, count.index))
                for c, step in steps.items()
            }
            table = dict(guesses)
            wrong = [
                carried
                for carried, step in steps.items()
                if {values.substitute(path, table, cycle.bit) for path in by_age(paths[carried])}
                != {values.add(guesses[carried.variable], step)}
                or self._turns_back(carried, step, table, cycle)
            ]
            if not wrong:
                self.solved.update(guesses)
                break
            steps = {carried: step for carried, step in steps.items() if carried not in wrong}
        count.counters = [
            (c.variable, c.initial, s) for c, s in (fixed | steps).items() if s is not values.zero
        ]
        self._memo = {}

    def _turns_back(
        self, own: Carried, step: Node, guesses: dict[Node, Node], cycle: Cycle
    ) -> bool:
        """On a path that was passed over. The top of a stack does, and no threaded counter."""
        values = self.values
        paths = self.sums_of(self.resolve(own.next)) if values.optimised and not step.terms else ()
        ends = [values.substitute(path, guesses, cycle.bit) for path in by_age(paths)]
        moves = [values.subtract(end, guesses[own.variable]) for end in ends]
        return any(not move.terms and move.constant * step.constant < 0 for move in moves)

    def _is_temporary(self, carried: Carried) -> bool:
        """Unoptimised code also keeps the parts of a complex number in slots of its own."""
        cell = carried.variable.data[1]
        if isinstance(cell, int):
            return True
        local = self._declared and not self.values.optimised and cell[0] == self.values.stack.terms
        return bool(local) and not any(cell[1] in span for span in self._declared)

    def _choices(self, value: Node) -> set[Node]:
        """The values that a merge, or a merge of merges, can have."""
        seen, found, pending = {value}, set(), [value]
        for node in pending:
            arms = self.trace.joins.get(node) or (node.args[1:] if node.op == "select" else ())
            found |= set() if arms else {node}
            fresh = {self.resolve(arm) for arm in arms} - seen
            seen |= fresh
            pending += by_age(fresh)
        return found

    def _next(self, cycle: Cycle, carried: Carried) -> Node:
        """A shortcut may leave a counter in another register, so only the other paths count."""
        following = self.resolve(carried.next)
        values, variable = self.values, carried.variable
        if values.optimised and (step := fixed_step(variable, following, cycle.bit, values)):
            return values.add(variable, step)
        if values.optimised and (single := self._single_step(cycle, carried, following)):
            return single
        if not (cycle.rejoined and following.op == "join" and following.data[0] is cycle.latch):
            return following
        choices = [self.resolve(choice) for choice in self.trace.joins[following]]
        sources = cycle.latch.predecessors
        direct = {
            value for value, source in zip(choices, sources, strict=True) if not source.shortcut
        }
        updates = any(carried.variable in choice.args for choice in choices)
        if len(direct) != 1:
            return following
        # A search notes a counter there. Anything else may only be passing through the register.
        updates |= any(variable in self.trace.resumed.get(source, ()) for source in sources)
        if direct == {carried.variable} and (updates or any(map(self._is_counter, choices))):
            return following
        if carried.variable in choices and updates and not self._is_passed_on(cycle, carried):
            return following  # it counts only some iterations
        return direct.pop()

    def _is_counter(self, value: Node) -> bool:
        """Whether it is, but for a constant, a variable that every path steps."""
        own = self.carried.get(self.values.polynomial(value.terms, 0))
        steps = self.sums_of(self.resolve(own.next)) if own else ()
        return bool(steps) and all(x.terms == value.terms and x.constant for x in steps)

    def _is_passed_on(self, cycle: Cycle, carried: Carried) -> bool:
        """Whether a shortcut has stepped it in another register, and so tests that one."""
        before = blocks_before([b for b in cycle.latch.predecessors if b.shortcut], cycle.header)
        tests = [
            self.resolve(self.trace.conditions[b]) for b in _branches_out(cycle) if b in before
        ]
        return any(
            x.constant and carried.variable in atoms(x) for x in walk(tests) if x.op == "sum"
        )

    def _single_step(self, cycle: Cycle, carried: Carried, following: Node) -> Node | None:
        """Jump threading may add the next iteration to one path, with its own test of the bound."""
        values, variable = self.values, carried.variable
        if not any(atom.op in ("join", "select") for atom in atoms(following)):
            return None
        choices = self.sums_of(following)
        steps = {c.constant for c in choices if c.terms == variable.terms}
        if not steps or 0 in steps or any(c.loops and c.terms != variable.terms for c in choices):
            return None
        single = values.add(variable, values.integer(min(steps, key=abs)))
        bounds: dict[Node, list[Node]] = {}
        for block in _branches_out(cycle):
            test = self.resolve(self.trace.conditions[block])
            for side, bound in (test.args, test.args[::-1]) if test.op == "compare" else ():
                bounds.setdefault(bound, []).append(side)
        for bound, sides in bounds.items():
            tested = set().union(*map(self.sums_of, sides))
            if not bound.loops & cycle.bit and single in sides and len(tested) > 1:
                return single if all(c in tested or not c.loops for c in choices) else None
        return None

    def sums_of(self, value: Node, depth: int = 3, *, anywhere: bool = False) -> set[Node]:
        """Its choices, also where a constant is added to a merge; or anything, if `anywhere`."""
        values, found = self.values, set()
        for choice in by_age(self._choices(value)):
            merges = [a for a in choice.args if a.op in ("join", "select") and a.loops]
            if depth and choice.op == "sum" and len(merges) == 1:
                factor, rest = values.split(choice, merges[0])
                if not factor.terms and (anywhere or (factor is values.one and not rest.terms)):
                    arms = self.sums_of(merges[0], depth - 1, anywhere=anywhere)
                    found |= {values.add(rest, arm, factor.constant) for arm in by_age(arms)}
                    continue
            found.add(choice)
        return found

    def cell_of(self, node: Node) -> object:
        """Of a carried variable, or of what a callee may have left."""
        return self.changes.get(node, node).data[1]

    def joined(self, cycle: Cycle, uses: list[Use]) -> list[Use]:
        """A read of the slot that stands in for a variable is a read of that variable."""
        by_cell = {use.cell: use for use in uses}
        for carried in self.trace.carried[cycle]:
            twin = self.carried.get(self.solved.get(carried.variable, self.values.zero))
            slot = by_cell.get(carried.variable.data[1])
            if twin and slot and twin.next is carried.next and twin.variable.data[1] in by_cell:
                own = by_cell[twin.variable.data[1]]
                by_cell[own.cell] = own._replace(
                    read_first=own.read_first or slot.read_first,
                    read_after=own.read_after or slot.read_after,
                )
        return list(by_cell.values())

    def variables(self, cycle: Cycle) -> list[Carried]:
        """The loop's other carried variables, unresolved."""
        return [c for c in self.trace.carried[cycle] if c.variable not in self.solved]


def _branches_out(cycle: Cycle) -> list[Block]:
    branches = [block for block in cycle.blocks if block.ending == "branch"]
    return [block for block in branches if not all(map(cycle.holds, block.successors))]


def _feeds_itself(carried: Carried, cycle: Cycle) -> bool:
    inside = walk([carried.next], lambda node: bool(node.loops & cycle.bit) and node.op != "load")
    return carried.variable in inside


_EQUALITIES = (EQUAL, LESS | GREATER)
_NEVER_AFFINE = ("fadd", "fsub", "fmul", "fdiv", "load", "result", "compare", "math")
