"""Which reads and variables of a caller are the arguments of a callee that was inlined."""

from lsp_server.normalize.flow.values import Node, walk
from lsp_server.normalize.lift.architectures import POINTER_BYTES
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.owners import covers
from lsp_server.normalize.loopnest.prune import leaves
from lsp_server.normalize.loopnest.statements import (
    Assign,
    Call,
    Read,
    Statement,
    Store,
    each,
    loops_in,
    operands,
    replace,
)


def variables_read(taken: list[Statement]) -> list[Node]:
    """Those that a loop of the caller carries."""
    own = {c.variable for loop in loops_in(taken) for c in loop.carried}
    starts = [c.initial for loop in loops_in(taken) for c in loop.carried]
    uses = [v for s in each(taken) if not isinstance(s, Assign) for v in operands(s)]
    parts = walk([v for v in uses if v not in starts], lambda node: bool(node.loops))
    return [node for node in parts if node.op == "phi" and node not in own]


def starts_only(taken: list[Statement], body: list[Statement]) -> list[Node]:
    """The caller's variables from which a callee's start, if it does not go on from their end."""
    kept = set(walk(value for statement in each(body) for value in operands(statement)))
    outermost = (c for loop in loops_in(taken, into_loops=False) for c in loop.carried)
    return [c.initial for c in outermost if c.initial.op == "phi" and c.variable not in kept]


def elements_read(taken: list[Statement], body: list[Statement]) -> list[Node]:
    """Those that the caller read for it."""
    places = {s.address for s in each(body) if isinstance(s, Read) and s.address.loops}
    uses = [value for statement in (each(taken) if places else ()) for value in operands(statement)]
    parts = walk(uses, lambda x: bool(x.loops) and not (x.op == "load" and x.args[0] in places))
    return [part for part in parts if part.op == "load" and part.args[0] in places]


def forget_taken(body: list[Statement], passed: set[Node]) -> None:
    """What seemed to be read for one callee may then have turned out to be another's own."""
    places = {s.address for s in each(body) if isinstance(s, Read)}
    taken = {load for load in passed if load.args[0] not in places}
    for call in (s for s in each(body) if isinstance(s, Call) and s.callee is None):
        call.arguments = [value for value in call.arguments if value not in taken]


def take_strings(body: list[Statement], taken: list[Statement]) -> list[Statement]:
    """Removes the reads of a string's address and length, which the optimiser moved out of it."""
    reads = [s for s in each(body + taken) if isinstance(s, Read) and s.address.loops]
    words = {(s.address.terms, s.address.constant) for s in reads if s.size == POINTER_BYTES}
    own = {load.args[0] for load in elements_read(taken, body)}
    found: list[Statement] = [
        s
        for s in reads
        if s.address in own and s.size == POINTER_BYTES
        if any(
            (s.address.terms, s.address.constant + x) in words
            for x in (POINTER_BYTES, -POINTER_BYTES)
        )
    ]
    replace(body, lambda statement: [] if statement in found else None)
    return found


def take_ends(body: list[Statement], taken: list[Statement], context: Context) -> list[Statement]:
    """Removes the reads of where a callee's vector starts and ends, which were moved out of it."""
    inlines, values, ends = context.function.inlines, context.values, set[Node]()
    for loop in loops_in(taken) if context.function.language == "c++" else ():
        bounds = {x.args[0] for x in leaves(loop.inputs[-1:]) if x.op == "load"}
        roots = {context.base(s.address).root for s in loop.body if isinstance(s, Store | Read)}
        for start in bounds.intersection(x.args[0] for x in roots if x.op == "load"):
            pair = {start, values.add(start, values.integer(POINTER_BYTES))}
            ends |= pair if start.loops and pair <= bounds else set()
    reads = (s for s in (each(body) if ends else ()) if isinstance(s, Read) and s.address in ends)
    found: list[Statement] = [s for s in reads if not any(covers(x, s.site) for x in inlines)]
    replace(body, lambda statement: [] if statement in found else None)
    return found
