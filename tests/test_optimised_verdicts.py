"""What the optimiser adds to a loop is no dependence, and what it hides still is one."""

import itertools

import pytest
from support import build, normalised

from lsp_server.loops.verdicts import verdicts

LEVELS = ["-O2", "-O3", "-O3 -march=x86-64-v4", "-Ofast -march=x86-64-v3"]
FREE = {"parallel", "conditional"}


def kinds(folder, name, text, level, family="gcc"):
    """Of each function's loops, the outer ones first."""
    found = normalised(build(folder, name, text, f"-g {level}", family))
    return {name: [v.kind for v in verdicts(x.compiled).values()] for name, x in found.items()}


def nests(after_row):
    updates = ["s = s + x * x", "s = max(s, abs(x))", "s = min(s, x); t = max(t, x)"]
    cases = itertools.product(["real(8)", "real(4)", "integer"], updates, ["n, m", ":, :"])
    return "".join(
        f"subroutine f{number}(n, m, a, b, rows, r)\n"
        f"{kind} :: a({shape}), b({shape}), rows(m), r(2), s, t, x\n"
        f"s = 0; t = 0\ndo j = 1, m\ndo i = 1, n\nx = a(i, j) - b(i, j)\n{update}\nend do\n"
        f"{after_row}\nend do\nr = [s, t]\nend\n"
        for number, (kind, update, shape) in enumerate(cases)
    )


@pytest.mark.parametrize("level", LEVELS)
def test_a_reduction_over_all_rows_is_not_serial(tmp_path, level):
    found = kinds(tmp_path, "a.f90", nests(""), level)
    assert len(found) == 18
    assert {name: x for name, x in found.items() if not x or {*x} - FREE} == {}


@pytest.mark.parametrize("level", LEVELS)
def test_a_total_that_each_row_stores_is_not_parallel(tmp_path, level):
    found = kinds(tmp_path, "a.f90", nests("rows(j) = s"), level)
    assert len(found) == 18
    assert {name: x for name, x in found.items() if x[0] in FREE} == {}


INDEPENDENT = {
    "a product of single-precision complex numbers": (
        "a.f90",
        "subroutine f(n, c, x)\ncomplex :: c, x(n)\ndo i = 1, n\nx(i) = c * x(i)\nend do\nend\n",
    ),
    "a complex number scaled by a real one": (
        "a.f90",
        "subroutine f(n, d, x)\ncomplex :: x(n)\nreal :: d(n)\n"
        "do i = 1, n\nx(i) = x(i) * d(i)\nend do\nend\n",
    ),
    "a point made of unit length": (
        "a.f90",
        "subroutine f(n, p)\nreal(8) :: p(2, n), d\ndo i = 1, n\n"
        "d = 1 / sqrt(p(1, i)**2 + p(2, i)**2)\np(1, i) = p(1, i) * d\np(2, i) = p(2, i) * d\n"
        "end do\nend\n",
    ),
    "a vector maths call on every other element": (
        "a.f90",
        "subroutine f(n, m, a, b)\nreal(8) :: a(m, n), b(m, n)\n"
        "do i = 1, n\na(1, i) = 1 - sin(b(1, i))\nend do\nend\n",
    ),
    "bytes that are inverted": (
        "a.c",
        "void f(unsigned n, unsigned char *b) { for (unsigned i = 0; i < n; i++) b[i] = ~b[i]; }",
    ),
    "rows that may have no elements": (
        "a.f90",
        "subroutine f(x, m, y, n)\nreal :: x(m), y(n)\ndo i = 1, m\ndo j = 1, n\n"
        "call point(x(i), y(j))\nend do\nend do\nend\n",
    ),
}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("case", INDEPENDENT)
def test_is_not_called_serial(tmp_path, case, level):
    found = kinds(tmp_path, *INDEPENDENT[case], level)["f"]
    assert found
    assert {*found} <= (FREE if level in LEVELS[:2] else FREE | {"unknown"})


@pytest.mark.parametrize("level", LEVELS)
def test_an_exit_of_the_source_stays_one(tmp_path, level):
    text = """void f(int m, const int *n, double *restrict a) {
        for (int i = 0; i < m; i++) {
            if (n[i] <= 0) break;
            for (int j = 0; j < n[i]; j++) a[100 * i + j] = j; } }"""
    assert kinds(tmp_path, "a.c", text, level)["f"][0] == "serial"


@pytest.mark.parametrize("update", ["s = fmax(s, x[i])", "s = x[i] > s ? x[i] : s", "s += x[i]"])
def test_a_choice_on_aarch64_is_no_use_of_a_reduction(tmp_path, update):
    text = f"""#include <math.h>
    double f(int n, const double *x) {{ double s = 0;
        for (int i = 0; i < n; i++) if (x[i] != 1) {update};
        return s; }}"""
    assert kinds(tmp_path, "a.c", text, "-O2", "aarch64") == {"f": ["parallel"]}


def test_a_single_precision_constant_is_printed_as_one(tmp_path):
    text = """float f(int n, const float *x) { float s = 1.5f;
        for (int i = 0; i < n; i++) s += x[i] > 2 ? x[i] : 0.25f;
        return s; }"""
    assert "e-315" not in (code := normalised(build(tmp_path, "a.c", text))["f"].code)
    assert "0.25" in code


@pytest.mark.parametrize("level", ["-O0", *LEVELS])
def test_a_bound_that_only_some_iterations_test_is_no_length(tmp_path, level):
    text = """void f(int n, const int *restrict stop, double *restrict a) {
        for (int i = 0;; i++) {
            if (stop[i]) { if (i >= n) break; }
            a[i] *= 2; } }"""
    assert kinds(tmp_path, "a.c", text, level)["f"] == ["serial"]


def records(element, head, sources, op):
    """Each field is set from the element so far from its record's start, as it was before."""
    size = len(sources)
    reads = [
        f"{element} t{f} = a[{size} * i + {at}] {op} b[{size} * i + {f}];\n"
        for f, at in enumerate(sources)
    ]
    writes = [f"a[{size} * i + {f}] = t{f};\n" for f in range(size)]
    arrays = f"{element} *restrict a, const {element} *restrict b"
    return f"void f(long n, {arrays}) {{\nfor ({head}) {{\n{''.join(reads + writes)}}} }}\n"


UP, DOWN = "long i = 8; i < n; i++", "long i = n; i > 8; i--"
NEIGHBOURS = {
    "the second of four fields": ("double", UP, (0, 5, 2, 3), "-"),
    "the second of two short fields": ("short", UP, (0, 3), "*"),
    "the first of four, going down": ("long", DOWN, (-1, 0, 1, 2), "*"),
    "the first of eight, going down": ("float", DOWN, range(-1, 7), "-"),
}


@pytest.mark.parametrize("level", ["-O0", *LEVELS])
@pytest.mark.parametrize("case", NEIGHBOURS)
def test_a_field_that_is_read_from_another_record_is_a_dependence(tmp_path, case, level):
    found = kinds(tmp_path, "a.c", records(*NEIGHBOURS[case]), level)["f"]
    assert found in (["serial"], ["unknown"])


@pytest.mark.parametrize(
    ("element", "sources"), [("double", (3, 2, 3, 1)), ("long", (4, 0, 4, 3, 0, 0, 4, 6))]
)
def test_fields_that_are_mixed_within_a_record_are_no_dependence(tmp_path, element, sources):
    text = records(element, UP, sources, "-")
    assert kinds(tmp_path, "a.c", text, "-O2")["f"] in (["parallel"], ["unknown"])


def test_the_second_float_of_a_word_may_come_from_another_iteration(tmp_path):
    text = """void f(long n, float *restrict a, const float *restrict b) {
        for (long i = 4 * n; i > 32; i -= 4) {
            a[i] = a[i + 1] + b[i];
            a[i + 1] = a[i + 2] + b[i + 1];
            a[i + 2] = a[i + 3] * b[i + 2];
            a[i + 3] = a[i + 4] - b[i + 3]; } }"""
    assert kinds(tmp_path, "a.c", text, "-O2")["f"] in (["serial"], ["unknown"])


RESTORED = {
    "a bound that an inner loop saves and reloads": """
        void f(int m, int n, const int a[m][n], const int b[m][n], int c[m][n]) {
            for (int i = 0; i < m; i++)
                for (int j = 0; j < n; j++) c[i][j] = a[i][j] + b[i][j]; }""",
    "the bounds of three loops": """
        void f(int n, int h, int w, float *cube, const float *dark, const float *gain) {
            for (int k = 0; k < n; k++)
                for (int y = 0; y < h; y++)
                    for (int x = 0; x < w; x++)
                        cube[(k * h + y) * w + x] =
                            (cube[(k * h + y) * w + x] - dark[y * w + x]) * gain[y * w + x]; }""",
}


@pytest.mark.parametrize("case", RESTORED)
def test_a_register_that_is_restored_carries_nothing(tmp_path, case):
    assert {*kinds(tmp_path, "a.c", RESTORED[case], "-O2", "clang")["f"]} == {"conditional"}


def test_a_row_loop_that_starts_in_a_copy_is_counted(tmp_path):
    text = """subroutine f(a, b, c, l, m, n)
        real :: a(l, m), b(m, n), c(l, n)
        do j = 1, n
          do i = 1, l
            s = 0
            do k = 1, m
              s = s + a(i, k) * b(k, j)
            end do
            c(i, j) = s
          end do
        end do
        end"""
    assert kinds(tmp_path, "a.f90", text, "-Ofast -march=x86-64-v4")["f"] == ["parallel"] * 3


def test_a_loop_that_only_its_inner_loops_test_ends_keeps_its_line(tmp_path):
    text = """void f(int n, float *a) {
        for (int i = 19; i >= 0; i--)
            for (int j = 1; j < i; j++)
                a[n - i] = a[n - i] * 0.5 + j; }"""
    result = normalised(build(tmp_path, "a.c", text))["f"]
    found = verdicts(result.compiled)
    lines = [(x.position.line, found[x.id].kind) for x in result.compiled.all_loops()]
    assert lines == [(2, "parallel"), (3, "serial")]


@pytest.mark.parametrize("level", LEVELS)
def test_an_exit_on_a_fixed_flag_stays_one_behind_a_test_of_the_data(tmp_path, level):
    text = """subroutine f(m, n, t, missing, strict, mean)
        real(8) :: t(m, n), missing, mean, total
        integer :: strict, gaps
        total = 0
        gaps = 0
        do j = 1, n
          do i = 1, m
            if (t(i, j) /= missing) then
              total = total + t(i, j)
            else
              gaps = gaps + 1
            end if
          end do
          if (strict == 1 .and. gaps /= 0) return
        end do
        mean = total
        end"""
    assert kinds(tmp_path, "a.f90", text, level)["f"][0] == "serial"
