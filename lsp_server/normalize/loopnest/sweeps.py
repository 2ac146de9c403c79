"""Finds the stretches of an array that straight code goes through.

A loop of 200 floats is 13 vector iterations with AVX-512, which is few enough for gcc to unroll.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from lsp_server.normalize.flow.trips import MAX_TRIPS
from lsp_server.normalize.flow.values import Node
from lsp_server.normalize.library import MAX_INLINE_BYTES
from lsp_server.normalize.loopnest.context import Context
from lsp_server.normalize.loopnest.statements import Read, Statement, Store, each, loops_in

_VECTOR_BYTES = 16


@dataclass(eq=False)
class Sweep:
    accesses: list[Store | Read]
    """Reads, or the stores of one line, by address."""
    step: int = 0
    """Between two of them, if they leave gaps."""

    @property
    def start(self) -> Node:
        return self.accesses[0].address

    @cached_property
    def size(self) -> int:
        """In bytes."""
        if self.step:
            return self.step * len(self.accesses)
        return max(x.address.constant + x.size for x in self.accesses) - self.start.constant

    @property
    def writes(self) -> bool:
        return isinstance(self.accesses[0], Store)

    @cached_property
    def leads(self) -> list[Store | Read]:
        """The lowest lane of each instruction."""
        firsts = {x.site: x for x in reversed(self.accesses)}
        return [x for x in self.accesses if firsts[x.site] is x]

    @cached_property
    def has_vectors(self) -> bool:
        return _has_vectors(self.accesses)

    def holds(self, address: Node) -> bool:
        offset = address.constant - self.start.constant
        return address.terms == self.start.terms and 0 <= offset < self.size


def swept_accesses(body: list[Statement], context: Context) -> set[Statement]:
    levels = [body, *(loop.body for loop in loops_in(body))]
    return {x for level in levels for sweep in sweeps_in(level, context) for x in sweep.accesses}


def sweeps_in(level: list[Statement], context: Context) -> list[Sweep]:
    """Those that may be longer than a short loop."""
    accesses = [s for s in each(level, into_loops=False) if isinstance(s, Store | Read)]
    accesses = [x for x in accesses if x.size <= MAX_INLINE_BYTES]  # a larger one is a structure
    groups: dict[object, list[Store | Read]] = {}
    for access in accesses if _may_be_long(accesses) else ():
        # A vector load has no line of its own.
        line = isinstance(access, Store) and context.line(access.site)
        if line is not None:
            groups.setdefault((line, access.address.terms), []).append(access)
    found = []
    for group in filter(_may_be_long, groups.values()):
        arrays: dict[object, list[Store | Read]] = {}
        for access in sorted(group, key=lambda x: (x.address.constant, -x.size)):
            arrays.setdefault(context.base(access.address), []).append(access)
        found += [sweep for array in arrays.values() for sweep in _stretches(array)]
    return [x for x in found if x.accesses[0].site not in context.repeated]


def stretches(accesses: list[Store | Read]) -> list[Sweep]:
    """The reads, and the stores, that leave no gap."""
    groups: dict[object, list[Store | Read]] = {}
    for access in sorted(accesses, key=lambda x: (x.address.constant, -x.size)):
        groups.setdefault((type(access), access.address.terms), []).append(access)
    return [Sweep(found) for group in groups.values() for found in _unbroken(group)]


def vector_accesses(accesses: list[Store | Read]) -> list[Store | Read]:
    """Those that may have several lanes, without the second record that a wide read leaves."""
    wide = {(x.site, x.address.constant + 8) for x in accesses if x.size >= _VECTOR_BYTES}
    return [x for x in accesses if x.size >= 8 and (x.site, x.address.constant) not in wide]


def _may_be_long(accesses: list[Store | Read]) -> bool:
    return len(accesses) > MAX_TRIPS or _has_vectors(accesses)


def _has_vectors(accesses: list[Store | Read]) -> bool:
    """A vector store may have been split into its lanes."""
    return any(x.size >= _VECTOR_BYTES for x in accesses) or any(
        a.site == b.site and a.size == b.size == 8 and type(a) is type(b)
        for a, b in pairwise(accesses)
    )


def _stretches(accesses: list[Store | Read]) -> list[Sweep]:
    steps = {b.address.constant - a.address.constant for a, b in pairwise(accesses)}
    if len(steps) == 1 and min(steps) > accesses[0].size < _VECTOR_BYTES:
        return [Sweep(accesses, min(steps))] if len(accesses) > MAX_TRIPS else []
    found = map(Sweep, _unbroken(accesses))
    return [x for x in found if x.size > MAX_TRIPS and _may_be_long(x.accesses)]


def _unbroken(accesses: list[Store | Read]) -> list[list[Store | Read]]:
    found: list[list[Store | Read]] = []
    end = 0
    for access in accesses:
        if not found or access.address.constant > end:
            found.append([])
            end = access.address.constant
        found[-1].append(access)
        end = max(end, access.address.constant + access.size)
    return found
