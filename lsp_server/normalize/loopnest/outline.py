"""Undoes the inlining of callees that are more than an expression.

A user's kernel goes back to being a call, and its statements are returned to be analysed under its
own name. So do the loops and calls inside the C++ standard library's containers.
"""

from copy import copy

from lsp_server.binary.program import Function, Inline, is_system_file
from lsp_server.normalize.library import is_algorithm, standard_callee
from lsp_server.normalize.loopnest.statements import (
    Break,
    Call,
    If,
    Loop,
    Site,
    Statement,
    Switch,
    bodies,
    each,
)


def outline(body: list[Statement], function: Function) -> list[tuple[Inline, list[Statement]]]:
    """Changes `body`, and returns each kernel that it took out."""
    if not function.inlines:
        return []
    marks = [s for s in each(body) if isinstance(s, Loop) or (isinstance(s, Call) and _shows(s))]
    kernels = []
    pending = list(function.inlines)
    while pending:
        inline = pending.pop()
        inside = [statement for statement in marks if _covers(inline, statement.site)]
        if not inside:
            continue
        standard = _is_standard(inline)
        if standard and is_algorithm(inline.qualified_name):
            continue
        if _is_lambda_of(inline, function) or not (standard or _has_own_loop(inline, inside)):
            pending += inline.children
            continue
        known = standard_callee(inline.qualified_name) if standard else None
        call = Call(inside[0].site, inline.symbol or inline.name, known, [])
        taken = _take(body, inline, call, [call])
        if not standard:
            kernels.append((inline, taken))
    return kernels


def _shows(call: Call) -> bool:
    return not call.known or bool(call.known.token)


def _covers(inline: Inline, site: Site) -> bool:
    return inline.covers(site.address) or (site.anchor is not None and inline.covers(site.anchor))


def _is_standard(inline: Inline) -> bool:
    return inline.declared is not None and "/include/c++/" in inline.declared.file


def _is_lambda_of(inline: Inline, function: Function) -> bool:
    """Whether this is, or only passes control to, a lambda that the function wrote."""
    if inline.name == "operator()" and function.source:
        return inline.declared is None or function.source.holds(inline.declared)
    return any(_is_lambda_of(child, function) for child in inline.children)


def _has_own_loop(inline: Inline, inside: list[Loop | Call]) -> bool:
    if inline.declared and is_system_file(inline.declared.file):
        return False
    callees = [c for c in inline.children if not is_algorithm(c.qualified_name)]
    return any(
        not any(_covers(c, statement.site) for c in callees)
        for statement in inside
        if isinstance(statement, Loop) or (statement.known and statement.known.effect == "copy")
    )


def _take(
    body: list[Statement], inline: Inline, call: Call, unplaced: list[Statement]
) -> list[Statement]:
    """Removes the inlined statements. In each of the caller's loops, `call` stands for them."""
    kept: list[Statement] = []
    taken: list[Statement] = []
    for statement in body:
        if not _covers(inline, statement.site) or isinstance(statement, Break):
            for inner in bodies(statement):
                own: list[Statement] = [copy(call)] if isinstance(statement, Loop) else unplaced
                taken += _take(inner, inline, call, own)
            kept.append(statement)
            continue
        marks = each([statement], into_loops=False)
        if any(isinstance(s, Loop | Call) and _covers(inline, s.site) for s in marks):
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
