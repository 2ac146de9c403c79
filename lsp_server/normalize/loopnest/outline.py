"""Undoes the inlining of callees that are more than an expression.

A user's kernel goes back to being a call, and its statements are returned to be analysed under its
own name. So do the loops and calls inside the C++ standard library's containers.
"""

import re
from copy import copy

from lsp_server.binary.names import parent_symbol
from lsp_server.binary.program import Inline, is_system_file
from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS
from lsp_server.normalize.flow.values import Node, atoms, walk, without_constant
from lsp_server.normalize.library import (
    MAX_INLINE_BYTES,
    is_always_called,
    is_container_member,
    is_plain,
    standard_callee,
)
from lsp_server.normalize.loopnest.arguments import (
    elements_read,
    forget_taken,
    starts_only,
    take_ends,
    take_strings,
    variables_read,
)
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.merges import choices
from lsp_server.normalize.loopnest.owners import covers, find_owners, is_lambda_of, is_standard
from lsp_server.normalize.loopnest.reductions import family
from lsp_server.normalize.loopnest.statements import (
    Assign,
    Break,
    Call,
    Carried,
    If,
    Loop,
    Read,
    Site,
    Statement,
    Store,
    Switch,
    assignments,
    bodies,
    definitions,
    duplicate,
    each,
    is_block_move,
    loops_in,
    operands,
    replace,
    rewrite,
)

_TEXT_COMPARISON = re.compile(r"_ZSt(?:eq|ne)I\w+?(?:bPKT_\w+basic_string|basic_string\w+PKS\d*_$)")


def outline(body: list[Statement], context: Context) -> list[tuple[Inline, list[Statement]]]:
    """Changes `body`, and returns each kernel that it took out."""
    function = context.function
    if not function.inlines:
        return []
    find_owners(body, context)
    marks = [s for s in each(body) if isinstance(s, Loop) or (isinstance(s, Call) and _shows(s))]
    kernels = []
    containers: list[Inline] = []
    held: set[Node] = set()
    passed: set[Node] = set()
    pending = list(function.inlines)
    while pending:
        inline = pending.pop()
        inside: list[Statement] = [s for s in marks if covers(inline, s.site)]
        if not inside and is_standard(inline) and is_always_called(inline.qualified_name):
            accesses = (s for s in each(body) if isinstance(s, Store | Read))
            inside = [s for s in accesses if covers(inline, s.site)]
        if inline.declared in context.unrolled and not any(isinstance(s, Loop) for s in inside):
            stand_in = Call(Site(0), None, None, [])
            kernels.append((inline, _take(duplicate(body), inline, stand_in, [])))
        if not inside:
            pending += inline.children if context.unrolled or not is_standard(inline) else ()
            continue
        standard = is_standard(inline)
        if standard and is_plain(inline.qualified_name):
            pending += _called_back(inline)
            continue
        recursive = function.is_copied_as(inline)
        is_call = standard or recursive or _has_own_loop(inline, inside)
        is_call = is_call or _calls_itself(inline, inside)
        if not is_call or (not standard and is_lambda_of(inline, context)):
            pending += inline.children
            continue
        known = standard_callee(inline.qualified_name) if standard else None
        site = inside[0].site._replace(statement=inline.called) if recursive else inside[0].site
        call = Call(site, inline.symbol or inline.name, known, [])
        taken = _take(body, inline, call, [call])
        call.arguments += variables_read(taken)
        if not standard:
            taken += take_ends(body, taken, context)
            call.arguments += (elements := elements_read(taken, body))
            passed.update(elements)
        call.arguments += starts_only(taken, body) if recursive else []
        _restore_merges(body, taken, inline, context)
        _hide_results(body, taken, inline, context)
        if standard:
            if inline.name.startswith("operator") and "basic_string" in (inline.symbol or ""):
                taken += take_strings(body, taken)
            _hide_state(body, taken, context)
            containers.append(inline)
            held.update(call.arguments)
        else:
            if changed := _changed_in_memory(body, taken, inline):
                containers.append(inline)
                held.update(changed)
            context.lookups |= sum(x.bit for x in loops_in(taken) if inline.returns_pointer)
            _hide_places(body, taken, context)
            _hide_state(body, [s for s in each(taken) if _is_looked_up(s)], context)
            kernels += [] if recursive or _is_system(inline) else [(inline, taken)]
    if passed:
        forget_taken(body, passed)
    if held:
        _note_container_state(body, held, containers, context)
    return kernels


def _is_deque(inline: Inline) -> bool:
    """A member of one, or of a stack or a queue that is made of one."""
    if inline.symbol is None:
        return inline.qualified_name.startswith(("std::deque::", "std::stack::", "std::queue::"))
    return is_standard(inline) and "5deque" in inline.symbol


def _called_back(algorithm: Inline) -> list[Inline]:
    """What it runs for each element: the user's code, or a container's assignment."""
    found: list[Inline] = []
    for child in algorithm.children:
        is_own = is_standard(child) and not is_container_member(child.qualified_name)
        found += _called_back(child) if is_own else [child]
    return found


def _note_container_state(
    body: list[Statement], held: set[Node], containers: list[Inline], context: Context
) -> None:
    """Registers that only a container's own code changes hold its size or its addresses."""
    sources, table = definitions(body), dict[Node, Node]()
    shown = {result for call in each(body) if isinstance(call, Call) for result in call.results}
    bits, names = sum(loop.bit for loop in loops_in(body)), {x.name for x in containers}

    def is_its_own(value: Node) -> bool:
        if value in shown or (value.op == "after" and value.data[0] & bits):
            return False
        is_hidden = value.op in ("result", "join", "after", "changed") or value in held
        is_hidden |= "pop_back" in names and _is_last_element(value)  # `back()` worked it out
        return is_hidden or any(inline.covers(value.address) for inline in containers)

    has_ends = any(map(_is_deque, containers))
    ends = {s.address.terms for s in each(body) if isinstance(s, Read)} if has_ends else set()
    if "erase" in names:  # it hands back the iterator that the loop reads through
        reads = (s.address for s in each(body) if isinstance(s, Read))
        held = held - {without_constant(x) for x in reads if not _is_last_element(x)}
    for carried in (c for loop in loops_in(body) for c in loop.carried if c.variable in held):
        if all(map(is_its_own, _changes(carried, sources, bits))):
            variable, values = carried.variable, context.values
            if variable.terms in ends:  # as if `front()` had returned it
                table[variable] = values.node("result", (), variable.id, variable.loops)
                continue
            table[variable] = values.substitute(carried.initial, dict(table))
            if carried.next.op in ("select", "join"):  # the rest of the iteration reads that
                table[carried.next] = table[carried.variable]
    context.steady = context.steady | table


def _is_last_element(address: Node) -> bool:
    return address.constant < 0 and without_constant(address).op == "phi"


def _changed_in_memory(body: list[Statement], taken: list[Statement], inline: Inline) -> list[Node]:
    """The caller's variables that stand for what a callee stores. A call would not show that."""
    stores = [s for s in each(body + taken) if isinstance(s, Store) and not s.address.loops]
    stores = [store for store in stores if covers(inline, store.site)]
    cells = {(store.address.terms, store.address.constant) for store in stores}
    homes, stored = {store.address for store in stores}, {store.value for store in stores}
    return [
        c.variable
        for loop in (loops_in(body) if stores else ())
        for c in loop.carried
        if c.variable.data[1] in cells
        or c.next in stored
        or (c.initial.op == "load" and c.initial.args[0] in homes)
    ]


def _changes(carried: Carried, sources: dict[Node, list[Node]], loops: int) -> list[Node]:
    """The new values that it gets, also in these loops."""
    found, pending = [], [carried.variable, carried.next]
    for node in pending:
        parts = sources.get(node) or (node.args[1:] if node.op == "select" else ())
        if node.op == "after" and node.data[0] & loops:
            parts = node.args
        if node is not carried.variable and node.loops:
            found += [] if parts else [node]
            pending += [part for part in dict.fromkeys(parts) if part not in pending]
    return found


def _restore_merges(
    body: list[Statement], taken: list[Statement], inline: Inline, context: Context
) -> None:
    """The callee's last paths may also be those on which its caller's variables meet."""
    lost = {s.variable: s for s in each(taken) if isinstance(s, Assign) and s.variable.loops}
    if not lost:
        return
    outer = {c.variable.terms for loop in loops_in(body) for c in loop.carried}
    own, others = assignments(taken), assignments(body)

    def is_callers(value: Node) -> bool:
        return all(
            arm.terms in outer or (family(arm) and not inline.covers(arm.address))
            for arm in choices(value, others)
        )

    def restored(like: Assign) -> list[Statement]:
        merge = lost.pop(like.variable).variable
        result = context.values.node("result", (), merge.id, merge.loops)
        found = (x if is_callers(x) else result for x in choices(merge, own))
        return [Assign(like.site, merge, x, like.tested) for x in dict.fromkeys(found)]

    def change(kept: Statement) -> list[Statement] | None:
        is_shared = isinstance(kept, Assign) and kept.variable in lost
        return [kept, *restored(kept)] if isinstance(kept, Assign) and is_shared else None

    replace(body, change)
    for loop in reversed(loops_in(body)):
        for merge in (c.next for c in loop.carried if c.next in lost):
            if all(map(is_callers, choices(merge, own))):
                loop.body += restored(lost[merge])
        # The callee may have given an array new memory, or left it as it was.
        for store in [s for s in each(loop.body, into_loops=False) if isinstance(s, Store)]:
            root = context.base(store.address).root
            if root in lost and any(x.op == "phi" and is_callers(x) for x in choices(root, own)):
                loop.body += restored(lost[root])


def _hide_results(
    body: list[Statement], taken: list[Statement], inline: Inline, context: Context
) -> None:
    """What the callee computed is only a result to its caller, also where it skipped its loops."""
    values, bits = context.values, sum(loop.bit for loop in loops_in(taken))
    memo: dict[Node, Node] = {}
    tainted: set[Node] = set()
    picks = _is_deque(inline)  # the block of an element

    def visit(node: Node) -> Node:
        if node not in memo and node.args:
            if node.op == "after" and node.data[0] & bits:
                tainted.add(node)
                memo[node] = node
                return node
            memo[node] = values.rebuild(node, visit)
            if not tainted.isdisjoint(node.args):
                tainted.add(node)
            is_result = node in tainted or (node.loops and not is_standard(inline))
            is_result = is_result and node.op in FLOAT_OPERATIONS
            if (is_result or (picks and node.op == "select")) and inline.covers(node.address):
                memo[node] = values.node("result", (), node.id, node.loops)
        return memo.get(node, node)

    if picks or not is_standard(inline) or any(loop.carried for loop in loops_in(taken)):
        rewrite(body, visit)
        context.steady = {variable: visit(value) for variable, value in context.steady.items()}


def _hide_state(body: list[Statement], taken: list[Statement], context: Context) -> None:
    """What a callee's own code read is only a result to its caller."""
    values = context.values
    reads = [s for s in each(taken) if isinstance(s, Read) and s.address.loops]
    shared = {s.address for s in each(body) if isinstance(s, Read)} if reads else set()
    loads = [values.load(s.address, s.size) for s in reads if s.address not in shared]
    if table := {load: values.node("result", (), load.id, load.loops) for load in loads}:
        rewrite(body, lambda value: values.substitute(value, table))
        context.steady = {x: values.substitute(y, table) for x, y in context.steady.items()}


def _is_looked_up(statement: Statement) -> bool:
    """A plain element may as well be an argument, which the caller read."""
    parts = atoms(statement.address) if isinstance(statement, Read) else ()
    return any(part.loops and part.op != "index" for part in parts)


def _hide_places(body: list[Statement], taken: list[Statement], context: Context) -> None:
    """Where its search stopped is a result to the caller, also the part that it started from."""
    values, bits = context.values, sum(loop.bit for loop in loops_in(taken))
    reads = {s.address for s in each(taken) if isinstance(s, Read) and s.address.loops}
    roots = [value for statement in each(body) for value in operands(statement)] if reads else []
    table = {}
    for node in walk(roots, lambda node: bool(node.loops)):
        parts = node.args if node.op == "sum" else ()
        if any(part.op == "after" and part.data[0] & bits for part in parts):
            starts = [part for part in parts if part.op == "load" and part.args[0] in reads]
            if starts:
                table[node] = values.substitute(node, dict.fromkeys(starts, values.zero))
    if table:
        rewrite(body, lambda value: values.substitute(value, table))


def is_element(read: Read) -> bool:
    """A stream's own state lies at a fixed place, or behind what a call returned."""
    leaves = {x.op for x in walk([read.address], lambda x: bool(x.loops)) if x.loops and not x.args}
    scaled = {factors[0] for factors, step in read.address.terms if step > 1}
    subscripts = (
        x.op == "index" or (x.op == "phi" and x.id in scaled) for x in atoms(read.address)
    )
    return leaves == {"index"} or any(subscripts)


def _shows(call: Call) -> bool:
    return not call.known or bool(call.known.token)


def _reads_arguments(inline: Inline, call: Call) -> bool:
    """Whether it prints, or compares a string with a `char *`. The caller's read is then in it."""
    prints = call.known is not None and call.known.effect == "io"
    return prints or bool(_TEXT_COMPARISON.match(inline.symbol or ""))


def _keeps_draw(store: Store, call: Call) -> bool:
    """The caller's store of a random number may be given to the generator's code."""
    is_random = call.known is not None and call.known.effect == "random"
    return is_random and any(atom.op == "index" for atom in atoms(store.address))


def _has_own_loop(inline: Inline, inside: list[Statement]) -> bool:
    moves = not _is_system(inline)  # a header may wrap memcpy in checks
    callees = [c for c in inline.children if not is_plain(c.qualified_name)]
    return any(
        not any(covers(c, statement.site) for c in callees)
        for statement in inside
        if isinstance(statement, Loop) or (moves and _is_long_move(statement))
    )


def _calls_itself(inline: Inline, inside: list[Statement]) -> bool:
    symbols = (s.symbol for s in inside if isinstance(s, Call) and s.symbol)
    return (inline.symbol or inline.name) in map(parent_symbol, symbols)


def _is_long_move(statement: Statement) -> bool:
    if not (isinstance(statement, Call) and is_block_move(statement)):
        return False
    return all(x.terms or x.constant > MAX_INLINE_BYTES for x in statement.arguments[2:])


def _is_system(inline: Inline) -> bool:
    return inline.declared is not None and is_system_file(inline.declared.file)


def _take(
    body: list[Statement], inline: Inline, call: Call, unplaced: list[Statement]
) -> list[Statement]:
    """Removes the inlined statements. In each of the caller's loops, `call` stands for them."""
    kept: list[Statement] = []
    taken: list[Statement] = []
    for statement in body:
        if not covers(inline, statement.site) or isinstance(statement, Break):
            for inner in bodies(statement):
                own: list[Statement] = [copy(call)] if isinstance(statement, Loop) else unplaced
                taken += _take(inner, inline, call, own)
            kept.append(statement)
            continue
        marks = each([statement], into_loops=False)
        if isinstance(statement, Read) and _reads_arguments(inline, call) and is_element(statement):
            kept.append(statement)
        if isinstance(statement, Store) and _keeps_draw(statement, call):
            kept.append(statement)
        kinds = (Loop, Call, Store) if is_standard(inline) else (Loop, Call)
        if any(isinstance(s, kinds) and covers(inline, s.site) for s in marks):
            kept += unplaced
            unplaced.clear()
        if isinstance(statement, If | Switch):
            # The caller's next statements can be nested under the callee's last test.
            for inner in bodies(statement):
                rest = list(inner)
                inner[:] = _take(rest, inline, call, unplaced)
                kept += [s for s in rest if not isinstance(s, Break)]
        taken.append(statement)
    body[:] = kept
    return taken
