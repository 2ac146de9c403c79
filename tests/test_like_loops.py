"""Loops that look alike are merged only if they are copies, and moves have one form."""

import pytest
from support import build, normalised
from test_lost_and_invented import UNIT, UNIT_SUM
from test_normal_forms import LEVELS, in_order, shape

CASES = {
    "two sums of one statement may share an array": (
        "a.f90",
        """subroutine f(n, a, b, r)
          real(8) :: a(n), b(n), r
          r = dot_product(a, b) / dot_product(a, a)
        end""",
        [UNIT_SUM, UNIT_SUM],
    ),
    "unlike loops of one macro are two": (
        "a.c",
        """#define SCALE for (int i = 0; i < n; i++) x[i] *= a; \\
                         for (int i = 0; i < m; i++) y[i] += b;
        void f(int n, int m, double a, double b, double *x, double *y) {
            SCALE }""",
        [UNIT, UNIT],
    ),
    "a peeled loop keeps the work behind its tests": (
        "a.c",
        """double a[50], b[3]; int k[3];
        void f(int n) {
            for (int i = 0; i < n; i++)
                if (k[i] > 0)
                    a[k[i]] = b[i] * a[k[i]] + 1; }""",
        [(["indirect", "unit"], [], [])],
    ),
    "a test that was threaded through a peeled loop is no break": (
        "a.c",
        """double a[3], b[3]; int k[3]; void use(int);
        void f(int n) {
            for (int i = 0; i < n; i++)
                if (k[i] > 0) {
                    use(i);
                    a[i] = b[i]; } }""",
        [UNIT],
    ),
    "an inner loop of the first iteration belongs to its nest": (
        "a.c",
        """void f(int n, int m, double *a, double *w) {
            for (int i = 0; i < n; i++) {
                if (i == 0)
                    for (int j = 0; j < m; j++)
                        w[j] *= 3;
                for (int j = 0; j < m; j++)
                    a[j] += w[j] * i; } }""",
        [([], [], [UNIT, UNIT])],
    ),
    "a record of an int and a double is padded": (
        "a.c",
        """struct entry { int k; double v; };
        void f(int n, struct entry *e) {
            for (int i = 0; i < n; i++) {
                e[i].k += 1;
                e[i].v *= 3; } }""",
        [UNIT],
    ),
    "a constant that memset cannot write stays in its loop": (
        "a.c",
        """void f(int n, double *restrict a, double *restrict b) {
            for (int i = 0; i < n; i++) {
                a[i] = 1.5;
                b[i] *= 3; } }""",
        [UNIT],
    ),
    "a copy of what the loop has just stored stays in it": (
        "a.c",
        """void f(int n, double *restrict a, double *restrict b) {
            for (int i = 0; i < n; i++) {
                b[i] *= 3;
                a[i] = b[i]; } }""",
        [UNIT],
    ),
    "a clearing of no elements is no loop": (
        "a.c",
        """void f(int n, double *a) { int last = n;
            for (int i = last + 1; i < n + 1; i++)
                a[i] = 0; }""",
        [],
    ),
    "a long loop over the dimensions is unrolled": (
        "a.c",
        "double g(double);\nvoid f(int n, double (*x)[3]) {\n for (int i = 0; i < n; i++)\n"
        " for (int d = 0; d < 3; d++) { double t = x[i][d];\n"
        + " t = t * t + 0.5;\n" * 50
        + " x[i][d] = t; } }",
        [UNIT],
    ),
    "an optional array that is passed on has unit stride": (
        "a.f90",
        """subroutine f(x, w, s)
          real(8) :: x(:), s; real(8), optional :: w(:)
          s = 0
          do i = 1, size(x)
            if (present(w)) s = s + w(i) * x(i)
          end do
        end""",
        [UNIT_SUM],
    ),
    "the largest size is one reduction with its element": (
        "a.c",
        """double f(int n, const double *x) { double best = 0;
            for (int i = 0; i < n; i++)
                if (__builtin_fabs(x[i]) > __builtin_fabs(best)) best = x[i];
            return best; }""",
        [(["unit"], ["max"], [])],
    ),
    "a subscript that a test chooses among constants is indirect": (
        "a.c",
        """void f(int n, const int *k, double *bin) {
            for (int i = 0; i < n; i++) { int at;
                switch (k[i]) { case 1: at = 4; break; case 2: at = 9; break; case 3: at = 2; break;
                    case 4: at = 7; break; case 5: at = 1; break; default: at = 0; }
                bin[at] *= 3; } }""",
        [(["indirect", "unit"], [], [])],
    ),
    "a statement whose temporary is copied by memcpy": (
        "a.f90",
        """subroutine f(g)
          type grid
            integer :: n
            real(8), allocatable :: u(:,:)
          end type
          type(grid) :: g
          g%u = cshift(g%u, 1, 1) + cshift(g%u, -1, 2)
        end""",
        [([], [], [UNIT])],
    ),
    "a statement on pointers, through a temporary": (
        "a.f90",
        """subroutine f(p, n)
          real(8), pointer :: p(:,:)
          p(2:, :) = p(:n - 1, :) * 2
        end""",
        [([], [], [(["strided"], [], [])])],
    ),
    "two sums of one statement, of which one calls a function": (
        "a.f90",
        """subroutine f(n, z, w)
          integer :: n, i
          complex(8) :: z(n, n), w(n)
          do i = 1, n
            w(i) = dot_product(z(:, i), z(i, :)) + sum(abs(z(:, i))**2)
          end do
        end""",
        [(["unit"], [], [(["strided", "unit"], ["+", "+"], []), UNIT_SUM])],
    ),
}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("case", CASES)
def test_every_level_gives(case, level, tmp_path):
    name, text, expected = CASES[case]
    found = normalised(build(tmp_path, name, text, f"-g {level}"))["f"]
    assert in_order(shape(found.facts.loops)) == in_order(expected), found.code
    assert "break" not in found.code
