"""A choice within an iteration, which the optimiser gives paths of its own, changes no loop."""

import pytest
from support import build, normalised
from test_normal_forms import LEVELS, in_order, shape, shape_at

UNIT = (["unit"], [], [])

CASES = {
    "a clamped subscript moves as its index does": (
        "a.c",
        """void f(int n, const double *x, double *y) {
            for (int i = 0; i < n; i++)
                y[i] = x[i + 1 < n - 1 ? i + 1 : n - 1] - x[i > 1 ? i - 1 : 0]; }""",
        [UNIT],
    ),
    "a mirrored subscript moves as its index does": (
        "a.f90",
        "subroutine f(n, k, w, y)\n real(8) :: w(0:n), y(n)\n do i = 1, n\n"
        " y(i) = 2 * w(abs(i - k))\n end do\nend\n",
        [UNIT],
    ),
    "a subscript that an element chooses is indirect": (
        "a.c",
        """void f(int n, const int *kind, const short *step, int *y) {
            for (int i = 0; i < n; i++)
                y[i] *= step[kind[i] != 0]; }""",
        [(["indirect", "unit"], [], [])],
    ),
    "the last bin of a histogram is no sum of its own": (
        "a.c",
        """void f(int n, const float *x, float scale, int *bins, int count) {
            for (int i = 0; i < n; i++) {
                int k = x[i] * scale;
                if (k < 0) k = 0;
                if (k >= count) k = count - 1;
                bins[k] = bins[k] + 1; } }""",
        [(["indirect", "unit"], [], [])],
    ),
    "a minimum may start afresh with an element": (
        "a.c",
        """double f(int n, const int *first, const double *v, const double *w, int scaled) {
            double least = 1;
            for (int i = 0; i < n; i++) {
                double t = v[i];
                if (scaled) t *= w[i];
                if (first[i] || least > t) least = t; }
            return least; }""",
        [(["unit"], ["min"], [])],
    ),
    "a maximum may be contested twice in an iteration": (
        "a.c",
        """int f(int n, const double (*x)[2], double most) { int at = 0;
            for (int i = 0; i < n; i++)
                for (int k = 0; k < 2; k++)
                    if (x[i][k] > most) { most = x[i][k]; at = i; }
            return at; }""",
        [(["unit"], ["max"], [])],
    ),
    "a row's sum is no sum of the loop around it": (
        "a.f90",
        "subroutine f(m, n, x, r)\n real :: x(n, m), r(2, m)\n do k = 1, m\n do i = 1, n\n"
        " r(1, k) = min(x(i, k), r(1, k))\n r(2, k) = max(x(i, k), r(2, k))\n"
        " end do\n end do\nend\n",
        [(["unit"], [], [(["unit"], ["max", "min"], [])])],
    ),
    "a time that is stepped through a nest is no sum": (
        "a.c",
        """static void push(int n, double *y, double t) { for (int k = 0; k < n; k++) y[k] += t; }
        void f(int m, int s, int n, double *y, double t, double h) {
            for (int i = 0; i < m; i++) {
                for (int j = 0; j < s; j++) { push(n, y, t); t += h; }
                t += h; } }""",
        [([], [], [([], [], [])])],
    ),
    "an offset that a callee gets on the stack is no sum": (
        "a.f90",
        "subroutine f(n, k, a, w)\n integer :: k(n)\n real(8) :: a(*), w(*)\n iw = 1\n"
        " do i = 1, n\n call g(n, n, n, n, a, a, a, w(iw))\n iw = iw + k(i)\n end do\nend\n",
        [UNIT],
    ),
    "a complex number that is passed on is read whole": (
        "a.f90",
        "subroutine f(n, z, r)\n complex :: z(n)\n do i = 1, n\n r = max(r, abs(z(i)))\n"
        " end do\nend\n",
        [(["unit"], ["max"], [])],
    ),
    "a macro's call to memset is no copy of its loop": (
        "a.c",
        """#include <string.h>
        #define ROW for (int y = 0; y < m; y++) { if (wipe) memset(out[y], 0, 4 * w); \\
            for (int x = 0; x < n; x++) out[y][x] = in[at[x]]; }
        void f(int m, int n, int w, int wipe, int **out, int *in, int *at) {
            ROW }""",
        [(["unit"], [], [(["indirect", "unit"], [], []), UNIT])],
    ),
}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("case", CASES)
def test_every_build_agrees(tmp_path, case, level):
    name, text, expected = CASES[case]
    assert in_order(shape_at(tmp_path, name, text, level)) == expected


def test_two_loops_of_a_macro_are_no_copies(tmp_path):
    text = """#define SCALE(by) if (at) for (int i = 0; i < n; i++) y[i] = by * x[at[i]]; \\
        else for (int i = 0; i < n; i++) y[i] = by + x[i];
    void f(int n, int *at, double *x, double *y) {
        SCALE(3) }"""
    found = normalised(build(tmp_path, "a.c", text, "-g -O2"))["f"]
    assert in_order(shape(found.compiled.loops)) == [(["indirect", "unit"], [], []), UNIT]


def test_the_clean_up_loop_after_several_partial_sums_is_dropped(tmp_path):
    text = """double f(int n, const double *x, const double *y) { double a = 0, b = 0, c = 0, d = 0;
        for (int i = 0; i < n / 4; i++) {
            a += x[4 * i] * y[4 * i]; b += x[4 * i + 1] * y[4 * i + 1];
            c += x[4 * i + 2] * y[4 * i + 2]; d += x[4 * i + 3] * y[4 * i + 3]; }
        x += n / 4 * 4; y += n / 4 * 4;
        for (int i = 0; i < n % 4; i++)
            a += x[i] * y[i];
        return a + b + c + d; }"""
    for level in ("-O0", "-O2"):
        found = normalised(build(tmp_path, "a.c", text, f"-g {level}"))["f"]
        assert (len(found.compiled.loops), len(found.facts.loops)) == (2, 1)


def test_a_nest_that_was_split_keeps_the_stores_of_both_parts(tmp_path):
    text = (
        "subroutine f(l, m, n, last, g, e, o)\n real :: g(l, m, n), e(l, m, n), o(l, m, n)\n"
        " do k = 1, n\n do j = 1, m\n !$omp simd\n do i = 1, last\n e(i, j, k) = 2 * g(i, j, k)\n"
        " o(i, j, k) = 0\n end do\n end do\n end do\nend\n"
    )
    flags = "-g -O3 -march=x86-64-v4 -fopenmp-simd"
    found = normalised(build(tmp_path, "a.f90", text, flags))["f"].compiled
    assert {a.array.name for x in found.all_loops() for a in x.accesses if a.write} == {"e", "o"}


def test_a_vector_copy_for_one_branch_is_no_loop_of_its_own(tmp_path):
    text = (
        "subroutine f(n, k, h, c, d)\n real(8) :: h, c(5, n), d(n)\n do i = 1, n\n"
        " if (k > 0) then\n if (c(k, i) <= 0) stop\n d(i) = h / c(k, i)\n else\n d(i) = h / 3\n"
        " end if\n end do\nend\n"
    )
    found = normalised(build(tmp_path, "a.f90", text, "-g -O3 -march=x86-64-v4"))["f"]
    assert [loop.position.line for loop in found.compiled.loops] == [3]


def test_the_general_version_of_a_vector_loop_is_kept(tmp_path):
    text = (
        "subroutine f(last, jump, x, w)\n real(8) :: x(*), w(*)\n k = 0\n do m = 1, last, jump\n"
        " k = k + 1\n w(k) = x(m) + x(m)\n end do\nend\n"
    )
    found = normalised(build(tmp_path, "a.f90", text, "-g -O3 -march=x86-64-v4"))["f"]
    assert shape(found.facts.loops) == [(["strided", "unit"], [], [])]


@pytest.mark.parametrize("level", LEVELS)
def test_a_way_round_that_skips_the_inner_loop_is_no_loop(tmp_path, level):
    text = """void f(int n, long *start, long *row, long *to, long *count, double *x, double *y) {
        for (long j = 0; j < n; j++) {
            long column = to ? to[j] : j;
            for (long p = start[j]; p < start[j + 1]; p++) {
                long i = row[p];
                if (i > j) continue;
                long other = to ? to[i] : i;
                long q = count[other > column ? other : column]++;
                if (y) y[q] = x[p];
            }
        } }"""
    (outer,) = normalised(build(tmp_path, "a.c", text, f"-g {level}"))["f"].compiled.loops
    assert [loop.position.line for loop in outer.nest()] == [2, 4]


@pytest.mark.parametrize("name", ["cabsf", "cexpf", "cabs", "cexp"])
def test_a_complex_function_takes_no_argument_from_the_last_iteration(tmp_path, name):
    kind = "float" if name.endswith("f") else "double"
    text = f"""#include <complex.h>
    void f(int n, const {kind} complex *z, {kind} *restrict y) {{
        for (int i = 0; i < n; i++) y[i] = {name}(z[i]); }}"""
    (loop,) = normalised(build(tmp_path, "a.c", text, "-g -O2"))["f"].compiled.loops
    assert loop.scalars == ()
    assert shape([loop]) == [UNIT]
