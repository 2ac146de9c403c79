"""Arithmetic and bounds on polynomials in loop indices and unknowns."""

from collections.abc import Callable, Iterable, Sequence

from lsp_server.normalize.facts import Polynomial

Poly = dict[tuple[int, ...], int]
Range = tuple[int, Poly, Poly | None]
"""A symbol, its least value, and its greatest if that is known."""


def of(polynomial: Polynomial) -> Poly:
    return dict(polynomial)


def number(value: int) -> Poly:
    return {(): value} if value else {}


def symbol(name: int) -> Poly:
    return {(name,): 1}


def _collect(terms: Iterable[tuple[tuple[int, ...], int]]) -> Poly:
    total: Poly = {}
    for factors, coefficient in terms:
        total[factors] = total.get(factors, 0) + coefficient
    return total if all(total.values()) else {factors: by for factors, by in total.items() if by}


def add(left: Poly, right: Poly, times: int = 1) -> Poly:
    total = dict(left)
    for factors, coefficient in right.items():
        if value := total.get(factors, 0) + coefficient * times:
            total[factors] = value
        else:
            total.pop(factors, None)
    return total


def multiply(left: Poly, right: Poly) -> Poly:
    return _collect(
        (tuple(sorted(f + g)), a * b) for f, a in left.items() for g, b in right.items()
    )


def rename(poly: Poly, name: Callable[[int], int]) -> Poly:
    return _collect((tuple(sorted(map(name, factors))), c) for factors, c in poly.items())


def constant(poly: Poly) -> int | None:
    return None if any(poly) else poly.get((), 0)


def symbols_in(poly: Poly) -> set[int]:
    return {name for factors in poly for name in factors}


def without(factors: tuple[int, ...], removed: tuple[int, ...]) -> tuple[int, ...] | None:
    rest = list(factors)
    for name in removed:
        if name not in rest:
            return None
        rest.remove(name)
    return tuple(rest)


def split(poly: Poly, name: int) -> tuple[Poly, Poly]:
    """`factor` and `rest` such that poly = factor * name + rest."""
    factor, rest = {}, {}
    for factors, coefficient in poly.items():
        if name in factors:
            place = factors.index(name)
            factor[factors[:place] + factors[place + 1 :]] = coefficient
        else:
            rest[factors] = coefficient
    return factor, rest


def lowest(poly: Poly, ranges: Sequence[Range]) -> tuple[Poly, bool]:
    """With each symbol of `ranges` in turn at its worst end, and whether all of them have one."""
    whole, multiplied = True, _multiplied(poly)
    for name, least, greatest in ranges:
        if name in multiplied:
            whole = False
        elif slope := poly.get((name,)):
            end = least if slope > 0 else greatest
            if end is None:
                whole = False
                continue
            poly = add(poly, end, slope) if end else dict(poly)
            del poly[name,]
            if end and max(map(len, end)) > 1:
                multiplied = _multiplied(poly)
    return poly, whole


def _multiplied(poly: Poly) -> set[int]:
    return {name for factors in poly if len(factors) > 1 for name in factors}


def at_least(poly: Poly, bound: int, ranges: Sequence[Range], positive: Sequence[Poly]) -> bool:
    """Proves poly >= bound. `positive` are values known to be at least 1."""
    poly, whole = lowest(poly, ranges)
    if not whole:
        return False
    if (value := constant(poly)) is not None:
        return value >= bound
    lead = next(factors for factors in poly if factors)
    for known in positive:
        times, remainder = divmod(poly[lead], known[lead]) if lead in known else (0, 1)
        value = constant(add(poly, known, -times))
        if not remainder and times > 0 and value is not None and value + times >= bound:
            return True
    return False
