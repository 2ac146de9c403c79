"""Gives a loop a header of its own where it shares one with the loop that it starts with."""

from collections.abc import Collection

from lsp_server.normalize.flow.blocks import Block
from lsp_server.normalize.flow.depth_first import Spans, members_of
from lsp_server.normalize.flow.nesting import (
    Lines,
    counters_of,
    is_above,
    is_counted_end,
    set_anew,
    steps,
)
from lsp_server.normalize.lift.instruction import FLAGS

_MAX_SCAN_BLOCKS = 3
_MAX_STEP = 4


def separate_headers(back_edges: dict[Block, list[Block]], spans: Spans, line: Lines) -> bool:
    """Changes the graph's edges, so that it must be searched again. Returns whether it did."""
    found = [
        _separate_retries(header, sources, spans, line)
        or _separate_scan(header, sources, spans)
        or _separate_search(header, sources, spans, line)
        or _separate_first_scan(header, back_edges, spans, line)
        or _separate_restart(header, sources, spans, line)
        for header, sources in back_edges.items()
    ]
    return any(found)


def _separate_search(header: Block, sources: list[Block], spans: Spans, line: Lines) -> bool:
    """A loop may start with a counted one that goes on where it last stopped."""
    ends = [source for source in sources if source.ending == "branch"]
    lines = {end: found for end in ends if (found := line(end, end.code[-1][0]))}
    if not sources[1:] or len(lines) < len(sources):
        return False
    heads = [end for end in ends if lines[end] == min(lines.values())]
    counted = [end for end in ends if end not in heads and is_counted_end(end, line)]
    if len(heads) + len(counted) < len(ends) or not counted:
        return False
    # Each path may have its own copy of one test, as where a vector loop skips a masked store.
    if any(_tested(head) & _tested(end) for head in heads for end in counted):
        return False
    whole, _ = members_of(header, sources, spans)
    inner, side_entries = members_of(header, counted, spans)
    tests = [block for block in inner if block.ending == "branch"]
    if side_entries or not all(is_above(end, tests, line) for end in heads):
        return False
    if any(whole.issuperset(end.successors) for end in heads):
        return False
    _give_outer_header(header, counted)
    return True


def _separate_restart(header: Block, sources: list[Block], spans: Spans, line: Lines) -> bool:
    """The test of whether an inner loop is empty may lead straight to that one's body."""
    for end in (x for x in sources if sources[1:] and x.ending == "branch"):
        inner, side_entries = members_of(header, [end], spans)
        others = [source for source in sources if source is not end]
        if side_entries or not inner.isdisjoint(others):
            continue
        whole, _ = members_of(header, sources, spans)
        leaves = [b for b in whole - inner if b.code and not whole.issuperset(b.successors)]
        counted = counters_of(inner) & _tested(end)
        restarts = all(counted & set_anew(source) for source in others)
        if restarts and any(is_above(block, [end], line) for block in leaves):
            _give_outer_header(header, [end])
            return True
    return False


def _tested(end: Block) -> frozenset[int]:
    """The registers that its branch compares."""
    return next((i.reads for _, i in reversed(end.code) if FLAGS in i.sets), frozenset())


def _separate_first_scan(
    header: Block, back_edges: dict[Block, list[Block]], spans: Spans, line: Lines
) -> bool:
    """In a partition, the first of two scans may share its step with the swap that follows them."""
    step, *others = back_edges[header]
    if others or step.ending != "next" or not 0 < len(step.code) <= _MAX_STEP:
        return False
    tests = [block for block in step.predecessors if block.ending == "branch"]
    test = min(tests, key=lambda block: block.order, default=None)
    if test is None or not step.predecessors[1:] or not line(test, test.code[-1][0]):
        return False
    whole, _ = members_of(header, [step], spans)
    first, _ = members_of(header, [test], spans)
    inner = [block for block in whole if block in back_edges and block is not header]
    if len(inner) != 1 or inner[0] in first or not all(whole >= {*b.successors} for b in first):
        return False
    second, _ = members_of(inner[0], back_edges[inner[0]], spans)
    if not (_only_reads(first) and _only_reads(second) and _only_reads({step})):
        return False
    swaps = [block for block in whole if _writes_array(block)]
    if not swaps or any(block.order < inner[0].order for block in swaps):
        return False
    own = Block(step.code, successors=[header], anchor=step.anchor)
    test.successors = [own if block is step else block for block in test.successors]
    _give_outer_header(header, [])
    return True


def is_scan(blocks: Collection[Block]) -> bool:
    """Whether a loop is short and only reads, as `while (a[i] < x) i++` does."""
    code = [block for block in blocks if block.code]
    instructions = [instruction for block in code for _, instruction in block.code]
    moved = {register for instruction in instructions for register in instruction.sets}
    reads = any(i.loads and moved & i.reads for i in instructions)
    return reads and _only_reads(code)


def _only_reads(scan: Collection[Block]) -> bool:
    return len(scan) <= _MAX_SCAN_BLOCKS and not any(map(_writes_array, scan))


def _separate_scan(header: Block, sources: list[Block], spans: Spans) -> bool:
    """A loop that starts with `while (a[i] < x) i++` shares its header with that one.

    The inner one shows as a short way round from which the outer one cannot be left.
    """
    if not sources[1:]:
        return False
    whole, _ = members_of(header, sources, spans)
    for source in sources:
        scan, side_entries = members_of(header, [source], spans)
        ways_on = {s for block in scan for s in block.successors} - scan
        plain = _only_reads(scan) and _length(scan) <= 2 * _length(whole - scan)
        alone = not side_entries and not any(s in scan for s in sources if s is not source)
        # In `while (c == ' ' || c == '\t')`, the rest is only the second test.
        goes_on = any(i.sets - {FLAGS} or i.stores for x in whole - scan for _, i in x.code)
        if plain and alone and goes_on and ways_on and ways_on <= whole:
            _give_outer_header(header, [source])
            return True
    return False


def _separate_retries(header: Block, sources: list[Block], spans: Spans, line: Lines) -> bool:
    """A counted loop that starts by trying something until it works shares that one's header."""
    # Both ways round may share the reload of what the first call needs.
    shared = sources[0] if not sources[1:] and _only_reloads(sources[0], header) else None
    sources = shared.predecessors if shared else sources
    ends = [source for source in sources if sources[1:] and is_counted_end(source, line)]
    retries = [source for source in sources if source not in ends]
    if not ends or not retries:
        return False
    whole, _ = members_of(header, [shared] if shared else sources, spans)
    inner, side_entries = members_of(header, retries, spans)
    calls = any(block.ending == "call" for block in inner)
    stays = not shared and all(whole.issuperset(block.successors) for block in inner)
    leave = all(not whole.issuperset(x.successors) and is_above(x, retries, line) for x in ends)
    if side_entries or not ((calls or stays) and leave and inner.isdisjoint(ends)):
        return False
    if any(
        is_counted_end(block, line) and not whole.issuperset(block.successors) for block in inner
    ):
        return False
    if shared:
        own = Block(shared.code, successors=[header], anchor=shared.anchor)
        for retry in retries:
            retry.successors = [own if block is shared else block for block in retry.successors]
    _give_outer_header(header, retries)
    return True


def _only_reloads(block: Block, header: Block) -> bool:
    is_short = block.ending == "next" and 0 < len(block.code) <= _MAX_STEP and block is not header
    return is_short and not any(i.stores or steps(i) for _, i in block.code)


def _give_outer_header(header: Block, kept: list[Block]) -> None:
    outer = Block(successors=[header], anchor=header.anchor)
    for block in header.predecessors:
        if block not in kept:
            block.successors = [outer if s is header else s for s in block.successors]


def _writes_array(block: Block) -> bool:
    """A variable's address is a register and a constant."""
    addresses = [a for _, i in block.code if i.flow != "call" for a, _, _ in i.stores]
    return any(a[0] != "add" or (a[1][0], a[2][0]) != ("reg", "int") for a in addresses)


def _length(blocks: set[Block]) -> int:
    return sum(len(block.code) for block in blocks)
