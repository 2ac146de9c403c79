"""Sums, counters and loops that the optimiser disguises are read as the source has them."""

import pytest
from support import build, normalised
from test_normal_forms import LEVELS, shape, shape_at

UNIT_SUM = (["unit"], ["+"], [])

CASES = {
    "a count under three tests is a sum": (
        "a.c",
        """void total(int *);
        void f(int n, const int *kind, const double *q, const int *mask, int k) { int count = 0;
            for (int i = 0; i < n; i++)
                if (kind[i] == k && q[i] < 1e-7 && mask[i] != 2) count++;
            total(&count); }""",
        [UNIT_SUM],
    ),
    "a sum into a structure belongs to every loop around it": (
        "a.c",
        """struct grid { int nx, ny; double **t, energy; };
        void f(struct grid *g) { g->energy = 0;
            for (int j = 0; j < g->ny; j++)
                for (int i = 0; i < g->nx; i++)
                    g->energy += g->t[j][i] * g->t[j][i]; }""",
        [(["unit"], ["+"], [UNIT_SUM])],
    ),
    "an element that two branches add to is a sum": (
        "a.f90",
        "subroutine f(n, m, s, w, y)\n real(8) :: s(m, n), w(m, n), y(n)\n do i = 1, n\n"
        " do k = 1, m\n if (s(k, i) < 0) then\n y(i) = y(i) + exp(w(k, i))\n else\n"
        " y(i) = y(i) - s(k, i)\n end if\n end do\n end do\nend\n",
        [(["unit"], [], [UNIT_SUM])],
    ),
    "an element that is cleared and then added to is written once": (
        "a.c",
        """void f(int n, int m, const double *a, double *y) {
            for (int i = 0; i < n; i++) {
                y[i] = 0;
                for (int k = 0; k < m; k++)
                    y[i] += a[i * m + k] * a[i * m + k]; } }""",
        [(["unit"], [], [UNIT_SUM])],
    ),
    "a vectorised count goes on through the outer loop": (
        "a.f90",
        "subroutine f(m, n, x, missing)\n real(8) :: x(m, n), missing\n k = 0\n do j = 1, n\n"
        " do i = 1, m\n if (x(i, j) == missing) k = k + 1\n end do\n end do\n"
        " if (k > 0) call g(x)\nend\n",
        [([], ["+"], [UNIT_SUM])],
    ),
    "a maximum is saved over a call, and is not its argument": (
        "a.c",
        """double next(void); void step(void);
        double f(int n) { double most = 0;
            for (int i = 0; i < n; i++) { double v = next(); if (most < v) most = v; step(); }
            return most; }""",
        [([], ["max"], [])],
    ),
    "a minimum may have a second test": (
        "a.c",
        """int f(int n, const int *row, int least) {
            for (int i = 0; i < n; i++)
                least = row[i] >= 0 && row[i] < least ? row[i] : least;
            return least; }""",
        [(["unit"], ["min"], [])],
    ),
    "a minimum may be read back from where it was stored": (
        "a.c",
        """double f(int n, const double *x, double *d) { double least = 1e30;
            for (int i = 0; i < n; i++) {
                d[i] = x[i] * x[i];
                if (d[i] < least) least = d[i]; }
            return least; }""",
        [(["unit"], ["min"], [])],
    ),
    "a counter that skips an iteration's test still counts": (
        "a.f90",
        "subroutine f(m, w)\n real(8) :: w(2 * m + 1)\n do k = -m, m\n if (k == 0) then\n"
        " w(m + 1) = 1\n else\n w(k + m + 1) = sin(dble(k)) / k\n end if\n end do\nend\n",
        [(["unit"], [], [])],
    ),
    "a loop of two iterations is unrolled around another": (
        "a.c",
        """void f(const int *n, int **edges, const int *rename) {
            for (int part = 0; part < 2; part++)
                for (int i = 0; i < n[part]; i++)
                    edges[part][i] = rename[edges[part][i]]; }""",
        [(["indirect", "unit"], [], [])],
    ),
    "a small triangle is unrolled": (
        "a.f90",
        "subroutine f(s)\n real(8) :: s(3, 3)\n do l = 1, 3\n do m = 1, l - 1\n"
        " s(m, l) = -s(l, m)\n end do\n end do\nend\n",
        [],
    ),
    "a masked assignment is one loop": (
        "a.f90",
        "subroutine f(n, a, b)\n real(8) :: a(n), b(n)\n where (a > 1)\n a = a / b\n elsewhere\n"
        " a = 2 * b\n end where\nend\n",
        [(["unit"], [], [])],
    ),
    "a complex number times a real part is not two iterations": (
        "a.c",
        """void f(int n, const double (*m)[2], double (*v)[2]) {
            for (int k = 0; k < n; k++) {
                double re = m[k][0], x = v[k][0], y = v[k][1];
                v[k][0] = re * x;
                v[k][1] = re * y; } }""",
        [(["strided", "unit"], [], [])],
    ),
}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("case", CASES)
def test_every_level_gives(case, level, tmp_path):
    name, text, expected = CASES[case]
    assert shape_at(tmp_path, name, text, level) == expected


def test_a_counter_survives_a_call_that_leaves_its_register_alone(tmp_path):
    terms = " + ".join(f"{k}.5 / (x + {k})" for k in range(90))  # too long to be inlined
    text = f"""static __attribute__((noinline)) double phi(double x) {{ return {terms}; }}
    void f(long n, double *w) {{ for (long i = 0; i < n; i++) w[i] = phi(i); }}"""
    (loop,) = normalised(build(tmp_path, "a.c", text, "-g -O2"))["f"].compiled.loops
    assert loop.counted
    assert shape([loop]) == [(["unit"], [], [])]


def test_a_kernel_that_is_inlined_twice_is_known_by_its_general_copy(tmp_path):
    text = """static inline __attribute__((always_inline)) void scale(int n, double *x, int s) {
        for (int i = 0; i < n; i++) x[i * s] *= 3; }
    void first(int n, double *x) { scale(n, x, 1); }
    void second(int n, double *x, int s) { scale(n, x, s); }
    void third(int n, double *x) { scale(n + 1, x, 1); }"""
    kernel = normalised(build(tmp_path, "a.c", text, "-g -O2"))["scale"]
    assert kernel.function.inlined_into == "second"
    assert shape(kernel.facts.loops) == [(["strided"], [], [])]


def test_an_inlined_search_keeps_the_position_that_its_caller_uses(tmp_path):
    text = """static inline __attribute__((always_inline)) int best(int n, double *x, double *y) {
        double least = 1e30; int at = 0;
        for (int i = 0; i < n; i++) { y[i] = 0.5; if (x[i] < least) least = x[i], at = i; }
        return at; }
    int f(int n, double *x, double *y) { return best(n, x, y) + 1; }"""
    (loop,) = normalised(build(tmp_path, "a.c", text, "-g -O2"))["best"].compiled.loops
    assert [scalar.role for scalar in loop.scalars] == ["search", "search"]


def test_a_long_double_is_compared_with_a_constant(tmp_path):
    text = """int f(int n, const long double *x) { int at = 0; long double most = x[0];
        for (int i = 0; i < n; i++) {
            if (x[i] > most) most = x[i], at = i;
            if (x[i] != x[i]) return i; }
        return at; }"""
    assert len(normalised(build(tmp_path, "a.c", text, "-g -O0"))["f"].compiled.loops) == 1
