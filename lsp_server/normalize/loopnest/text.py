"""Shows the handling of text as calls, however the compiler spelled it out.

Only the C and the model's facts rest on this. Verdicts and costs do not.
"""

from lsp_server.normalize.flow.values import Node
from lsp_server.normalize.library import known_callee
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.outline import is_element
from lsp_server.normalize.loopnest.prune import remove_unused
from lsp_server.normalize.loopnest.statements import (
    Call,
    If,
    Loop,
    Read,
    Statement,
    Store,
    each,
    is_block_move,
    loops_in,
    replace,
    rewrite,
)

BLANK = ord(" ")
_WIDENING = ("/locale_facets.h",)
_STREAM_HEADERS = ("/ios_base.h", "/basic_ios.h", "/iomanip", "/ostream", "/istream", *_WIDENING)


def fold_strings(body: list[Statement], context: Context) -> bool:
    """An assignment to a Fortran string is known by its padding. Returns if there were any."""
    firsts = {context.origin(s.site): s for s in reversed(each(body)) if _pads(s, context)}
    firsts.pop(None, None)
    if not firsts:
        return False

    def change(statement: Statement) -> list[Statement] | None:
        first = firsts.get(context.origin(statement.site))
        if isinstance(statement, Loop | If):
            own = each([statement])[1:]
            is_text = first and all(isinstance(s, If) or is_block_move(s) for s in own)
            return [s for s in own if isinstance(s, Call)] if is_text else None
        if first is statement:
            return [Call(statement.site, "memcpy", known_callee("memcpy"), [])]
        return (
            []
            if first and (isinstance(statement, Store | Read) or is_block_move(statement))
            else None
        )

    reads = [s for s in each(body) if isinstance(s, Read)]
    replace(body, change)
    # A register may have handed some of the characters on to a callee.
    kept = {s.address for s in each(body) if isinstance(s, Read)}
    values = context.values
    table = {values.load(s.address, s.size): values.zero for s in reads if s.address not in kept}
    for call in (s for s in each(body) if isinstance(s, Call)):
        rewrite([call], lambda value: values.substitute(value, table))
    for carried in (c for loop in loops_in(body) for c in loop.carried):
        carried.next = values.substitute(carried.next, table)
    remove_unused(body, context)
    return True


def fold_streams(body: list[Statement], context: Context) -> bool:
    """Removes what the optimiser inlined of a C++ stream's state. Returns whether it did."""
    found = {
        statement
        for statement in each(body)
        if isinstance(statement, Store | Read | Call)
        if not (isinstance(statement, Read) and is_element(statement))
        if (at := context.lines.at(statement.site.address)) and "/include/c++/" in at.file
        if at.file.endswith(_STREAM_HEADERS if isinstance(statement, Store | Read) else _WIDENING)
    }
    if found:
        replace(body, lambda statement: [] if statement in found else None)
        remove_unused(body, context)
    return bool(found)


def _pads(statement: Statement, context: Context) -> bool:
    if isinstance(statement, Store):
        blanks = int.from_bytes(b" " * min(statement.size, 8))
        if statement.value is context.values.integer(BLANK) and context.optimised:
            is_spread = context.elements.get(context.line(statement.site)) == {1}
            blanks = BLANK if is_spread else blanks  # a vector's lane is one byte
        return not statement.value.terms and statement.value.constant == blanks
    fills = (
        statement.arguments[1:2] if isinstance(statement, Call) and is_block_move(statement) else []
    )
    return any(not fill.terms and fill.constant == BLANK for fill in fills)


def text_lengths(body: list[Statement]) -> set[Node]:
    return {s.results[0] for s in each(body) if isinstance(s, Call) and s.symbol == "strlen"}
