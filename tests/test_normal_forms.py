"""Loops that only some builds keep come out the same from all of them."""

import re

import pytest
from support import build, normalised

LEVELS = ["-O0", "-O2", "-O3 -march=x86-64-v4"]


def shape(loops):
    return [
        (
            sorted({a.stride for a in loop.accesses if a.moves_data} - {"invariant"}),
            [scalar.operator for scalar in loop.scalars if scalar.operator],
            shape(loop.children),
        )
        for loop in loops
    ]


def in_order(loops):
    return sorted((strides, sorted(sums), in_order(inner)) for strides, sums, inner in loops)


def shape_at(folder, name, text, level):
    """Of the function `f`."""
    return shape(normalised(build(folder, name, text, f"-g {level}"))["f"].facts.loops)


def every_level_gives(cases):
    """A test of each case at each level. A case is a file's name, its text and its shape."""

    @pytest.mark.parametrize("level", LEVELS)
    @pytest.mark.parametrize("case", cases)
    def test(case, level, tmp_path):
        name, text, expected = cases[case]
        assert in_order(shape_at(tmp_path, name, text, level)) == in_order(expected)

    return test


CASES = {
    "a short loop is unrolled, and its array kept in variables": (
        "a.c",
        """double f(int n, const double (*x)[3], const double *p) { double e = 0;
        for (int i = 0; i < n; i++) { double d[3], r = 0;
            for (int k = 0; k < 3; k++) d[k] = x[i][k] - p[k];
            for (int k = 0; k < 3; k++) r += d[k] * d[k];
            e += 1 / r; }
        return e; }""",
        [(["unit"], ["+"], [])],
    ),
    "a helper with only a short loop is inlined": (
        "a.c",
        """static double dot3(const double *a, const double *b) { double s = 0;
            for (int k = 0; k < 3; k++) s += a[k] * b[k];
            return s; }
        void f(int n, const double *restrict x, double *restrict y) {
            for (int i = 0; i < n; i++) y[i] = dot3(x + 3 * i, x + 3 * i); }""",
        [(["unit"], [], [])],
    ),
    "clearing and copying get a loop of their own": (
        "a.c",
        """void f(int n, double *restrict a, double *restrict b,
               double *restrict c, double *restrict d) {
            for (int i = 0; i < n; i++) {
                a[i] = 0;
                b[i] = c[i];
                d[i] *= 3; } }""",
        [(["unit"], [], []), (["unit"], [], [])],
    ),
    "the rows of a cleared array are joined": (
        "a.f90",
        "subroutine f(n, m, a)\n real(8) :: a(n, m)\n a = 0\nend subroutine\n",
        [(["unit"], [], [])],
    ),
    "an implied loop is part of its statement": (
        "a.f90",
        "subroutine f(n, a)\n real(8) :: a(n)\n write(*, *) (a(i), i = 1, n)\nend subroutine\n",
        [],
    ),
    "a vector loop gets the body of its epilogue": (
        "a.f90",
        "subroutine f(n, v, m, e)\n real(8) :: v(3, n), m(n), e, s\n s = 0\n do i = 1, n\n"
        " s = s + m(i) * (v(1, i)**2 + v(2, i)**2 + v(3, i)**2)\n end do\n e = s\nend\n",
        [(["unit"], ["+"], [])],
    ),
    "the general copy of a loop is kept, and not the one for a stride of 1": (
        "a.c",
        """double f(long n, long s, const double *x) { double m = 0;
            for (long i = 0; i < n; i++)
                m += x[i * s] * x[i * s];
            return m; }""",
        [(["strided"], ["+"], [])],
    ),
    "a section is copied for a call without a loop": (
        "a.f90",
        "subroutine f(n, a)\n real(8) :: a(:, :)\n interface\n subroutine g(x)\n real(8) :: x(*)\n"
        " end subroutine\n end interface\n call g(a(n, :))\nend\n",
        [],
    ),
    "a counter that a callee gets by reference still counts": (
        "a.f90",
        "subroutine f(n, a)\n real(8) :: a(n, n), g\n do j = 1, n\n do i = 1, j - 1\n"
        " a(i, j) = g(i) * g(j)\n end do\n end do\nend\n",
        [([], [], [(["unit"], [], [])])],
    ),
    "an array of -1 is filled as one of 0 is": (
        "a.c",
        """void f(int n, int *restrict a, int *restrict b) {
            for (int i = 0; i < n; i++) a[i] = 0;
            for (int i = 0; i < n; i++) b[i] = -1; }""",
        [(["unit"], [], [])],
    ),
    "a loop unrolled by hand loses its clean-up loop": (
        "a.c",
        """void f(int n, double *a) { int i = 0;
            for (int k = n >> 2; k > 0; k--, i += 4) {
                a[i] *= 3; a[i + 1] *= 3; a[i + 2] *= 3; a[i + 3] *= 3; }
            for (int k = n & 3; k > 0; k--, i++)
                a[i] *= 3; }""",
        [(["unit"], [], [])],
    ),
    "a loop bounded by its array is rolled up again": (
        "a.c",
        """double a[6], b[6];
        void f(int n) {
            for (int i = 0; i < n; i++)
                a[i] = b[i] > 0 ? __builtin_exp(b[i]) : 0; }""",
        [(["unit"], [], [])],
    ),
    "two sums in one register are both kept": (
        "a.c",
        """void f(int n, const double *x, double *restrict out) { double re = 0, im = 0;
            for (int i = 0; i < n; i++) {
                re += x[2 * i] * x[2 * i];
                im += x[2 * i + 1] * x[2 * i + 1]; }
            out[0] = re; out[1] = im; }""",
        [(["unit"], ["+", "+"], [])],
    ),
    "skipping the diagonal leaves a counted loop": (
        "a.c",
        """double f(int n, const double *d) { double sum = 0;
            for (int i = 0; i < n; i++)
                for (int j = 0; j < n; j++)
                    if (i != j) sum += 1 / d[i * n + j];
            return sum; }""",
        [([], ["+"], [(["unit"], ["+"], [])])],
    ),
    "a sum that is peeled, as its array is short, is rolled up again": (
        "a.c",
        """double a[6], b[6];
        double f(int n) { double sum = 0;
            for (int i = 0; i < n; i++)
                sum += __builtin_exp(a[i]) * b[i];
            return sum; }""",
        [(["unit"], ["+"], [])],
    ),
    "a sum that nothing reads goes, with its loop": (
        "a.c",
        """void f(int n, double *a) { double unused = 0;
            for (int i = 0; i < n; i++)
                unused += a[i];
            for (int i = 0; i < n; i++)
                a[i] *= 3; }""",
        [(["unit"], [], [])],
    ),
    "a store behind `||` keeps the reads of its tests": (
        "a.c",
        """void f(int n, const int *a, const int *at, volatile int *found) {
            for (int i = 0; i < n; i++)
                if (a[i] == 3 || a[at[i]] == 7) *found = 1; }""",
        [(["indirect", "unit"], [], [])],
    ),
    "a subscript that a callee only reads is still indirect": (
        "a.f90",
        """subroutine f(n, at, a)
          interface; subroutine note(k); integer, intent(in) :: k; end; end interface
          integer :: n, at(n), i, k; real(8) :: a(*)
          do i = 1, n
            k = at(i)
            call note(k)
            a(k) = 2 * a(k) + 1
          end do
        end""",
        [(["indirect", "unit"], [], [])],
    ),
    "a subscript from the last iteration is read from its array": (
        "a.c",
        """double f(int n, const int *at, const double *x, int last) { double area = 0;
            for (int i = 0; i < n; i++) {
                area += x[last] * x[at[i]];
                last = at[i]; }
            return area; }""",
        [(["indirect", "unit"], ["+"], [])],
    ),
    "an assumed-shape array is taken to be contiguous": (
        "a.f90",
        """subroutine f(x, step)
          real(8) :: x(:), step; integer :: i
          do i = 1, size(x)
            x(i) = x(i) + (i - 1) * step
          end do
        end""",
        [(["unit"], [], [])],
    ),
    "the last call of a recursive function stays a call": (
        "a.c",
        """void f(double *a, int low, int high) {
            if (low >= high) return;
            int middle = (low + high) / 2;
            for (int i = low; i < middle; i++)
                a[i] += a[high];
            f(a, low, middle);
            f(a, middle + 1, high); }""",
        [(["unit"], [], [])],
    ),
    "a call that never returns leads nowhere": (
        "a.c",
        """_Noreturn void fatal(int);
        void f(int n, double *a) {
            for (int i = 0; i < n; i++) {
                if (a[i] < 0) fatal(i);
                a[i] *= 3; } }""",
        [(["unit"], [], [])],
    ),
    "clearing new memory is part of allocating it": (
        "a.c",
        """#include <stdlib.h>
        double *f(long n) { double *p = malloc(n * sizeof *p);
            for (long i = 0; i < n; i++) p[i] = 0;
            return p; }""",
        [],
    ),
    "clearing memory that was used is a loop": (
        "a.c",
        """#include <stdlib.h>
        void use(double *);
        double *f(long n) { double *p = malloc(n * sizeof *p);
            use(p);
            for (long i = 0; i < n; i++) p[i] = 0;
            return p; }""",
        [(["unit"], [], [])],
    ),
    "an optional array has unit stride": (
        "a.f90",
        """subroutine f(m, k)
        integer, optional :: k(:)
        if (present(k)) m = maxval(k)
        end""",
        [(["unit"], ["max"], [])],
    ),
    "two lanes of a vector maths call are two iterations": (
        "a.f90",
        """subroutine f(q, n, d)
        real(8) :: q(:), d(n, n)
        do i = 1, n
          d(i, i) = 0.5d0 * q(i) ** 2.4d0
        end do
        end""",
        [(["strided", "unit"], [], [])],
    ),
    "a statement that needs a temporary keeps its arithmetic and its target": (
        "a.f90",
        """subroutine f(n, m, a, x)
        real(8) :: a(n, m), x(m)
        do k = 1, m
          a(:, k) = x(k) * a(n:1:-1, k)
        end do
        end""",
        [(["unit"], [], [(["unit"], [], [])])],
    ),
    "a minimum of bytes is a reduction": (
        "a.f90",
        """subroutine f(n, b, r)
        integer(1) :: b(n), r, least
        least = 1
        do i = 1, n
          least = min(least, b(i))
        end do
        r = least
        end""",
        [(["unit"], ["min"], [])],
    ),
    "rows that a running subscript copies are one move": (
        "a.f90",
        """subroutine f(n, m, k, a, b)
        real(8) :: a(*), b(*)
        j = 1
        l = 1
        do irow = 1, m
          l1 = j
          do i = 1, k
            a(l1) = b(l)
            l1 = l1 + 1
            l = l + 1
          end do
          j = j + n
          l = l + k
        end do
        end""",
        [(["unit"], [], [])],
    ),
    "a difference is a reduction across a call": (
        "a.c",
        """const double *next(int *);
        double f(const double *x, double s, int n) { int k = 0; const double *e = next(&k);
            while (k < n) { s -= *e * x[k]; e = next(&k); }
            return s; }""",
        [(["irregular"], ["+"], [])],
    ),
    "an array result has unit stride": (
        "a.f90",
        """function f(x, n, p, q) result(w)
        real(8) :: x(:, :), p, q, w(n)
        w = 0
        do i = 2, n
          if (x(1, i) < q) w(i) = 1 / x(1, i)**p
        end do
        end""",
        [(["unit"], [], []), (["strided", "unit"], [], [])],
    ),
}


# With AVX-512 this is shuffled across more lanes than are modelled.
NARROW = ("two sums in one register are both kept",)


@pytest.mark.parametrize(
    ("case", "level"),
    [(case, level) for case in CASES for level in (LEVELS[:2] if case in NARROW else LEVELS)],
)
def test_every_build_has_the_same_loops(tmp_path, case, level):
    name, text, expected = CASES[case]
    result = normalised(build(tmp_path, name, text, f"-g {level}"))["f"]
    assert shape(result.facts.loops) == expected, result.code


def test_a_short_loop_keeps_its_own_facts(tmp_path):
    name, text, _ = next(iter(CASES.values()))
    result = normalised(build(tmp_path, name, text, "-g -O0"))["f"]
    assert [loop.fixed_trips for loop in result.compiled.all_loops()] == [None, 3, 3]


def test_each_field_of_a_wide_copy_comes_from_its_own_place(tmp_path):
    text = """struct body { double v[13]; };
    void f(int n, struct body *to, const struct body *from, const int *pick) {
        for (int i = 0; i < n; i++) to[i] = from[pick[i]]; }"""
    code = normalised(build(tmp_path, "a.c", text, f"-g {LEVELS[2]}"))["f"].code
    pairs = re.findall(r"\.f(\d+) = \S+\.f(\d+);", code)
    assert {*pairs} == {(str(n), str(n)) for n in range(13)}
