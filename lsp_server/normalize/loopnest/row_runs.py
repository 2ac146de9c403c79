"""Rolls up the outer loop of a fixed nest, where each row became a few vectors and was unrolled.

Only the C and the model's facts rest on this. Verdicts and costs do not.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from lsp_server.normalize.flow.trips import MAX_TRIPS
from lsp_server.normalize.flow.unrolling import MAX_OPERATIONS
from lsp_server.normalize.flow.values import Node, Values, walk
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.peeled import lines_around
from lsp_server.normalize.loopnest.rescaling import combine
from lsp_server.normalize.loopnest.sizes import row_operations
from lsp_server.normalize.loopnest.statements import (
    Carried,
    Loop,
    Read,
    Site,
    Statement,
    Store,
    drop,
    each,
    exchange,
    loops_in,
    operands,
    rewrite,
)
from lsp_server.normalize.loopnest.sweeps import Sweep, stretches, vector_accesses
from lsp_server.normalize.loopnest.vector_totals import Total, totals_in

_MIN_ROWS = 3


@dataclass(eq=False)
class _Rows:
    """Of one array, in order."""

    rows: list[Sweep]
    step: Node

    @property
    def accesses(self) -> list[Store | Read]:
        return [access for row in self.rows for access in row.accesses]


def has_row_runs(body: list[Statement], context: Context) -> bool:
    levels = [body, *(loop.body for loop in loops_in(body))]
    return any(_arrays(level, context) for level in levels)


def roll_row_runs(body: list[Statement], context: Context) -> bool:
    """Returns whether it found any."""
    found = False
    for around in (None, *loops_in(body)):
        level = around.body if around else body
        if arrays := _arrays(level, context):
            roller = _Roller(level, around, arrays, context)
            for rows, totals in roller.statements():
                found |= roller.roll(rows, totals)
            if roller.finals:
                rewrite(body, partial(context.values.substitute, table=roller.finals))
    return found


def _arrays(level: list[Statement], context: Context) -> list[_Rows]:
    if context.values.fortran or not context.elements:  # only C marks where statements start
        return []
    groups: dict[object, list[Store | Read]] = {}
    for access in each(level, into_loops=False):
        if isinstance(access, Store | Read) and access.size >= 8:
            line = isinstance(access, Store) and context.line(access.site)
            groups.setdefault((line, context.base(access.address)), []).append(access)
    arrays = [stretches(x) for x in groups.values() if x[0].site not in context.repeated]
    found = [rows for array in arrays if (rows := _in_order(array, context.values))]
    if not found:
        return []
    like = min(found, key=lambda array: len(array.rows))
    whole = (_divided(first, like, context.values) for first, *others in arrays if not others)
    return [*found, *filter(None, whole)]


def _divided(sweep: Sweep, like: _Rows, values: Values) -> _Rows | None:
    """The rows of an array that has no gaps between them."""
    size, rest = divmod(sweep.size, len(like.rows))
    rows: dict[int, list[Store | Read]] = {}
    for access in sweep.accesses if not rest and 2 * size >= like.rows[0].size else ():
        rows.setdefault((access.address.constant - sweep.start.constant) // size, []).append(access)
    is_even = len(rows) == len(like.rows)
    return _Rows(list(map(Sweep, rows.values())), values.integer(size)) if is_even else None


def _in_order(rows: list[Sweep], values: Values) -> _Rows | None:
    """None unless they lie at even steps."""
    if not _MIN_ROWS <= len(rows) <= 2 * MAX_TRIPS:
        return None
    gaps = [values.subtract(row.start, rows[0].start) for row in rows]
    step = min(gaps[1:], key=lambda gap: abs(_lead(gap)))
    step = values.scale(step, -1) if _lead(step) < 0 else step
    places = [values.divide(gap, step) for gap in gaps]
    by_place = {x.constant: row for x, row in zip(places, rows, strict=True) if x and not x.terms}
    if len(by_place) < len(rows) or max(by_place) - min(by_place) >= len(rows):
        return None
    return _Rows([by_place[place] for place in sorted(by_place)], step)


def _is_moved(stored: _Rows) -> bool:
    """Each of the rows that are only copied or filled counts as one store."""
    first, *_, last = (s.value for x in stored.rows for s in x.accesses[:1] if isinstance(s, Store))
    return first.op == "load" or first is last


def _lead(gap: Node) -> int:
    return gap.terms[0][1] if gap.terms else gap.constant


class _Roller:
    def __init__(
        self, level: list[Statement], around: Loop | None, arrays: list[_Rows], context: Context
    ) -> None:
        self.level = level
        self.around = around
        self.arrays = arrays
        self.context = context
        self.values = context.values
        self.finals: dict[Node, Node] = {}
        """Each total, as what its loop leaves."""
        self._taken = lines_around(loops_in(level, into_loops=False), context)

    def statements(self) -> Iterator[tuple[list[_Rows], list[Total]]]:
        """What each loop stores, and what it adds up."""
        stored = [x for x in self.arrays if x.rows[0].writes]
        read = {x.rows[0]: x for x in self.arrays if x not in stored}
        totals = self._totals(read, stored) if read else []
        counts = {len(x.rows) for x in (*stored, *(read[total.sweep] for total in totals))}
        for count in sorted(counts):
            own = [total for total in totals if len(read[total.sweep].rows) == count]
            yield [x for x in stored if len(x.rows) == count], own

    def _totals(self, read: dict[Sweep, _Rows], stored: list[_Rows]) -> list[Total]:
        own = [s for s in each(self.level, into_loops=False) if not isinstance(s, Read)]
        roots = [value for statement in own for value in operands(statement)]
        roots += [carried.next for carried in self.around.carried] if self.around else []
        # Where several rows share a vector, only the first is followed.
        followed = set(walk(roots, lambda node: node.op != "after"))
        lanes = {}
        for first, array in read.items():
            loads = (self.values.load(row.start, 8) for row in array.rows)
            if found := [load for load in loads if load in followed]:
                lanes[first] = found
        # What is summed for each lane of a stored vector is no total of the rows.
        stores = [s for s in own if isinstance(s, Store)]
        sites = Counter(store.site for store in stores)
        packed = [s for s in stores if sites[s.site] > 1]
        packed += [s for x in stored for s in x.accesses if isinstance(s, Store)]
        return totals_in(roots, lanes, set(walk(store.value for store in packed)), self.values)

    def roll(self, stored: list[_Rows], totals: list[Total]) -> bool:
        """Returns whether they were a loop."""
        terms = [total.term for total in totals]
        results = [s.value for x in stored for s in x.rows[0].accesses[:1] if isinstance(s, Store)]
        if not terms and all(map(_is_moved, stored)):
            return False
        sources = {k: v for value in (*results, *terms) for k, v in self._sources(value).items()}
        arrays = list(dict.fromkeys([*stored, *sources.values()]))
        steps = {access: array.step for array in arrays for access in array.accesses}
        # A filter down the columns reads several rows for its first.
        used = [*(x.rows[0].start for x in arrays), *(load.args[0] for load in sources)]
        rows = [row for x in arrays for row in x.rows if any(map(row.holds, used))]
        first = [access for row in rows for access in row.accesses]
        sites = [access.site for x in stored for access in x.accesses]
        sites += [Site(at, x.sweep.accesses[0].site.anchor) for x in totals for at in x.addresses]
        sites += [access.site for access in steps]
        count = min((len(array.rows) for array in arrays), default=0)
        if not 0 < count <= MAX_TRIPS or not self._was_loop(sites, first, terms, count):
            return False
        if any(self._is_stepped_over(array) for array in arrays):
            return False
        index, trips = self.context.new_index(), self.values.integer(count)
        loop = Loop(sites[0], index, [], counted=True, trips=trips, merged=True)
        for access in sorted(first, key=lambda access: isinstance(access, Store)):
            moved = replace(access, address=self._moved(access.address, steps[access], index))
            if isinstance(moved, Store):
                moved.value = self._in_loop(moved.value, index)
            loop.body.append(moved)
        loop.carried = [self._carried(total, loop) for total in totals]
        present = each(self.level, into_loops=False)
        last = ([s for s in present if s in steps] or present)[-1]
        exchange(self.level, last, [last, loop])
        drop(self.level, steps)
        return True

    def _is_stepped_over(self, array: _Rows) -> bool:
        """Then its rows are iterations of the loop around them."""
        values = self.values
        step = self.around and values.split(array.rows[0].start, self.around.index)[0]
        return step is values.scale(array.step, len(array.rows)) and bool(array.step.terms)

    def _carried(self, total: Total, loop: Loop) -> Carried:
        values, outer = self.values, self.around.mask if self.around else 0
        following = variable = values.node("phi", (), (loop.index, total.value), loop.bit | outer)
        for term in self._along_row(total):
            following = combine(total.update, following, self._in_loop(term, loop.index), values)
        self.finals[total.value] = loop.final(variable, values)
        return Carried(variable, total.start, following)

    def _sources(self, value: Node) -> dict[Node, _Rows]:
        """The elements that it is made from."""
        loads = (x for x in walk([value], lambda node: node.op != "after") if x.op == "load")
        return {load: array for load in loads if (array := self._source(load.args[0]))}

    def _in_loop(self, value: Node, index: Node) -> Node:
        table = {
            load: self.values.load(self._moved(load.args[0], array.step, index), load.data)
            for load, array in self._sources(value).items()
        }
        return self.values.substitute(value, table)

    def _along_row(self, total: Total) -> Iterator[Node]:
        """The term of each vector of a row, so that a long row can be rolled up in its turn."""
        values, row = self.values, total.sweep
        loads = list(self._sources(total.term))
        for offset in sorted({lead.address.constant - row.start.constant for lead in row.leads}):
            places = {x: values.add(x.args[0], values.integer(offset)) for x in loads}
            yield values.substitute(total.term, {x: values.load(places[x], x.data) for x in loads})

    def _moved(self, address: Node, step: Node, index: Node) -> Node:
        return self.values.add(address, self.values.multiply(step, index))

    def _source(self, address: Node) -> _Rows | None:
        found = [x for x in self.arrays if any(row.holds(address) for row in x.rows)]
        return min(found, key=lambda array: array.rows[0].writes, default=None)

    def _was_loop(
        self, sites: list[Site], row: list[Store | Read], terms: list[Node], count: int
    ) -> bool:
        """One that is too large to be unrolled, and whose statement starts in every row."""
        context = self.context
        lines = {line for site in sites if (line := context.line(site))}
        sizes = {size for line in lines for size in context.elements.get(line, ())}
        if any(line[1] in self._taken for line in lines):
            return False
        if count * row_operations(row, terms, sizes) <= MAX_OPERATIONS:
            return False
        marks = context.starts_near([site.address for site in sites])
        copies = max((n for mark, n in marks.items() if mark[:2] in lines), default=0)
        return copies >= count and bool(vector_accesses(row))
