"""Guesses how an array's byte offsets divide into rows, which machine code does not say.

A symbol `~s` is `s` in another iteration.
"""

from math import gcd

from lsp_server.loops import polynomials as poly
from lsp_server.loops.polynomials import Poly
from lsp_server.normalize.facts import Array, Facts, LoopFacts


class Rows:
    """Those of one array, as one loop sees them."""

    def __init__(self, array: Array, loop: LoopFacts, facts: Facts) -> None:
        self.array = array
        self.symbols = facts.symbols
        self.fortran = facts.fortran
        self._inside = {inner.id for inner in loop.nest()}
        self.declared = [poly.number(stride) for stride in array.all_strides[:-1]]
        """Its strides, if its declaration fixes them all."""

    def varies(self, name: int) -> bool:
        return bool(self.symbols[max(name, ~name)].varies & self._inside)

    def layouts(self, first: Poly, second: Poly, sizes: tuple[int, int]) -> list[list[Poly]]:
        """Guesses at the array's strides, largest first. `8n + 8` may be a row, or a diagonal."""
        strides: list[Poly] = []
        for offset in (first, second):
            for name in sorted(poly.symbols_in(offset)):
                if self.symbols[name].varies:
                    strides.append(poly.split(offset, name)[0])
        strides += [
            {factors[:number] + factors[number + 1 :]: coefficient}
            for factors, coefficient in poly.add(second, first, -1).items()
            if len(factors) > 1
            for number in range(len(factors))
        ] * (not any(any(stride) for stride in strides))
        strides += [poly.number(stride) for stride in self.array.strides[:-1]]
        groups: dict[object, list[Poly]] = {}
        for stride in strides:
            # A callee in an outer loop may change an array's descriptor.
            if any(
                self.varies(n) or self.symbols[n].kind == "index" for n in poly.symbols_in(stride)
            ):
                continue
            lead = max(stride, key=len)
            stride = poly.add({}, stride, -1 if stride[lead] < 0 else 1)
            if lead or stride[lead] > max(sizes):
                group = groups.setdefault(lead or stride[lead], [])
                group += [stride] if stride not in group else []
                group += [{lead: stride[lead]}] if {lead: stride[lead]} not in group else []
        for lead in (key for key in groups if isinstance(key, tuple)):  # a loop may skip rows
            terms = [*first.items(), *second.items()]
            row = {lead: gcd(*(by for f, by in terms if poly.without(f, lead) is not None))}
            groups[lead] += [row] if row[lead] and row not in groups[lead] else []
        layouts = [[group[min(n, len(group) - 1)] for group in groups.values()] for n in range(3)]
        layouts += [[stride] for group in groups.values() for stride in group]
        for layout in layouts:
            layout.sort(key=lambda s: (len(lead := max(s, key=len)), s[lead]), reverse=True)
        return [x for number, x in enumerate(layouts) if x and x not in layouts[:number]]

    def divide(self, offset: Poly, stride: Poly) -> tuple[Poly, Poly]:
        """Its row, and what is left. That is negative only if something is added, as in `n - 1`."""
        row, rest = nearest_rows(offset, stride)
        is_fixed, start = poly.constant(stride) is not None, rest.get((), 0)
        if _ascends(rest):
            is_before = start < 0 and _is_midway(rest, stride)
        else:
            # A plain pointer may point into the middle of a row.
            has_start = is_fixed or self.array.rank > 1 or row.get((), 0) > 0
            is_before = has_start and (start < 0 or (start == 0 and _descends(rest)))
        return (
            (poly.add(row, poly.number(-1)), poly.add(rest, stride)) if is_before else (row, rest)
        )

    def is_in_doubt(self, rests: tuple[Poly, Poly], stride: Poly, rows_apart: Poly) -> bool:
        """Whether what is left of an offset may well lie outside its row."""
        # In rows of `m`, `a[i][m - j]` and `a[i + 1][-j]` have one address.
        steps_back = () in rows_apart and any(map(_descends, rests))
        if not (lead := max(stride, key=len)):
            return steps_back or any(_is_midway(rest, stride) for rest in rests)
        if any(poly.without(factors, lead) is not None for rest in rests for factors in rest):
            return True  # the stride is several rows
        if self.fortran:
            return steps_back
        # C's extents are plain variables, which a subscript or a loop's step may hold as well.
        gap = poly.add(*rests, -1)
        fixed = [factors for factors in gap if not any(self.varies(n) for n in factors)]
        shared = {*lead} & (poly.symbols_in(rows_apart) | {n for factors in fixed for n in factors})
        is_early = () in rows_apart and any(rest.get((), 0) < 0 for rest in rests)
        return steps_back or is_early or bool(shared)

    def may_be_declared(self, stride: Poly) -> bool:
        """One subscript may have rows of its own, as `a(i * m + j, k)` does."""
        if self.declared:
            return stride in self.declared
        if (constant := poly.constant(stride)) is not None:
            return constant in self.array.strides
        # gfortran clamps an extent at zero, or reads it from the array's descriptor.
        names = {self.symbols[name].name for name in poly.symbols_in(stride)}
        return not self.fortran or names <= {None, self.array.name}

    def wraps(self, rows: Poly) -> bool:
        """In `i - i / m * m`, the quotient takes rows off a rest that may be any number of them."""
        names = {max(n, ~n) for factors, by in rows.items() if by < 0 for n in factors}
        moving = [self.symbols[name] for name in names if self.varies(name)]
        return any(symbol.kind != "index" and not symbol.is_last for symbol in moving)


def _ascends(rest: Poly) -> bool:
    return any(coefficient > 0 for factors, coefficient in rest.items() if factors)


def _is_midway(rest: Poly, stride: Poly) -> bool:
    """In rows of 64, `a[i][j + 40]` and `a[i + 1][j - 24]` have one address."""
    size = poly.constant(stride)
    return size is not None and _ascends(rest) and 4 * abs(rest.get((), 0)) > size + 32


def _descends(rest: Poly) -> bool:
    return any(coefficient < 0 for factors, coefficient in rest.items() if factors)


def nearest_rows(value: Poly, stride: Poly) -> tuple[Poly, Poly]:
    """The nearest whole number of strides to `value`, and what is left."""
    lead = max(stride, key=len)
    quotient: Poly = {}
    for factors, coefficient in value.items():
        rest = poly.without(factors, lead)
        if rest is not None and (times := round(coefficient / stride[lead])):
            quotient[rest] = times
    return quotient, poly.add(value, poly.multiply(quotient, stride), -1) if quotient else value
