"""Rolls up a loop of fixed length that became a run of vector statements.

Only the C and the model's facts rest on this. Verdicts and costs do not.
"""

from functools import partial

from lsp_server.normalize.flow.trips import MAX_TRIPS
from lsp_server.normalize.flow.unrolling import FEW_TRIPS
from lsp_server.normalize.flow.values import Node, walk
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.held_arrays import restore_producers, restore_updates
from lsp_server.normalize.loopnest.rescaling import combine
from lsp_server.normalize.loopnest.statements import (
    Carried,
    Loop,
    Read,
    Statement,
    Store,
    drop,
    each,
    exchange,
    loops_in,
    rewrite,
)
from lsp_server.normalize.loopnest.sweeps import Sweep, sweeps_in
from lsp_server.normalize.loopnest.swept_parts import Part, Parts

_MAX_SHORTFALL = 2  # a stencil reads a few elements more than it sets


def roll_vector_runs(body: list[Statement], context: Context) -> bool:
    """Returns whether it found any."""
    found = False
    hoisted: list[Sweep] = []
    for around in (None, *loops_in(body)):
        level = around.body if around else body
        sweeps = sweeps_in(level, context)
        if sum(restore_updates(level, sweep, context) for sweep in sweeps):
            sweeps = sweeps_in(level, context)
        if sweeps:
            roller = _Roller(Parts(level, around, [*sweeps, *hoisted], context), around)
            hoisted += [sweep for sweep in sweeps if not sweep.writes]
            for group in _interleaved(roller.parts.of_loops(), context):
                loop = roller.roll(group)
                if around and hoisted:
                    restore_producers(loop, around, body, context)
                found = True
            drop(level, roller.replaced)
            if roller.finals:
                rewrite(body, partial(context.values.substitute, table=roller.finals))
    return found


class _Roller:
    def __init__(self, parts: Parts, around: Loop | None) -> None:
        self.parts = parts
        self.context = parts.context
        self.values = parts.context.values
        self.outer = around.mask if around else 0
        self.replaced: set[Statement] = set()
        self.finals: dict[Node, Node] = {}
        """Each total, as what its loop leaves."""

    def roll(self, group: list[Part]) -> Loop:
        values, index = self.values, self.context.new_index()
        length = min(part.length for part in group)
        loop = Loop(
            group[0].site, index, [], counted=True, trips=values.integer(length), merged=True
        )
        for part in group:
            sweep, value = part.sweep, self._for_any_element(part, length, loop)
            if total := part.total:
                variable = values.node("phi", (), (index, total.value), loop.bit | self.outer)
                following = combine(total.update, variable, value, values)
                loop.carried.append(Carried(variable, total.start, following))
                self.finals[total.value] = loop.final(variable, values)
            else:
                step = sweep.size // length
                size = sweep.accesses[0].size if sweep.step else step
                loop.body.append(
                    Store(part.site, values.add(sweep.start, index, step), value, size)
                )
                self.replaced.update(sweep.accesses)
        own = {access for part in group for access in part.sweep.accesses}
        level = each(self.parts.level, into_loops=False)
        last = ([s for s in level if s in own] or level)[-1]
        exchange(self.parts.level, last, [last, self._in_rows(loop, group[0].sweep, length)])
        return loop

    def _in_rows(self, loop: Loop, sweep: Sweep, length: int) -> Loop:
        """A run through several long rows of an array was a nest."""
        values, strides = self.values, self.context.declared_strides(sweep.start)
        width = strides[-2] // strides[-1] if strides[1:] and not sweep.step else 0
        if width <= MAX_TRIPS or length % width or length // width <= FEW_TRIPS:
            return loop
        # Where the rows take turns, the loop over them was the inner one.
        first = [x for x in sweep.leads if x.address.constant < sweep.start.constant + strides[-2]]
        middle = first[len(first) // 2].site.address
        if any(second.site.address < middle for second in sweep.leads[len(first) :][:1]):
            return loop
        index, loop.trips = self.context.new_index(), values.integer(width)
        outer = Loop(loop.site, index, [loop], counted=True, trips=values.integer(length // width))
        table = {loop.index: values.add(loop.index, index, width)}
        rewrite([loop], partial(values.substitute, table=table))
        for carried in loop.carried:
            variable = values.node("phi", (), (index, carried.variable), outer.bit | self.outer)
            row = values.node("phi", (), (loop.index, variable), variable.loops | loop.bit)
            whole = loop.final(carried.variable, values)
            outer.carried.append(Carried(variable, carried.initial, loop.final(row, values)))
            carried.next = values.substitute(carried.next, {carried.variable: row})
            carried.variable, carried.initial = row, variable
            totals = [total for total, final in self.finals.items() if final is whole]
            self.finals |= dict.fromkeys(totals, outer.final(variable, values))
        return outer

    def _for_any_element(self, part: Part, length: int, loop: Loop) -> Node:
        first, last = part.lanes[0], part.lanes[-1]
        if not first.terms:
            return loop.index
        parts, values = self.parts, self.values
        # What an earlier statement stored may still be in its register.
        held = {
            lanes[0]: sweep
            for sweep, lanes in parts.lanes.items()
            if sweep.writes and lanes[0].args and lanes[0] is not lanes[-1]
            if sweep is not part.sweep or part.total
        }
        nodes = list(
            walk([first], lambda x: not (x in held or x in parts.totals or parts.source(x)))
        )
        later = parts.nodes(last)
        table = {node: self.finals.get(node, node) for node in nodes if node in parts.totals}
        for node in nodes:
            if sweep := parts.source(node) or held.get(node):
                start = node.args[0] if parts.source(node) else sweep.start
                step = self._step(sweep, start, nodes, later, length)
                table[node] = self._read(part, sweep, values.add(start, loop.index, step), loop)
            elif node not in later and node.op == "real":
                table[node] = values.floating("to_float", 8, loop.index)
            elif node not in later and node.op == "load":
                table |= self._scattered(node, later, loop, _last_lead(part, length))
        return values.substitute(first, table)

    def _step(self, sweep: Sweep, start: Node, nodes: list[Node], later: list[Node], n: int) -> int:
        own, others = (
            [x.args[0].constant for x in found if self.parts.source(x) is sweep]
            for found in (nodes, later)
        )
        # Two arrays that lie side by side make one sweep.
        arrays = len({(x - sweep.start.constant) * 4 // sweep.size for x in own}) or 1
        step = sweep.step or max(round(sweep.size / arrays / n), 1)
        return -step if others and max(others) < start.constant else step

    def _read(self, part: Part, sweep: Sweep, address: Node, loop: Loop) -> Node:
        step = abs(self.values.split(address, loop.index)[0].constant)
        element = sweep.accesses[0].size if sweep.step else max(self.parts.element(sweep, part))
        size = min(step, element, 8)
        # Arithmetic on a record is seldom on one field. The others are in lanes that are lost.
        is_whole = not sweep.step and (part.lanes[0].op != "load" or step <= element)
        loop.body.append(Read(loop.site, address, step if is_whole else size))
        self.replaced.update(() if sweep.writes else sweep.accesses)
        return self.values.load(address, size)

    def _scattered(self, load: Node, later: list[Node], loop: Loop, ahead: int) -> dict[Node, Node]:
        """Elements that are in no sweep. The `later` ones are so many iterations `ahead`."""
        values, base, (address,) = self.values, self.context.base, load.args
        if any(self.parts.source(node) for node in walk([address])):
            return {}
        for other in (x.args[0] for x in later if x.op == "load"):
            if base(other) == base(address):
                gap = values.subtract(other, address)
                step = values.divide(gap, values.integer(ahead)) or gap
                moved = values.multiply(step, loop.index)
                return {load: values.load(values.add(address, moved), load.data)}
        return {}


def _last_lead(part: Part, length: int) -> int:
    """The iteration that its last vector starts with."""
    sweep = part.sweep
    offset = sweep.leads[-1].address.constant - sweep.start.constant
    return max(offset * length // sweep.size, 1)


def _interleaved(parts: list[Part], context: Context) -> list[list[Part]]:
    """The statements of one loop take turns."""
    loops: list[list[Part]] = []
    for part in sorted(parts, key=lambda part: min(part.addresses)):
        group = next(
            (x for x in loops if any(_go_together(other, part, context) for other in x)), None
        )
        if group is None:
            loops.append(group := [])
        group.append(part)
    return loops


def _go_together(first: Part, second: Part, context: Context) -> bool:
    short, long = sorted((first.length, second.length))
    if long % short > _MAX_SHORTFALL or (first.total and first.total.value in walk(second.lanes)):
        return False
    own = sorted(first.addresses)
    return min(second.addresses) < own[len(own) // 2] or _share_head(first, second, context)


def _share_head(first: Part, second: Part, context: Context) -> bool:
    """In C, another loop's head between them would be a line where several statements start."""
    low, high = sorted(line[1] for part in (first, second) if (line := context.line(part.site)))
    marks = context.starts_near([*first.addresses, *second.addresses])
    lines = [mark.line for mark in marks if low < mark.line <= high]
    return not context.values.fortran and bool(lines) and len(set(lines)) == len(lines)
