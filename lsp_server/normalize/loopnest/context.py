"""What the passes need to know of a function besides its statements."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from lsp_server.binary.program import Position, Variable
from lsp_server.normalize.flow.algebra import Algebra
from lsp_server.normalize.flow.blocks import Block
from lsp_server.normalize.flow.parameters import parameter_values
from lsp_server.normalize.flow.values import Node, atoms
from lsp_server.normalize.lift.architectures import Convention
from lsp_server.normalize.lift.elements import element_sizes
from lsp_server.normalize.loopnest.places import Places
from lsp_server.normalize.loopnest.statements import Site, sites_in

_POINTER_RANK = {
    "stack": 0, "origin": 0, "argument": 2, "load": 2, "result": 2, "changed": 2, "phi": 3,
    "join": 3, "select": 3, "after": 3, "and": 4, "shl": 5,
}  # fmt: skip
_MAX_OUTSIDE = 5
_MARK_BYTES = 256
_DESCRIBED = ("malloc", "_gfortran_transfer_array", "_gfortran_transfer_array_write")


class Base(NamedTuple):
    """What an address points into. `start` tells globals, and locals, apart."""

    root: Node
    start: int = 0


class Context:
    def __init__(self, places: Places, values: Algebra, convention: Convention) -> None:
        self.function = places.function
        self.lines = places.lines
        self.position = places.position
        self.origin = places.origin
        self.marks = places.marks
        self.values = values
        self.optimised = values.optimised
        """Otherwise there are no copies, and nothing may be dropped as one."""
        self.parameters = parameter_values(places.function, values, convention)
        self.blocks: Sequence[Block] = ()
        """Its machine code."""
        self.doubtful: set[Base] = set()
        """Arrays that some address was only guessed to be in: it may be in the next one."""
        self.steady: dict[Node, Node] = {}
        """What values would be if no callee changed them."""
        self.lasts: dict[Node, Node] = {}
        """The value of each index in the last iteration that does work."""
        self.dropped: set[Node] = set()
        """The indices of the loops that were dropped as copies."""
        self.copied: set[Node] = set()
        """The fields that unoptimised code copies into a structure which it keeps to itself."""
        self.lookups = 0
        """The loops of the inlined callees that were taken out, and that return a pointer."""
        self.unrolled: Collection[Position | None] = ()
        """Where the inlined kernels are declared that may have lost their loops to unrolling."""
        self._shapes: dict[Node, int] = {}
        self._bases: dict[Node, Base] = {}

    def new_index(self) -> Node:
        """For a loop that the machine code does not have."""
        self.values.loop_count += 1
        number = self.values.loop_count
        return self.values.node("index", (), number, 1 << number)

    def base(self, address: Node) -> Base:
        if address not in self._bases:
            self._bases[address] = self._base(address)
        return self._bases[address]

    def _base(self, address: Node) -> Base:
        values = self.values
        candidates = [
            atom
            for factors, coefficient in address.terms
            if coefficient == 1 and len(factors) == 1
            if (atom := values.nodes[factors[0]]).op in _POINTER_RANK
            if atom.op != "load" or atom.data == 8
        ]
        # An automatic array starts at the stack pointer, shifted right and back to align it.
        candidates = [atom for atom in address.args if _is_aligned_stack(atom)][:1] or candidates
        if candidates[1:]:
            candidates = [x for x in candidates if not self._is_number(x)] or candidates
        root = min(candidates, key=_pointer_rank, default=values.origin)
        absolute = not candidates and values.image.holds(typical(address))
        if root is values.stack or (root is values.origin and (candidates or absolute)):
            return Base(root, self._start(address, root))
        if not candidates and address.terms:
            root = values.nodes[address.terms[0][0][0]]
        return Base(root)

    def _is_number(self, atom: Node) -> bool:
        """A subscript of bytes is not scaled, and so looks like the pointer that it is added to."""
        if self.values.fortran:
            return False
        if declared := self.parameters.get(atom):
            return declared.kind == "integer"
        return atom.op in ("argument", "load") and atom.id in self._factors

    @cached_property
    def _factors(self) -> set[int]:
        """The values that are multiplied by another somewhere."""
        sums = (node for node in self.values.nodes if node.op == "sum")
        return {n for node in sums for factors, _ in node.terms if factors[1:] for n in factors}

    def _start(self, address: Node, root: Node) -> int:
        """Of the global or the local that the address is in."""
        moving = [c for factors, c in address.terms if factors != (root.id,)]
        longest = max(moving, key=lambda coefficient: (abs(coefficient), coefficient), default=0)
        if longest < 0 and 4 * max(moving) >= -longest:  # `a[n - i]`, unrolled
            longest = -longest
        scaled = all(abs(coefficient) > 1 for coefficient in moving)
        anchor = self.values.anchors.get(address) if scaled else None
        if anchor is not None and (span := self._span(root, anchor)):
            # The place of an array in a COMMON block is part of its subscript.
            block = self.values.image.object_at(anchor) if root is self.values.origin else None
            if block is None or block.size <= span[1]:
                return span[0]
        # A subscript may start a few steps outside its array, behind a test or from `n - 2`.
        first = typical(address, root)
        symbol = self.values.image.object_at(first) if root is self.values.origin else None
        if symbol and symbol.imported:
            return symbol.address
        if (span := self._span_at_end(address, root)) is not None:
            return span[0]
        for at in (first + steps * longest for steps in range(_MAX_OUTSIDE * bool(longest))):
            start, size = self._span(root, at) or (at, 0)
            room = start + size - at if longest > 0 else at + 1 - start
            if size >= 2 * abs(longest) and room >= min(_MAX_OUTSIDE * abs(longest), size / 2):
                if room < size / 2 and any(
                    atom.op != "index" for atom in address.args if atom is not root
                ):
                    self.doubtful.add(Base(root, start))
                return start
        return (self._span(root, first) or (0,))[0]

    def _span_at_end(self, address: Node, root: Node) -> tuple[int, int] | None:
        """In its loop's last iteration, `a[n - i]` is at a fixed place."""
        lasts = {x: self.lasts[x] for x in address.args if x in self.lasts}
        if not any(c < 0 and self.values.nodes[f[0]] in lasts for f, c in address.terms):
            return None
        end = self.values.substitute(address, lasts)
        is_fixed = end.terms == root.terms and address.terms[2:]
        return self._span(root, end.constant) if is_fixed else None

    def _span(self, root: Node, at: int) -> tuple[int, int] | None:
        """The start and the size of what holds a byte."""
        if variable := self.variable_at(root, at):
            start = variable.frame if root is self.values.stack else variable.address
            return start or 0, variable.size or 1
        symbol = self.values.image.object_at(at) if root is self.values.origin else None
        return (symbol.address, symbol.size) if symbol else None

    def variable_at(self, root: Node, offset: int) -> Variable | None:
        return next(self.variables_at(root, offset), None)

    def variables_at(self, root: Node, offset: int) -> Iterator[Variable]:
        for variable in self.function.variables:
            start = variable.frame if root is self.values.stack else variable.address
            size = 8 if variable.indirect else variable.size or 1
            if start is not None and start <= offset < start + size:
                yield variable

    def line(self, site: Site) -> tuple[str, int] | None:
        position = self.position(site)
        return position and position[:2]

    @cached_property
    def elements(self) -> dict[object, set[int]]:
        """The sizes that the vector instructions of each line work on."""
        found: dict[object, set[int]] = {}
        for block in self.blocks:
            for address, instruction in block.code:
                if sizes := element_sizes(instruction):
                    found.setdefault(self.line(Site(address, block.anchor)), set()).update(sizes)
        return found

    def starts_near(self, addresses: Collection[int]) -> Counter[Position]:
        """How often each statement starts in or beside a stretch of its code."""
        near = range(min(addresses) - _MARK_BYTES, max(addresses) + _MARK_BYTES)
        own = (address for address in near if address in self._addresses)
        return Counter(mark for address in own for mark in self.lines.starts.get(address, ()))

    @cached_property
    def _addresses(self) -> set[int]:
        return {address for block in self.blocks for address, _ in block.code}

    @cached_property
    def describing(self) -> set[int]:
        """The lines of Fortran's `allocate` and of array I/O, which fill a descriptor's fields."""
        calls = [b for b in self.blocks if b.callee and b.code] if self.values.fortran else []
        names = ((b, self.values.image.callee(b.callee or 0)) for b in calls)
        sites = (Site(b.code[-1][0], b.anchor) for b, name in names if name in _DESCRIBED)
        return {line[1] for site in sites if (line := self.line(site))}

    @cached_property
    def repeated(self) -> set[Site]:
        """The instructions that the graph has several times, as it has those of a short loop."""
        sites = Counter(sites_in(self.blocks))
        return {site for site, count in sites.items() if count > 1}

    def declared_strides(self, address: Node) -> tuple[int, ...]:
        """Those of the array that it is in, largest first, as far as they are known."""
        root = self.base(address).root
        is_fixed = root in (self.values.stack, self.values.origin)
        found = self.variable_at(root, typical(address, root)) if is_fixed else None
        variable = found or self.parameters.get(root)
        return variable.strides if variable else ()

    def shape(self, node: Node) -> int:
        """Equal for two values that differ only in subscripts, constants and variables."""
        shape = self._shapes.get(node)
        if shape is None:
            if node.op == "load":
                root, start = self.base(node.args[0])
                shape = hash(("load", self.shape(root) if root.loops else root.id, start))
            elif not node.args or node.op == "after":
                shape = 0
            elif node.op == "pair":
                shape = self.shape(node.args[0])
            else:
                parts = sorted([self.shape(arg) for arg in node.args])
                if node.op == "sum":
                    parts = sorted({self.shape(a) for a in node.args if a.loops} - {0})
                shape = hash((node.op, *parts)) if parts else 0
            self._shapes[node] = shape
        return shape


def _is_aligned_stack(atom: Node) -> bool:
    return atom.op == "shr" and [part.op for part in atoms(atom.args[0])] == ["stack"]


def _pointer_rank(atom: Node) -> tuple[int, bool, int]:
    return _POINTER_RANK.get(atom.op, 0), bool(atom.loops), atom.id


def typical(address: Node, root: Node | None = None) -> int:
    """The offset when each index is 0 and each other unknown 1: in the array, in any language."""
    skipped = {atom.id for atom in address.args if atom.op == "index" or atom is root}
    return address.constant + sum(
        coefficient
        for factors, coefficient in address.terms
        if address.op == "sum" and skipped.isdisjoint(factors)
    )
