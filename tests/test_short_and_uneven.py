"""Loops that the optimiser left in pieces, and variables that only look like others."""

import pytest
from test_normal_forms import LEVELS, every_level_gives, shape_at

UNIT = (["unit"], [], [])

CASES = {
    "a loop of three or four iterations": (
        "a.f90",
        """subroutine f(n, heat, total, part, node)
        real(8) :: total(n, 0:3), part(0:3, n)
        integer :: node(n), first
        logical :: heat
        first = 1
        if (heat) first = 0
        do j = 1, n
          do k = first, 3
            total(node(j), k) = total(node(j), k) + part(k, j)
          end do
        end do
        end""",
        [(["unit"], [], [(["strided", "unit"], [], [])])],
    ),
    "a search of a short array in a record": (
        "a.c",
        """struct cell { int corner[20]; unsigned count : 6; };
        void use(int, int);
        void f(int n, const struct cell *cells, int wanted) {
            for (int i = 0; i < n; i++) {
                int at = 0;
                for (int k = 1; k <= cells[i].count; k++)
                    if (cells[i].corner[k - 1] == wanted)
                        at = k;
                use(i, 2 * at); } }""",
        [([], [], [UNIT])],
    ),
    "a search whose result is already in place for a call": (
        "a.c",
        """void use(int);
        void f(int n, int m, const int *corner) {
            for (int i = 0; i < n; i++) {
                int at = 0;
                for (int k = 1; k <= m; k++)
                    if (corner[k - 1] == i)
                        at = k;
                use(at); } }""",
        [([], [], [UNIT])],
    ),
    "a test in a loop of fixed length is no loop": (
        "a.c",
        """void f(int n, double (*to)[3], const double (*from)[3], int *pick, const char *on) {
            for (int i = 0; i < n; i++)
                for (int k = 0; k < 3; k++) {
                    to[i][k] += 1;
                    if (*on)
                        to[i][k] *= from[pick[i]][k]; } }""",
        [(["indirect", "unit"], [], [])],
    ),
    "a short loop beside a vector loop of another length": (
        "a.f90",
        """subroutine f
        common /rows/ n, m, number(40), side(40), long(4000)
        do i = 1, m
          long(i) = 3 * long(i) + i
        end do
        k = 1
        do i = m + 1, n
          k = k + 1
          number(k) = i
          side(k) = -1
        end do
        end""",
        [UNIT, UNIT],
    ),
    "a saved counter is no element of the array beside it": (
        "a.f90",
        """subroutine f(n, h, y)
        real(8) :: h, y(*), x(3000), v(3000), w(3000)
        save
        do i = 1, n
          l = 3 * (i - 1)
          do k = 1, 3
            x(l + k) = v(l + k) + y(l + k) * h
            w(l + k) = v(l + k) * h
            v(l + k) = x(l + k) * h
          end do
        end do
        call g(x, v, w)
        end""",
        [UNIT],
    ),
    "a count that sets a flag is no reduction": (
        "a.c",
        """int f(int n, const double *x, double most) { int over = 0, many = 0;
            for (int i = 0; i < n; i++) {
                if (x[i] > most) over++;
                if (over >= 2) many = 1; }
            return many; }""",
        [UNIT],
    ),
    "a pivot search with further tests": (
        "a.f90",
        """subroutine f(n, w, column, limit, least, best, at)
        real(8) :: w(n), least, best, most, t
        integer :: column(n), at
        most = best
        do k = 1, n
          t = abs(w(k))
          if (t > most .and. 2 * t > least .and. column(k) <= limit) then
            m = k
            most = t
          end if
        end do
        at = m
        end""",
        [(["unit"], ["max"], [])],
    ),
    "the place of the largest byte": (
        "a.c",
        """long f(long n, const unsigned char *x, long step) {
            unsigned char most = x[0]; long at = 0;
            for (long i = 0; i < n; i++) {
                unsigned char here = x[i * step];
                if (here > most) { most = here; at = i; } }
            return at; }""",
        [(["strided"], ["max"], [])],
    ),
    "a small nest of three triangles": (
        "a.c",
        """void f(int n, int (*t)[4], int *o) {
            for (int e = 0; e < n; e++)
                for (int i = 0; i < 4; i++)
                    for (int j = i + 1; j < 4; j++)
                        for (int k = j + 1; k < 4; k++) o[t[e][i] + t[e][j] + t[e][k]]++; }""",
        [(["indirect", "unit"], [], [])],
    ),
}


test_every_level_gives = every_level_gives(CASES)


@pytest.mark.parametrize("level", LEVELS)
def test_sums_over_the_coordinates_of_points_have_unit_stride(level, tmp_path):
    text = """subroutine f(n, x, v, mass, spin, energy)
        real(8) :: x(3, n), v(3, n), mass(n), spin(3), energy, a, b, c, e
        a = spin(1); b = spin(2); c = spin(3); e = 0
        do j = 1, n
          a = a + mass(j) * (x(2, j) * v(3, j) - x(3, j) * v(2, j))
          b = b + mass(j) * (x(3, j) * v(1, j) - x(1, j) * v(3, j))
          c = c + mass(j) * (x(1, j) * v(2, j) - x(2, j) * v(1, j))
          e = e + mass(j) * (v(1, j) * v(1, j) + v(2, j) * v(2, j) + v(3, j) * v(3, j))
        end do
        spin = [a, b, c]
        energy = e
        end"""
    ((strides, sums, _),) = shape_at(tmp_path, "a.f90", text, level)
    assert (strides, set(sums)) == (["unit"], {"+"})
