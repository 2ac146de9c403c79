"""Finds the source line of an optimised loop, whose test may have a line of its body."""

from itertools import takewhile

from lsp_server.binary.program import Position
from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS
from lsp_server.normalize.flow.blocks import Block, Cycle
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.extents import lines_of
from lsp_server.normalize.loopnest.prune import leaves
from lsp_server.normalize.loopnest.repeats import goes_on_from
from lsp_server.normalize.loopnest.statements import (
    Break,
    Call,
    If,
    Loop,
    Read,
    Site,
    Statement,
    Store,
    bodies,
    each,
    is_block_move,
    loops_in,
    sites_in,
)

_EPILOGUE_BYTES = 160
_MAX_LINES_ABOVE = 40
_MAX_BLOCKS_BEFORE = 3


def correct_sites(body: list[Statement], context: Context) -> None:
    """The way out of a loop may be the test of whether its inner loop runs at all."""
    for loop in reversed(loops_in(body)):
        inner = {context.origin(x.site) for x in loops_in(loop.body)} - {None}
        if not loop.counted and context.origin(loop.site) in inner:
            exits = [s.site for s in each(loop.body, into_loops=False) if isinstance(s, Break)]
            others = [site for site in exits if context.origin(site) not in inner]
            loop.site = others[-1] if others else loop.site
        content = _content_lines(loop, context) if inner else []
        head = _is_in_its_body(loop, content, context) and _head(loop, content, body, context)
        if head and not _is_taken(head, loop, set(content), body, context):
            loop.site = head
    if context.values.fortran:
        _correct_strays(body, context)


def _correct_strays(body: list[Statement], context: Context) -> None:
    """Vector code with no line of its own has that of the statement before it."""
    loops, source = loops_in(body), context.function.source
    flat = [x for x in loops if x.trips and x.trips.op == "shr" and not loops_in(x.body)]
    if not (flat and source):
        return
    contents = {loop: {*_content_lines(loop, context)} for loop in loops}
    for loop in flat:
        here = context.line(loop.site)
        is_stated = here and any(contents[x] == {here[1]} for x in loops if x is not loop)
        if here is None or not (is_stated or here[1] == source.line):
            continue
        if any(context.line(x.site) == here and loop in each(x.body) for x in loops):
            continue  # they are the loops of one statement
        stores = [s.site for s in _work(loop) if isinstance(s, Store)]
        sites = stores or _tail_reads(loop, body, context)
        if sites and all((context.line(site) or here) > here for site in sites):
            loop.site = sites[0]


def _tail_reads(loop: Loop, body: list[Statement], context: Context) -> list[Site]:
    """The first scalar one of its arrays that follows it, before any other loop."""
    arrays = {context.base(s.address) for s in _work(loop) if isinstance(s, Read)}
    order = each(body)
    after = order[order.index(loop) + len(each([loop])) :]
    reads = (s for s in takewhile(lambda s: not isinstance(s, Loop), after) if isinstance(s, Read))
    wide = {read.site for read in after if isinstance(read, Read) and read.size > 8}
    return [s.site for s in reads if s.site not in wide and context.base(s.address) in arrays][:1]


def _is_taken(
    head: Site, loop: Loop, own: set[int], body: list[Statement], context: Context
) -> bool:
    """Whether that line is another loop's, and not that of a copy of this one."""
    moves = {s for s in each(body) if is_block_move(s)} - {*each(loop.body)}
    if any(context.line(move.site) == context.line(head) for move in moves):
        return True
    for other in (x for x in loops_in(body) if context.line(x.site) == context.line(head)):
        lines = _content_lines(other, context)
        if (lines and own.isdisjoint(lines)) or loop in each(other.body):
            return True
    return False


def _is_in_its_body(loop: Loop, content: list[int], context: Context) -> bool:
    """The loops of one statement share its line, and a `goto` loop ends below all its work."""
    here = context.line(loop.site)
    if here is None or not content[1:]:
        return False
    is_amid = loop.counted and content[1] < here[1] < content[-1]
    alike = [inner for inner in loops_in(loop.body) if context.line(inner.site) == here]
    is_head = here[1] <= content[0] < content[-1]
    return is_amid or not all(is_head and goes_on_from(inner, loop) for inner in alike)


def _work(loop: Loop) -> list[Statement]:
    own = each(loop.body)
    work: list[Statement] = [s for s in own if isinstance(s, Loop | Call)]
    return work + [s for s in own if isinstance(s, Store | Read) and s.address.loops & loop.bit]


def _content_lines(loop: Loop, context: Context) -> list[int]:
    """Those of its work, in order."""
    here, work = context.line(loop.site), _work(loop)
    updates = [c.next for x in loops_in([loop]) for c in x.carried if c.next.op in FLOAT_OPERATIONS]
    sites = [s.site for s in work] + [Site(update.address, loop.site.anchor) for update in updates]
    lines = set(map(context.line, sites))
    return sorted(line[1] for line in lines if here and line and line[0] == here[0])


def _head(loop: Loop, content: list[int], body: list[Statement], context: Context) -> Site | None:
    """Its counter is set before it, and often stepped in it, on a line above all its work."""
    cycle, here = loop.index.data, context.line(loop.site)
    if not (isinstance(cycle, Cycle) and here):
        return None
    file, first = here[0], min(content[0], here[1])

    def above(blocks: list[Block]) -> dict[int, Site]:
        found = [(line, site) for site in sites_in(blocks) if (line := context.line(site))]
        return {
            n: site for (f, n), site in found if f == file and 0 < first - n <= _MAX_LINES_ABOVE
        }

    own = above([block for block in cycle.blocks if block.loop is cycle])
    before = above(_blocks_before(cycle))
    # A counter may keep the line on which it got its first value, above an earlier loop.
    others = [x for x in loops_in(body) if x.mask & ~x.bit == loop.mask & ~loop.bit]
    heads = [line[1] for x in others if (line := context.line(x.site)) and line[1] < first]
    floor = max(heads, default=0)
    own, before = ({n: site for n, site in x.items() if n >= floor} for x in (own, before))
    if both := own.keys() & before.keys():
        return own[min(both)]
    return before[max(before)] if before else own[max(own)] if own else None


def _blocks_before(cycle: Cycle) -> list[Block]:
    blocks: list[Block] = []
    block = cycle.preheader
    while block.loop is cycle.parent and len(blocks) < _MAX_BLOCKS_BEFORE:
        blocks += [block] if block.code else []
        if block.dominator is None or block.dominator is block:
            break
        block = block.dominator
    return blocks


def _other_side(loop: Loop, around: list[Statement], context: Context) -> Loop | None:
    """Its version for the other outcome of a test in its body, if that has its head already."""
    for test in (s for s in around if isinstance(s, If) and s.then and s.otherwise):
        sides = [loops_in(arm, into_loops=False) for arm in bodies(test)]
        others = sides[loop in sides[0]] if loop in sides[0] + sides[1] else []
        for twin in (x for x in others if x.trips is loop.trips and lines_of(x, context)):
            head, at = context.line(twin.site), context.line(test.site)
            is_inside = at is not None and at[1] < lines_of(twin, context).stop
            if head and at and is_inside and head <= at <= (context.line(loop.site) or head):
                return twin
    return None


def _other_tests(loop: Loop, around: list[Statement], context: Context) -> set[int]:
    """The lines that choose an array statement. A loop's own head would test its length too."""
    length = leaves(loop.inputs[-1:])
    tests = [(s, at[1]) for s in around if isinstance(s, If) and (at := context.line(s.site))]
    heads = {line for test, line in tests if not length.isdisjoint(leaves([test.condition]))}
    others = [(test, line) for test, line in tests if length.isdisjoint(leaves([test.condition]))]
    heads -= {line for test, line in others if all(map(loops_in, bodies(test)))}
    return {line for _, line in others if loop.trips and length} - heads


def find_line(
    loop: Loop, siblings: list[Statement], parent: Position | None, context: Context
) -> None:
    """The tests around the loop, and the first instructions after it, keep the loop's line."""
    position = context.position
    here = position(loop.site)
    sites = [s.site for s in each(loop.body) if isinstance(s, Store | Read)]
    sites += [Site(c.next.address) for c in loop.carried if c.next.op != "sum"]
    first = min((found.line for found in map(position, sites) if found), default=0)
    if here is None or here.line < first:
        return
    around = list(each(siblings, into_loops=False))
    if twin := _other_side(loop, around, context):
        loop.site = twin.site
        return
    taken = {position(s.site) for s in around if isinstance(s, Store | Call | Loop)}
    lines_taken = {found.line for found in taken if found}
    # An array statement has no head, and may follow the epilogue of another loop.
    others = each([s for s in around if isinstance(s, Loop) and s is not loop])
    work = [s.site for s in others if isinstance(s, Store)]
    sums = (c.next for x in loops_in(others) for c in x.carried if c.next.op in FLOAT_OPERATIONS)
    worked = {at.line for x in (*work, *(Site(y.address) for y in sums)) if (at := position(x))}
    worked |= _other_tests(loop, around, context) if context.values.fortran else set()
    candidates = [s.site for s in around if isinstance(s, If)]
    start = loop.site.address
    candidates += [Site(at) for at, _ in context.lines.within(start, start + _EPILOGUE_BYTES)]
    floor = (
        parent.line if parent else context.function.source.line if context.function.source else 0
    )
    lines = {
        found.line: site
        for site in reversed(candidates)
        if (found := position(site)) and found.file == here.file
        if floor < found.line < first and found.line not in lines_taken | worked
    }
    if lines and not any(max(lines) < line < first for line in lines_taken):
        loop.site = lines[max(lines)]
