"""Rolls up a loop of fixed length that became a run of vector statements.

Only the C and the model's facts rest on this. Verdicts and costs do not.
"""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from lsp_server.normalize.flow.algebra import FLOAT_OPERATIONS
from lsp_server.normalize.flow.values import Node, Terms, walk
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.peeled import lines_around
from lsp_server.normalize.loopnest.prune import remove_unused
from lsp_server.normalize.loopnest.statements import (
    Loop,
    Read,
    Statement,
    Store,
    bodies,
    each,
    loops_in,
)

_MIN_LENGTH = 32  # a shorter run is as often a small nest, which every build unrolls
_INTEGER_BYTES = 4  # a guess: a vector store does not tell


@dataclass
class _Run:
    """One statement's stores, in program order."""

    stores: list[Store]
    first: Store
    second: Store
    """The lowest lanes of its first two vectors."""
    element: int
    length: int


def roll_vector_runs(body: list[Statement], context: Context) -> bool:
    """Returns whether it found any."""
    found = False
    for level in [body, *(loop.body for loop in loops_in(body))]:
        own = each(level, into_loops=False)
        arms = [arm for s in own if not isinstance(s, Loop) for arm in bodies(s)]
        for block in (level, *arms):
            runs = _runs(block, context)
            loops = loops_in(level, into_loops=False) if runs else []
            taken = {line for loop in loops for line in lines_around(loop, context)}
            runs = [
                r for r in runs if (x := context.position(r.first.site)) and x.line not in taken
            ]
            for together in _interleaved(runs, block):
                _roll(block, together, context)
                found = True
    if found:
        remove_unused(body, context)
    return found


def _runs(block: list[Statement], context: Context) -> list[_Run]:
    stores = [s for s in block if isinstance(s, Store)]
    if len(stores) < _MIN_LENGTH // 2:
        return []
    lanes = Counter(store.site for store in stores)
    groups: dict[tuple[object, Terms], list[Store]] = {}
    for store in stores:
        groups.setdefault((context.origin(store.site), store.address.terms), []).append(store)
    runs = []
    for group in groups.values():
        ordered = sorted(group, key=lambda store: store.address.constant)
        vectors = {s.site: s for s in reversed(ordered) if lanes[s.site] > 1}
        tiles = all(a.address.constant + a.size == b.address.constant for a, b in pairwise(ordered))
        if tiles and len(vectors) > 1:
            first, second = sorted(vectors.values(), key=group.index)[:2]
            value = first.value
            element = value.op in FLOAT_OPERATIONS and value.data
            length = sum(store.size for store in group) // (element or _INTEGER_BYTES)
            computes = value.op != "load" and bool(_loaded(value))
            if computes and length >= _MIN_LENGTH:
                runs.append(_Run(group, first, second, element or 0, length))
    return runs


def _interleaved(runs: list[_Run], block: list[Statement]) -> list[list[_Run]]:
    """The statements of one loop take turns."""
    loops: list[list[_Run]] = []
    end = -1
    for run in runs:
        if block.index(run.stores[0]) > end:
            loops.append([])
        loops[-1].append(run)
        end = max(end, block.index(run.stores[-1]))
    return loops


def _loaded(value: Node) -> list[Node]:
    return [node.args[0] for node in walk([value]) if node.op == "load"]


def _roll(block: list[Statement], runs: list[_Run], context: Context) -> None:
    values, index = context.values, context.new_index()
    iteration: list[Statement] = []
    for run in runs:
        first, element = run.first, run.element or _INTEGER_BYTES
        lanes = max(abs(run.second.address.constant - first.address.constant) // element, 1)
        before, after = (
            {a.terms: a.constant for a in sorted(addresses, key=lambda a: a.constant)}
            for addresses in ([s.address, *_loaded(s.value)] for s in (first, run.second))
        )
        table = {
            a: values.add(a, index, (after[a.terms] - before[a.terms]) // lanes)
            for a in (first.address, *_loaded(first.value))
            if a.terms in after
        }
        value = _moved(first.value, table, context)
        iteration.append(Store(first.site, table[first.address], value, element))
    trips = values.integer(runs[0].length) if runs[0].element else None
    loop = Loop(runs[0].first.site, index, iteration, counted=True, trips=trips, merged=True)
    origins = {context.origin(run.first.site) for run in runs}
    stores = {store for run in runs for store in run.stores}
    block[:] = [
        loop if s is runs[0].stores[0] else s
        for s in block
        if s is runs[0].stores[0]
        or not (s in stores or (isinstance(s, Read) and context.origin(s.site) in origins))
    ]


def _moved(value: Node, addresses: dict[Node, Node], context: Context) -> Node:
    """An address may also be a pointer that the value uses, so only its loads are replaced."""
    loads = [node for node in walk([value]) if node.op == "load" and node.args[0] in addresses]
    table = {load: context.values.load(addresses[load.args[0]], load.data) for load in loads}
    return context.values.substitute(value, table)
