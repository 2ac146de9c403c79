"""Counters, sums and extremes are the same, however a build stores and updates them."""

import pytest
from test_normal_forms import LEVELS, in_order, shape_at

UNIT = (["unit"], [], [])

CASES = {
    "a counter of 16 bits is a counter": (
        "a.c",
        """void f(short n, const short *x, short *y) {
            for (short i = 0; i < n; i++) y[i] = x[i] * 3; }""",
        [UNIT],
    ),
    "a counter of 8 bits is a counter": (
        "a.c",
        """void f(unsigned char n, const float *x, float *y) {
            for (unsigned char i = 0; i < n; i++) y[i] = x[i] * 3; }""",
        [UNIT],
    ),
    "a subscript of 16 bits moves as its index does": (
        "a.c",
        """void f(int n, short lag, const short *x, short *y) { short k = lag;
            for (int i = 0; i < n; i++) { y[i] = x[k] * 3; k = k + 1; } }""",
        [UNIT],
    ),
    "a sum of 16 bits is a sum": (
        "a.c",
        """short f(int n, const short *x) { short s = 0;
            for (int i = 0; i < n; i++) s += x[i];
            return s; }""",
        [(["unit"], ["+"], [])],
    ),
    "a loop may leave a counter both before and after its step": (
        "a.f90",
        "subroutine f(n, first, x)\n integer :: first(*)\n real(8) :: x(*)\n m = 1\n k = 0\n"
        " do\n k = k + first(m + 1) - first(m)\n if (2 * k >= n) exit\n m = m + 1\n end do\n"
        " do i = first(m), first(m + 1) - 1\n x(i) = 2 * x(i)\n end do\nend\n",
        [UNIT, UNIT],
    ),
    "a count that several paths lead to is a sum": (
        "a.c",
        """int f(int n, int m, const int *x, char *mark) { int count = 0;
            for (int i = 0; i < n; i++) { int hits = 0;
                for (int k = 0; k < m; k++) if (x[k] >= i) hits++;
                if (hits >= 2) { mark[i] = 1; count++; } else mark[i] = 0; }
            return count; }""",
        [(["unit"], ["+"], [(["unit"], ["+"], [])])],
    ),
    "a maximum may saturate": (
        "a.c",
        """short f(int n, const short *x) { short most = 0;
            for (int i = 0; i < n; i++) {
                short t = x[i] < 0 ? (x[i] == -32768 ? 32767 : -x[i]) : x[i];
                if (t > most) most = t; }
            return most; }""",
        [(["unit"], ["max"], [])],
    ),
    "a minimum may have a second condition": (
        "a.f90",
        "subroutine f(n, x, y, t, at)\n integer :: at\n real(8) :: x(n), y(n), t, least\n"
        " least = t\n k = 0\n do i = 1, n\n if (x(i) < least .and. y(i) > 0) then\n"
        " least = x(i)\n k = i\n end if\n end do\n at = k\nend\n",
        [(["unit"], ["min"], [])],
    ),
    "the best row may be swapped after the search": (
        "a.c",
        """double f(int n, int k, double **rows) { int at = k; double most = rows[k][k];
            for (int i = k + 1; i < n; i++)
                if (rows[i][k] > most) { most = rows[i][k]; at = i; }
            if (at != k) { double *row = rows[at]; rows[at] = rows[k]; rows[k] = row; }
            return most; }""",
        [(["indirect", "unit"], ["max"], [])],
    ),
    "a count over a short array is a sum": (
        "a.c",
        """void fill(int *);
        int f(int n) { int seen[10], count = 0;
            fill(seen);
            for (int i = 0; i < n; i++) if (seen[i] >= 2) count++;
            return count; }""",
        [(["unit"], ["+"], [])],
    ),
    "a search of a short array is a loop": (
        "a.c",
        """struct set { short n; short key[7]; int other; };
        void g(int);
        void f(const struct set *s, short key) { short i;
            for (i = 0; i < s->n; i++) if (s->key[i] > key) break;
            g(i); }""",
        [UNIT],
    ),
    "a product of small matrices has fixed bounds": (
        "a.c",
        """void f(double z[3][3], const double x[3][3], const double y[3][3]) {
            for (int r = 0; r < 3; r++)
                for (int c = 0; c < 3; c++) { z[r][c] = 0;
                    for (int k = 0; k < 3; k++) z[r][c] += x[r][k] * y[k][c]; } }""",
        [],
    ),
    "a counter that a callee gets by reference is a counter": (
        "a.f90",
        "subroutine f(n, m, v, b)\n real(8) :: v(n, m), b(n), norm\n do i = 1, n\n"
        " b(i) = sqrt(norm(v, (-i), (-m), n))\n do j = 1, m\n v(i, j) = v(i, j) / b(i)\n"
        " end do\n end do\nend\n",
        [(["unit"], [], [(["strided"], [], [])])],
    ),
    "an extreme under several tests is that of the whole nest": (
        "a.c",
        """int f(int n, int m, double *v, int every) { double best = 0; int row = 0, at = 0;
            for (int i = 0; i < n; i++)
                for (int j = 0; j < m; j++) { double c = v[i * m + j] * v[i * m + j];
                    if (c > best && j % every == 0 && j >= 3 && j <= m - 3 && v[i] > 0) {
                        best = c; row = i; at = j; } }
            return row * m + at; }""",
        [([], ["max"], [(["unit"], ["max"], [])])],
    ),
    "a sum by fma": (
        "a.c",
        """#include <math.h>
        double f(int n, double *x, double *y) { double s = 0;
            for (int j = 0; j < n; j++) s = fma(x[j], y[j], s);
            return s; }""",
        [(["unit"], ["+"], [])],
    ),
}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("case", CASES)
def test_every_build_agrees(tmp_path, case, level):
    name, text, expected = CASES[case]
    assert in_order(shape_at(tmp_path, name, text, level)) == expected
