"""The graph as nested statements.

Nesting follows the dominator tree. A block that several paths reach comes after the branch that
dominates it, with no goto: the result shows the algorithm, and need not run.
"""

from lsp_server.normalize.flow.algebra import Algebra
from lsp_server.normalize.flow.blocks import Block, Cycle, Graph
from lsp_server.normalize.flow.copied_tests import copied_test
from lsp_server.normalize.flow.induction import Induction
from lsp_server.normalize.flow.values import Node, walk
from lsp_server.normalize.loopnest.relevance import Relevance
from lsp_server.normalize.loopnest.statements import (
    Assign,
    Break,
    Carried,
    If,
    Loop,
    Read,
    Return,
    Site,
    Statement,
    Store,
    Switch,
    accumulates,
    loops_in,
    operands,
    rewrite,
)

_MAX_TESTS = 24
_MAX_BETWEEN = 60
_MAX_DEPTH = 24  # most passes cost a statement's depth, and an `else if` chain is as deep as long


def structure(
    graph: Graph, induction: Induction, results: list[Node], fields: list[Node]
) -> tuple[list[Statement], set[Node]]:
    """The statements, and all values that they use.

    `results` are what the function may return. Of several, the likeliest is taken. `fields`
    are those that a returned structure may have. They are not shown, but are not dead either.
    """
    structurer = _Structurer(graph, induction)
    return structurer.run(results, fields), structurer.needed


class _Structurer:
    def __init__(self, graph: Graph, induction: Induction) -> None:
        self.graph = graph
        self.induction = induction
        self.trace = induction.trace
        self.needed: set[Node] = set()
        self.used: set[Node] = set()
        """Those of them that can be seen to be."""
        self.left: set[int] = set()
        """The loops whose last values are used."""
        self.relevant: Relevance | None = None
        self.joins: dict[Block, list[Node]] = {}
        self._tested: dict[Block, int] = {}
        self._depth = 0
        """The tests around the current statement, within its loop."""
        self.carried = {c.variable: c for cycle in graph.cycles for c in induction.variables(cycle)}
        self.children: dict[Block | Cycle, list[Block]] = {}
        for block in graph.blocks[1:]:
            self.children.setdefault(self._parent(block), []).append(block)

    def run(self, results: list[Node], fields: list[Node]) -> list[Statement]:
        resolve = self.induction.resolve
        roots = list(self.trace.conditions.values())
        roots += [value for hidden in self.trace.hidden.values() for value in hidden]
        for statements in self.trace.statements.values():
            roots += [value for statement in statements for value in operands(statement)]
        self._need([resolve(root) for root in roots])
        returned = [resolve(result) for result in results]
        if len(returned) == 1:
            self._need(returned)
        self.used = set(self.needed)
        self.left = {node.data[0] for node in self.used if node.op == "after"}
        # A sum must go somewhere, even where it cannot be seen to.
        self._need([variable for variable in self.carried if self._accumulates(variable)])
        if len(returned) > 1:
            returned = [value for value in returned if self._is_result(value)][:1]
            self._need(returned)
            self.used, self.left = self.needed, {cycle.bit for cycle in self.graph.cycles}
        if self.graph.cycles and not self.induction.values.optimised:
            self.relevant = Relevance(self.graph, self.induction, returned + fields)
        body = self._sequence(self.graph.blocks[0], None)
        last = max((a for b in self.graph.exit.predecessors for a, _ in b.code), default=0)
        body += [Return(Site(last), value) for value in returned]
        rewrite(body, resolve)
        return body

    def _accumulates(self, variable: Node) -> bool:
        resolve = self.induction.resolve
        if not self.induction.values.optimised:
            return accumulates(variable, resolve(self.carried[variable].next))

        def sources(node: Node) -> list[Node]:
            if node.op == "join":
                return list(map(resolve, self.trace.joins[node]))
            inner = self.carried.get(node)
            return [resolve(inner.initial), resolve(inner.next)] if inner else []

        return accumulates(variable, resolve(self.carried[variable].next), sources)

    def _is_result(self, value: Node) -> bool:
        """Without a type, the result is what was computed and put to no other use."""
        if value in self.needed or not (value.args or value.op == "join"):
            return False
        finals = [node for node in walk([value]) if node.op == "after"]
        leftovers = [n for n in finals if n in self.needed or n.args[0] not in self.needed]
        return not leftovers and (bool(finals) or not self.graph.cycles)

    def _need(self, roots: list[Node]) -> None:
        needed, resolve = self.needed, self.induction.resolve
        while roots:
            found = [node for node in walk(roots, lambda n: n not in needed) if node not in needed]
            needed.update(found)
            roots = []
            for node in found:
                if node.op == "join":
                    self.joins.setdefault(node.data[0], []).append(node)
                    roots += map(resolve, self.trace.joins[node])
                elif node in self.carried:
                    roots += map(resolve, (self.carried[node].initial, self.carried[node].next))

    @staticmethod
    def _parent(block: Block) -> Block | Cycle:
        """What a block comes after: its dominator, or the loop that holds its dominator."""
        region = block.loop
        if region and region.header is block:
            region = region.parent
        dominator = block.dominator
        assert dominator is not None
        if region and not region.holds(dominator):
            return region.header  # a second way into the loop
        cycle = dominator.loop
        if cycle is region:
            return dominator
        while cycle and cycle.parent is not region:
            cycle = cycle.parent
        return cycle or dominator

    def _sequence(self, first: Block, region: Cycle | None) -> list[Statement]:
        body: list[Statement] = []
        pending = [first]
        while pending:
            block = pending.pop()
            if block.loop and block.loop is not region:
                body.append(self._loop(block.loop))
                following = self.children.get(block.loop, [])
            elif block is not first and (test := self._reached_if(block)):
                assert block.dominator is not None
                body.append(If(_end(block.dominator), test, self._sequence(block, region), []))
                following = []
            elif block is not first and (copied := copied_test(block, self.induction)):
                body.append(If(_end(copied[0]), copied[1], self._sequence(block, region), []))
                following = []
            else:
                following = self._block(block, region, body)
            pending += following[::-1]
        return body

    def _reached_if(self, target: Block) -> Node | None:
        """The condition of a block that several tests lead to, as with `a || b`."""
        top, values = target.dominator, self.induction.values
        if top is None or not target.predecessors[1:] or top.loop is not target.loop:
            return None
        between = list(target.predecessors)
        for block in between:
            if block is top:
                continue
            works = any(not isinstance(s, Read) for s in self.trace.statements[block])
            if works or block.loop is not target.loop or len(between) > _MAX_TESTS:
                return None
            between += [source for source in block.predecessors if source not in between]
        reaches: dict[Block, Node] = {target: values.one}
        for block in sorted(between, key=lambda block: -block.order):
            # A way out of the loop is shown as that already.
            stays = [s for s in block.successors if not target.loop or target.loop.holds(s)]
            arms = [reaches.get(successor, values.zero) for successor in stays]
            if block.ending == "switch" or not arms:
                return None
            reaches[block] = arms[0]
            if arms[1:]:
                reaches[block] = _either(self.trace.conditions[block], arms[0], arms[1], values)
        return reaches[top] if reaches[top].terms else None

    def _block(self, block: Block, region: Cycle | None, body: list[Statement]) -> list[Block]:
        """Appends the block's statements, and returns the blocks that come after it."""
        for statement in self.trace.statements[block]:
            if isinstance(statement, Store):
                statement.conditional = bool(region) and not self._always(block, region)
            body.append(statement)
        children = self.children.get(block, [])
        successors = list(dict.fromkeys(block.successors))
        if len(successors) < 2:
            body += [s for successor in successors for s in self._edge(block, successor)]
            return children
        site = _end(block)
        if region and block in self.induction.counts[region].tests:
            body += [s for successor in successors for s in self._edge(block, successor)]
            return children
        arms = []
        condition = self.trace.conditions[block]
        known = self.induction.resolve(condition)
        is_deep = self._depth >= _MAX_DEPTH and block.ending == "branch" and known.terms
        longer = max(successors, key=lambda s: s.last - s.first) if is_deep else None
        self._depth += 1
        for successor in successors:
            arm = self._edge(block, successor)
            if region and not region.holds(successor):
                arm.append(Break(site))
            elif successor is longer:
                pass  # it follows the test, and is still under those around that
            elif successor in children and len(self._entries(successor)) == 1:
                children = [child for child in children if child is not successor]
                arm += self._sequence(successor, region)
            arms.append(arm)
        self._depth -= 1
        if block.ending == "switch":
            body.append(Switch(site, condition, arms))
            return children
        leaves = any(isinstance(s, Break) for arm in arms for s in arm)
        if not (known.terms or leaves or self._is_misread(block, arms[bool(known.constant)])):
            body += arms[0 if known.constant else 1]
            return children
        body.append(If(site, condition, *arms))
        for arm, other in (arms, arms[::-1]):
            if arm and isinstance(arm[-1], Break):
                body += other
                other.clear()
                break
        return children

    def _is_misread(self, branch: Block, skipped: list[Statement]) -> bool:
        """The optimiser left no loop that is never reached. A store was missed, or a callee's."""
        if not self.induction.values.optimised or branch.anchor is not None:
            return False
        # Unrolling copies a branch, and decides it in each copy.
        copies = (block for block in self.graph.blocks if block.code is branch.code)
        return bool(loops_in(skipped)) and sum(1 for _ in copies) == 1

    def _always(self, block: Block, region: Cycle | None) -> bool:
        return region is None or block.dominates(region.latch)

    @staticmethod
    def _entries(block: Block) -> list[Block]:
        return [source for source in block.predecessors if source.order < block.order]

    def _edge(self, source: Block, target: Block) -> list[Statement]:
        joins = self.joins.get(target, ())
        if not joins:
            return []
        position = target.predecessors.index(source)
        if target not in self._tested:
            self._tested[target] = self._tests_before(target)
        site, tested = _end(source), self._tested[target]
        return [Assign(site, join, self.trace.joins[join][position], tested) for join in joins]

    def _tests_before(self, target: Block) -> int:
        """The loops in which the way to a block varies."""
        region, varying = target.loop, 0
        between = list(target.predecessors) if region else []
        seen = set(between)
        for block in between:
            if len(between) > _MAX_BETWEEN:
                break
            loop = block.loop
            if loop and block.successors[1:] and block not in self.induction.counts[loop].tests:
                matters = loop is region or not all(map(loop.holds, block.successors))
                condition = self.induction.resolve(self.trace.conditions[block])
                varying |= condition.loops if matters else 0
            fresh = {*block.predecessors} - seen if block is not target.dominator else set()
            seen |= fresh
            between += sorted(fresh, key=lambda source: source.order)
        return varying

    def _carried(self, raw: Carried, cycle: Cycle) -> Carried:
        twins = [c for c in self.trace.carried[cycle] if c.next is raw.next and c is not raw]
        twins = [c for c in twins if self.induction.solved.get(c.variable) is not raw.variable]
        return Carried(
            raw.variable,
            raw.initial,
            raw.next,
            used=raw.variable in self.used,
            is_dead=bool(self.relevant and raw.variable not in self.relevant.values),
            twins=tuple(twin.variable.data[1] for twin in twins),
        )

    def _loop(self, cycle: Cycle) -> Loop:
        count = self.induction.counts[cycle]
        others = [block for block in count.exits if block not in count.tests]
        # A loop with no counter is written `while`, and its first or last test is the condition.
        steady = [b for b in others if b.loop is cycle and b.dominates(cycle.latch)]
        ends = count.tests[::-1] or steady or others or cycle.latch.predecessors
        own = [block for block in cycle.blocks if block.loop is cycle]
        counted = bool(count.tests or count.last)
        packed = [i for block in own for _, i in block.code if i.lane_bytes]
        kept = [c for c in self.induction.variables(cycle) if c.variable in self.needed]
        depth, self._depth = self._depth, 0
        body = self._sequence(cycle.header, cycle)
        self._depth = depth
        return Loop(
            site=_end(ends[0]),
            index=count.index,
            body=body,
            carried=[self._carried(c, cycle) for c in kept],
            counted=counted,
            trips=count.trips,
            last_share=count.last_share,
            counters=list(count.counters),
            early_exit=_end(others[0]) if others and (counted or others[1:]) else None,
            conditional=not self._always(cycle.preheader, cycle.parent),
            lane_bytes=max((i.lane_bytes for i in packed), default=0),
            lanes=max((i.lanes for i in packed), default=0),
            leaves_values=cycle.bit in self.left,
            accumulates=any(self._accumulates(c.variable) for c in kept),
            is_dead=bool(self.relevant and not cycle.bit & self.relevant.loops),
            irreducible=cycle.irreducible,
            merged=cycle.rejoined,
            hidden=[value for block in own for value in self.trace.hidden.get(block, ())],
            inlined={block.enters for block in cycle.blocks if block.enters},
            tests=list(map(_end, count.tests)),
            ahead=[s for b in _behind(count.tests, cycle) for s in self.trace.statements[b]],
        )


def _behind(tests: list[Block], cycle: Cycle) -> list[Block]:
    """The loop's blocks that an iteration reaches only by way of one of the tests."""
    before = {cycle.header}
    for block in cycle.blocks:
        if block in before and block not in tests:
            before.update(block.successors)
    return [block for block in cycle.blocks if block not in before]


def _either(condition: Node, taken: Node, other: Node, values: Algebra) -> Node:
    for test, one, rest in ((condition, taken, other), (values.negate(condition), other, taken)):
        if not one.terms and rest.terms:
            if one is values.one:
                return values.binary("or", test, rest)
            return values.binary("and", values.negate(test), rest)
    return values.select(condition, taken, other)


def _end(block: Block) -> Site:
    while not block.code and block.predecessors:
        block = block.predecessors[0]
    return Site(block.code[-1][0] if block.code else 0, block.anchor)
