"""Whose a loop is, when its test lies in an inlined callee's code."""

from lsp_server.binary.program import Inline, Position
from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS
from lsp_server.normalize.flow.blocks import Cycle
from lsp_server.normalize.flow.nesting import steps
from lsp_server.normalize.library import is_plain
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.merges import choices
from lsp_server.normalize.loopnest.prune import leaves
from lsp_server.normalize.loopnest.reductions import family
from lsp_server.normalize.loopnest.statements import (
    Break,
    Call,
    If,
    Loop,
    Site,
    Statement,
    Store,
    Switch,
    bodies,
    each,
    instructions,
    is_block_move,
    loops_in,
)


def find_owners(body: list[Statement], context: Context) -> None:
    """Gives each of the function's own loops a site outside its callees."""
    guards = _guards(body, [])
    for loop in reversed(loops_in(body)):
        _find_owner(loop, context)
        loop.site = _own_guard(loop, guards[loop], context) or loop.site
        loop.site = _own_statement(loop, context) or loop.site
    for move in (s for s in guards if isinstance(s, Call)):
        move.site = _own_move(move, guards[move], context) or move.site


def _own_move(move: Call, tests: list[If], context: Context) -> Site | None:
    """A loop around a setter may become a `memset` in the setter's code. Its head still tests."""
    inline = next((x for x in context.function.inlines if tests and covers(x, move.site)), None)
    if not (inline and inline.called) or is_standard(inline):
        return None
    head = context.position(tests[-1].site)
    if not head or not set() < leaves([tests[-1].condition]) <= leaves(move.arguments[2:]):
        return None
    marks = {at for block in context.blocks for _, at in context.marks(block) if at[:2] == head[:2]}
    is_head = len(marks) > 1 and head.line < inline.called.line
    return move.site._replace(statement=head) if is_head else None


def _own_statement(loop: Loop, context: Context) -> Site | None:
    """The function's first that starts in it, if its test is an inlined callee's."""
    cycle, inlines = loop.index.data, context.function.inlines
    around = [inline for inline in inlines if covers(inline, loop.site)]
    if not (isinstance(cycle, Cycle) and around):
        return None
    marks = [mark for block in cycle.blocks for mark in context.marks(block)]
    own = (at for unsure, at in marks if not (unsure or _is_called_back(at, around, context)))
    first = min(own, default=None)
    return first and loop.site._replace(statement=first)


def _is_called_back(mark: Position, around: list[Inline], context: Context) -> bool:
    """Whether it is in a lambda that an algorithm with loops of its own runs, as `sort` does."""
    for inline in around:
        is_call = is_standard(inline) and not is_plain(inline.qualified_name)
        if is_call and inline.called and is_lambda_of(inline, context):
            _, line, column = inline.called
            rows = (row for span in inline.ranges for _, row in context.lines.within(*span))
            is_named = mark.line < line and any(row[:2] == mark[:2] for row in rows)
            return is_named or (mark.line, mark.column or 0) > (line, column or 0)
    return False


def is_standard(inline: Inline) -> bool:
    return inline.declared is not None and "/include/c++/" in inline.declared.file


def is_lambda_of(inline: Inline, context: Context) -> bool:
    """Whether this is, or only passes control to, a lambda that the function wrote."""
    source = context.function.source
    if inline.name != "operator()" or source is None:
        return any(is_lambda_of(child, context) for child in inline.children)
    if inline.declared:
        return source.holds(inline.declared)
    rows = [row for start, end in inline.ranges for _, row in context.lines.within(start, end)]
    calls = [child.called for child in inline.children if child.called]
    return any(map(source.holds, (*rows, *calls))) or not (rows or calls)


def _guards(body: list[Statement], around: list[If]) -> dict[Statement, list[If]]:
    """The tests around each loop and each block move, within the loop that holds it."""
    found: dict[Statement, list[If]] = {}
    for statement in body:
        if is_block_move(statement):
            found[statement] = around
        if isinstance(statement, Loop):
            found |= {statement: around} | _guards(statement.body, [])
        for arm in bodies(statement) if isinstance(statement, If | Switch) else ():
            found |= _guards(arm, [*around, statement] if isinstance(statement, If) else around)
    return found


def _own_guard(loop: Loop, tests: list[If], context: Context) -> Site | None:
    """A vector loop has only lines of its body. Whoever tests its length first is its owner."""
    inline = next((x for x in context.function.inlines if covers(x, loop.site)), None)
    if not (inline and loop.trips and context.values.fortran) or loops_in(loop.body):
        return None
    lines = [at.line for x in instructions(loop) if (at := context.lines.at(x.address))]
    if loop.trips.op != "shr" or not lines:
        return None
    first = inline.declared.line if inline.declared else 0
    rows = [row for start, end in inline.ranges for _, row in context.lines.within(start, end)]
    if any(first < row.line < min(lines) for row in rows):  # the head of a loop of its own
        return None
    guards = [x.site for x in tests if set() < leaves([x.condition]) <= leaves([loop.trips])]
    return next((site for site in reversed(guards) if not covers(inline, site)), None)


def _find_owner(loop: Loop, context: Context) -> None:
    """The test of a loop around a call may be the callee's last. Its other work gives it away."""
    inlines, source = context.function.inlines, context.function.source
    while inline := next((i for i in inlines if covers(i, loop.site)), None):
        own = each(loop.body)
        work = [s for s in own if isinstance(s, Loop | Call) or _is_own_store(s, loop)]
        sites = [s.site for s in own if isinstance(s, Break)] + [s.site for s in work]
        sites += [Site(c.next.address) for c in loop.carried if c.next.op != "sum"]
        is_flat = not any(isinstance(s, Loop | Call) for s in own)
        sites += [s.site for s in own] + (instructions(loop)[::-1] if is_flat else [])
        free = [x for x in sites if not any(covers(i, x) for i in inlines)]
        if source and inlines is context.function.inlines:  # and in no callee that was spliced
            free = [x for x in free if (at := context.position(x)) and source.holds(at)]
        done = [s.site for s in work] + (_updates(loop) if is_flat else [])
        reenters = is_flat and _reenters(loop, inline)
        if step := _step_at_call(loop, inline, context):
            loop.site = step
            return
        if free and (reenters or not all(covers(inline, site) for site in done)):
            loop.site = free[0]
            return
        inlines = inline.children


def _step_at_call(loop: Loop, inline: Inline, context: Context) -> Site | None:
    """In `while (!fits(n)) n++`, the step is all the code that the loop has of its own."""
    cycle = loop.index.data
    if loop.counted or not (loop.counters and isinstance(cycle, Cycle) and inline.called):
        return None
    if inline not in context.function.inlines or not loops_in(loop.body):
        return None
    code = [pair for block in cycle.blocks if block.loop is cycle for pair in block.code]
    sites = [Site(at) for at, instruction in code if steps(instruction) and not inline.covers(at)]
    return next((site for site in sites if context.line(site) == inline.called[:2]), None)


def _updates(loop: Loop) -> list[Site]:
    """Where it adds to its floating-point sums."""
    ends = [end for c in loop.carried for end in choices(c.next, {})]
    sums = [end for end in ends if end.op in FLOAT_OPERATIONS and family(end)]
    return [Site(end.address, loop.site.anchor) for end in sums]


def _reenters(loop: Loop, inline: Inline) -> bool:
    """A callee's own loop comes after its start, or begins there."""
    return inline.entry in [site.address for site in instructions(loop)[1:]]


def _is_own_store(statement: Statement, loop: Loop) -> bool:
    return isinstance(statement, Store) and bool(statement.address.loops & loop.bit)


def covers(inline: Inline, site: Site) -> bool:
    if site.statement:
        return False
    return inline.covers(site.address) or (site.anchor is not None and inline.covers(site.anchor))
