"""Finds the reductions over a sweep: values that one operator makes from most of its vectors."""

from collections.abc import Collection
from typing import NamedTuple

from lsp_server.normalize.flow.algebra import widened
from lsp_server.normalize.flow.trips import MAX_TRIPS
from lsp_server.normalize.flow.values import Node, Values, by_age, walk
from lsp_server.normalize.loopnest.reductions import family
from lsp_server.normalize.loopnest.sweeps import Sweep

_ONCE = ("sum", "max", "min")  # those that may join the lanes of a single vector


class Total(NamedTuple):
    value: Node
    update: Node
    """One of its operations."""
    term: Node
    """What the first element adds."""
    start: Node
    sweep: Sweep
    addresses: list[int]
    """Of its operations."""


def totals_in(
    roots: list[Node], lanes: dict[Sweep, list[Node]], private: Collection[Node], values: Values
) -> list[Total]:
    """`lanes` has each sweep's lowest lanes. A `private` value belongs to one stored element."""
    bits: dict[Node, int] = {}
    ranges = {}
    for sweep, own in lanes.items():
        ranges[sweep] = [bits.setdefault(lane, 1 << len(bits)) for lane in dict.fromkeys(own)]
    nodes = by_age(walk(roots, lambda node: node.op != "after"))
    masks: dict[Node, int] = {}
    covered: dict[Node, Sweep] = {}
    for node in nodes:
        mask = bits.get(node, 0)
        for arg in node.args if node.op != "after" else ():
            mask |= masks[arg]
        masks[node] = mask
    wholes = {sweep: sum(own) for sweep, own in ranges.items()}
    links: set[Node] = set()
    lengths: dict[Node, int] = {}
    for node in (x for x in nodes if masks[x] and x not in private and _update(x)):
        lengths[node] = 1 + max(
            (lengths.get(x, 0) for x in node.args if x.op == node.op), default=0
        )
        sweep_found = _swept_by(node, masks, wholes, covered)
        if not sweep_found and lengths[node] >= MAX_TRIPS:  # its terms are in lanes that are lost
            sweep_found = next(sweep for sweep, whole in wholes.items() if masks[node] & whole)
        if sweep_found:
            covered[node] = sweep_found
            links.update(_links(node))
    ends = {node: sweep for node, sweep in covered.items() if node not in links}
    return [
        _total(node, sweep, ranges[sweep][0], masks, values)
        for node, sweep in ends.items()
        if not _only_goes_on(node, ends, bits, wholes[sweep])
    ]


def _only_goes_on(node: Node, totals: Collection[Node], bits: dict[Node, int], whole: int) -> bool:
    """Whether it adds a tail to another total, or joins that one's lanes."""
    parts = list(walk([node], lambda part: part is node or part not in totals))
    own = sum({bits.get(part, 0) for part in parts}) & whole
    return any(part in totals for part in parts[1:]) and 2 * own.bit_count() <= whole.bit_count()


def _swept_by(
    node: Node, masks: dict[Node, int], wholes: dict[Sweep, int], covered: dict[Node, Sweep]
) -> Sweep | None:
    """The sweep that it brings together more of than any one of its operands has."""
    operator = family(_update(node) or node)
    for link in (x for x in _links(node) if x in covered):
        grows = (masks[node] ^ masks[link]) & wholes[covered[link]]
        is_own = all(masks[x] & wholes[covered[link]] or not x.terms for x in _links(node))
        if family(_update(link) or link) == operator and (grows or is_own):
            return covered[link]
    for sweep, whole in wholes.items():
        is_single = whole.bit_count() == 1 and masks[node] & whole and node.op in _ONCE
        if is_single and _joins_lanes(node, whole, masks):
            return sweep
        most = max(2, (whole.bit_count() + 1) // 2)
        parts = [(masks[arg] & whole).bit_count() for arg in node.args]
        if (masks[node] & whole).bit_count() >= most > max(parts):
            return sweep
    return None


def _joins_lanes(node: Node, vector: int, masks: dict[Node, int]) -> bool:
    """The first field of a structure that is copied may be a pointer, or get an offset."""
    parts = walk([node], lambda part: part.op not in ("load", "after"))
    loads = [x for x in parts if x.op == "load" and masks[x] & vector]
    is_offset = node.op == "sum" and node.terms == node.args[0].terms
    return not is_offset and any(not masks[load.args[0]] & vector for load in loads)


def _update(node: Node) -> Node | None:
    """Itself, or the arm of a masked operation."""
    if node.op == "select":
        return next((arm for arm in node.args[1:] if family(arm)), None)
    return node if family(node) and widened(node) is node else None


def _links(node: Node) -> list[Node]:
    return [widened(arg) for arg in node.args[node.op == "select" :]]


def _total(value: Node, sweep: Sweep, first: int, masks: dict[Node, int], values: Values) -> Total:
    update = _update(value) or value
    term, starts, addresses = value, [], []
    while (step := _update(term)) and family(step) == family(update):
        parts = _links(term)
        if term.op == "sum":
            parts = [values.collect([(factors, 1)]) for factors, _ in term.terms]
        found = {x: masks.get(x) or sum({masks.get(arg, 0) for arg in x.args}) for x in parts}
        having = [part for part in parts if found[part] & first and part is not term]
        having = having or [part for part in parts if found[part] and part is not term]
        if not having:
            break
        addresses.append(term.address)
        starts += [part for part in parts if not found[part] and term.op != "select"]
        term = having[0]
    start = next((x for x in starts if x.loops), starts[0] if starts else values.zero)
    return Total(value, update, term, start, sweep, addresses or [value.address])
