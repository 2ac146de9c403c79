"""An offset is split into subscripts only where that cannot hide a dependence."""

import functools
import itertools
import random

import pytest
from support import build, normalised

from lsp_server.loops.verdicts import verdicts


def kinds(result):
    return [verdict.kind for verdict in verdicts(result.compiled).values()]


def c_nest(array, statement):
    return (
        "a.c",
        f"void f(int n, int m, int l, double {array}) {{\n  for (int i = 0; i < n; i++)\n"
        f"    for (int j = 0; j < m; j++)\n      {statement};\n}}\n",
    )


def fortran_nest(array, statement):
    return (
        "a.f90",
        f"subroutine f(n, m, k, l, a)\nreal(8) :: {array}\n"
        f"do i = 1, n\ndo j = 1, m\n{statement}\nend do\nend do\nend\n",
    )


CASES = {
    "a row is reversed": (
        c_nest("a[n][m]", "a[i][j] = a[i][m - 1 - j]"),
        ["parallel", "serial"],
    ),
    "a row of a flat array is reversed": (
        c_nest("*a", "a[i * m + j] = a[i * m + m - 1 - j]"),
        ["parallel", "serial"],
    ),
    "a row's last element is spread": (
        c_nest("a[n][m]", "a[i][j] = a[i][m - 1]"),
        ["parallel", "serial"],
    ),
    "a subscript has rows of its own": (
        fortran_nest("a(k, k)", "a(i * l + j, 2) = j"),
        ["conditional", "parallel"],
    ),
    "a subscript has rows of a fixed length": (
        fortran_nest("a(k, k)", "a(4 * i + j, 2) = j"),
        ["conditional", "parallel"],
    ),
    "a subscript of a fixed array has rows of its own": (
        fortran_nest("a(900, 9)", "a(i * l + j, 2) = j"),
        ["conditional", "parallel"],
    ),
    "a remainder is written out": (
        fortran_nest("a(k, n)", "a(j - (j - 1) / k * k, i) = j"),
        ["parallel", "serial"],
    ),
    "every other row is set from the next": (
        fortran_nest("a(k, *)", "a(j, 2 * i) = a(j, 2 * i + 1)"),
        ["parallel", "parallel"],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_verdicts(tmp_path, case):
    source, expected = CASES[case]
    assert kinds(normalised(build(tmp_path, *source, "-g -O0"))["f"]) == expected


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("family", ["gcc", "aarch64"])
def test_a_remainder_comes_round_again(tmp_path, family, level):
    source = c_nest("a[n][l]", "a[i][j % l] = j")
    result = normalised(build(tmp_path, *source, f"-g {level}", family))["f"]
    assert kinds(result)[1] == "serial"
    assert "%" in result.code


FORMS = ["v"] * 6 + [
    "v + 1", "m - 1 - v", "n - 1 - v", "2 * v", "v / 2", "v % m", "v - v / m * m", "v * v",
    "i + j", "i * m + j", "4 * i + j", "v + l", "m - 1 - v + l", "0", "l", "m - 1", "m - l",
]  # fmt: skip
SIZES = [(3, 3, 1), (5, 2, 1), (2, 5, 1), (6, 4, 2), (4, 7, 3), (24, 2, 1), (2, 22, 1)]


@functools.cache
def formula(texts):
    return eval(f"lambda n, m, l, i=0, j=0: ({', '.join(texts).replace('/', '//')},)")


def dependences(extents, written, read, loops):
    """Of the two loops, by trying sizes. None if every size takes a subscript out of its bounds."""
    found = None
    for sizes in SIZES:
        ranges = [range(0, *formula((end,))(*sizes), step) for _, end, step in loops]
        steps = [
            (at[0], formula(written)(*sizes, *at), formula(read)(*sizes, *at))
            for at in itertools.product(*ranges)
        ]
        places = [place for step in steps for place in step[1:]]
        bounds = formula(extents)(*sizes)
        if all(0 <= x < end for place in places for x, end in zip(place, bounds, strict=True)):
            pairs = [(a, b) for a, b in itertools.permutations(steps, 2) if a[1] in b[1:]]
            found = (found or set()) | {int(a[0] == b[0]) for a, b in pairs}
    return found


def nests(seed):
    chance = random.Random(seed)

    def subscript():
        return chance.choice(FORMS).replace("v", chance.choice("ij"))

    while True:
        extents = chance.choice([("n", "m"), ("n", "n"), ("n", "20"), ("99", "m + 1")])
        written = tuple(subscript() for _ in extents)
        read = tuple(x if chance.random() < 0.6 else subscript() for x in written)
        loops = [(index, chance.choice("nm"), chance.choice([1, 1, 2])) for index in "ij"]
        if (carried := dependences(extents, written, read, loops)) is not None:
            yield extents, written, read, loops, carried


def in_c(number, extents, written, read, loops):
    shape, left, right = ("".join(f"[{x}]" for x in texts) for texts in (extents, written, read))
    heads = [f"for (int {v} = 0; {v} < {end}; {v} += {by})\n" for v, end, by in loops]
    body = f"{''.join(heads)}a{left} = a{right} * 0.5 + j;\n"
    return f"void f{number}(int n, int m, int l, double a{shape}) {{\n{body}}}\n"


def in_fortran(number, extents, written, read, loops):
    shape = ", ".join(f"0:{extent} - 1" for extent in extents[::-1])
    left, right = (
        ", ".join(f"mod({x.replace(' %', ',')})" if "%" in x else x for x in texts[::-1])
        for texts in (written, read)
    )
    heads = [f"do {v} = 0, {end} - 1, {by}\n" for v, end, by in loops]
    body = f"{''.join(heads)}a({left}) = a({right}) * 0.5d0 + j\nend do\nend do\n"
    return f"subroutine f{number}(n, m, l, a)\nreal(8) :: a({shape})\n{body}end\n"


@pytest.mark.parametrize(("name", "write"), [("a.c", in_c), ("a.f90", in_fortran)])
def test_no_loop_with_a_dependence_is_parallel(tmp_path, name, write):
    cases = list(itertools.islice(nests(7), 200))
    texts = [write(number, *case[:-1]) for number, case in enumerate(cases)]
    results = normalised(build(tmp_path, name, "".join(texts), "-g -O0"))
    parallel = [
        (number, depth)
        for number in range(len(cases))
        for depth, kind in enumerate(kinds(results[f"f{number}"]))
        if kind == "parallel"
    ]
    assert [texts[number] for number, depth in parallel if depth in cases[number][-1]] == []
    assert len(parallel) > 80


@pytest.mark.parametrize(
    ("gaps", "lengths", "outer"),
    [
        ((0, 50), ("50", "50"), "parallel"),
        ((0, 51), ("50", "50"), "serial"),
        ((0, 50), ("50", "51"), "serial"),
        ((0, 25, 50, 76), ("25",) * 4, "serial"),
    ],
)
def test_one_of_several_like_loops_may_reach_into_the_next_row(tmp_path, gaps, lengths, outer):
    loops = "".join(
        f"for (int j = 0; j < {length}; j++) a[100 * i + j + {gap}] += j;\n"
        for gap, length in zip(gaps, lengths, strict=True)
    )
    text = f"void f(int n, double *a) {{ for (int i = 0; i < n; i++) {{\n{loops}}} }}"
    result = normalised(build(tmp_path, "a.c", text, "-g -O0"))["f"]
    assert kinds(result) == [outer, *["parallel"] * len(gaps)]
