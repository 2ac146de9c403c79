"""Which registers may yet be read. Most are dead at most merges, and need no value there."""

from lsp_server.binary.program import Arity
from lsp_server.normalize.flow.blocks import Block, Graph
from lsp_server.normalize.lift.architectures import Convention

_MAX_KNOWN_INTEGERS = 3
_MAX_KNOWN_FLOATS = 4


def argument_registers(arity: Arity, convention: Convention) -> tuple[int, ...]:
    return convention.arguments[: arity.integers] + convention.float_arguments[: arity.floats]


def live_registers(graph: Graph, convention: Convention) -> dict[Block, frozenset[int]]:
    """At the start of each block."""
    always = frozenset((convention.stack, convention.frame))
    # Any further arguments of a call are those that its own block sets.
    arguments = frozenset(
        convention.arguments[:_MAX_KNOWN_INTEGERS] + convention.float_arguments[:_MAX_KNOWN_FLOATS]
    )
    live: dict[Block, frozenset[int]] = {}
    written: dict[Block, set[int]] = {}
    for block in graph.blocks:
        read = set(arguments if block.ending == "call" else ())
        if block.arity:
            read = {*argument_registers(block.arity, convention)}
        written[block] = set()
        for _, instruction in reversed(block.code):
            read -= instruction.sets
            read |= instruction.reads
            written[block] |= instruction.sets
        live[block] = always | read
    if graph.exit in live:
        live[graph.exit] |= {
            convention.results[0],
            convention.float_results[0],
            convention.long_result,
        }
    # What is read after a loop is taken to be one of its variables.
    sources = {block: list(block.predecessors) for block in graph.blocks}
    for cycle in graph.cycles:
        for end in {s for block in cycle.blocks for s in block.successors if not cycle.holds(s)}:
            sources[end].append(cycle.latch)
    for block in graph.blocks:
        if block.resumes in sources:
            sources[block.resumes].append(block)
    fresh = dict(live)
    while fresh:
        for block in reversed(graph.blocks):
            added = fresh.pop(block, frozenset())
            for source in sources[block] if added else ():
                if more := added - live[source] - written[source]:
                    live[source] |= more
                    fresh[source] = fresh[source] | more if source in fresh else more
    return live
