"""Every build shows the work that has an effect, and none shows other work."""

import pytest
from test_normal_forms import LEVELS, every_level_gives, shape_at

UNIT = (["unit"], [], [])
SUM = (["unit"], ["+"], [])

CASES = {
    "a loop behind a test of whether an element changed": (
        "a.c",
        """void f(int n, const int *pick, char *state, const double *x, double *y) {
            for (int k = 0; k < n; k++) {
                int i = pick[k];
                int was = state[i] == 1;
                if (x[i] > 1) state[i] = 1;
                else if (x[i] < 0) state[i] = 0;
                else state[i] = 2;
                if (was != (state[i] == 1))
                    for (int j = 0; j < n; j++)
                        y[j] += x[j]; } }""",
        [(["indirect", "unit"], [], [UNIT])],
    ),
    "a sum that is only passed to a variadic helper": (
        "a.c",
        """#include <stdarg.h>
        #include <stdio.h>
        static void say(const char *format, ...) {
            va_list rest;
            va_start(rest, format);
            vprintf(format, rest);
            va_end(rest); }
        void f(int n, const double *x) {
            double total = 0;
            for (int i = 0; i < n; i++)
                total += x[i];
            say("%f", total); }""",
        [SUM],
    ),
    "a test of the second float of a packed pair": (
        "a.c",
        """#include <math.h>
        static void cross(float *to, const float *a, const float *b) {
            to[0] = a[1] * b[2] - a[2] * b[1];
            to[1] = a[2] * b[0] - a[0] * b[2];
            to[2] = a[0] * b[1] - a[1] * b[0]; }
        void show(float *);
        void f(int n, const int *ends, const float *points, char *flat) {
            float up[3];
            for (int i = 0; i < n; i++) {
                cross(up, points + 3 * ends[2 * i], points + 3 * ends[2 * i + 1]);
                float scale = 1 / sqrtf(up[0] * up[0] + up[1] * up[1] + up[2] * up[2]);
                up[0] *= scale;
                up[1] *= scale;
                up[2] *= scale;
                if (up[1] > 0.7f) flat[i] = 1; }
            show(up); }""",
        [(["indirect", "unit"], [], [])],
    ),
    "a store that any of many tests leads to": (
        "a.c",
        """void f(int n, const int *next, const char *open, char *edge) {
            for (int i = 0; i < n; i++) {
                const int *at = next + 6 * i;
                if (at[0] < 0 || !open[at[0]] || at[1] < 0 || !open[at[1]]
                    || at[2] < 0 || !open[at[2]] || at[3] < 0 || !open[at[3]]
                    || at[4] < 0 || !open[at[4]] || at[5] < 0 || !open[at[5]])
                    edge[i] = 0; } }""",
        [(["indirect", "unit"], [], [])],
    ),
    "a maximum that only decides another unused value": (
        "a.c",
        """void f(int n, const double *x, double *y) {
            double most = 0;
            int where = 0;
            for (int i = 0; i < n; i++) {
                if (x[i] > most) { most = x[i]; where = i; }
                y[i] = 2 * x[i]; } }""",
        [UNIT],
    ),
    "a loop whose result decides nothing": (
        "a.c",
        """void f(int n, const double *x, double *y) {
            double total = 0, unused = 0;
            for (int i = 0; i < n; i++)
                total += x[2 * i];
            if (total > 1) unused = total;
            for (int i = 0; i < n; i++)
                y[i] = 2 * x[i]; }""",
        [UNIT],
    ),
    "a merge has no counter": (
        "a.c",
        """void f(long i, long n, long m, const int *a, const int *b, const double *v, double *y) {
            long j = 0;
            while (i < n && j < m)
                if (a[i] == b[j]) y[j++] = 2 * v[i++];
                else if (a[i] > b[j]) y[j++] = 0;
                else i++; }""",
        [(["irregular"], [], [])],
    ),
    "a sparse dot product has no counter": (
        "a.c",
        """struct entry { int at; double value; };
        double f(const struct entry *p, const struct entry *q) {
            double total = 0;
            while (p->at != -1 && q->at != -1) {
                if (p->at == q->at) { total += p->value * q->value; p++; q++; }
                else if (p->at > q->at) q++;
                else p++; }
            return total; }""",
        [(["irregular"], ["+"], [])],
    ),
    "the position of a maximum, by which it is read again": (
        "a.c",
        """void fill(double *);
        int f(int n, double *odds) {
            int best = 0;
            fill(odds);
            for (int i = 1; i < n; i++)
                if (odds[i] > odds[best])
                    best = i;
            return best; }""",
        [(["unit"], ["max"], [])],
    ),
    "a minimum that further tests may turn down": (
        "a.f90",
        """integer function f(n, gap, left, right)
        real(8) :: gap(n), least
        integer :: left(n), right(n)
        least = 1d30
        do j = 1, n
          if (.not. (gap(j) < least .and. left(j) /= j .and. right(j) /= j)) cycle
          least = gap(j)
          f = j
        end do
        end""",
        [(["unit"], ["min"], [])],
    ),
    "a flag that every call must keep": (
        "a.cpp",
        """bool settle(int);
        bool f(int n, const int *joints) {
            bool all = true;
            for (int i = 0; i < n; i++) {
                bool one = settle(joints[i]);
                all = all && one; }
            return all; }""",
        [UNIT],
    ),
    "a count of the doubles that are not zero, by row": (
        "a.c",
        """void f(int n, const double *restrict x, int *restrict count) {
            for (int i = 0; i < n; i++)
                if (x[i] != 0)
                    count[i]++; }""",
        [UNIT],
    ),
    "a histogram of distances through a small local array": (
        "a.f90",
        """subroutine f(n, at, width, bins)
        real :: at(3, n), gap(3)
        integer :: bins(*)
        do i = 1, n - 1
          do j = i + 1, n
            gap = at(:, i) - at(:, j)
            gap = gap - anint(gap)
            k = floor(sqrt(sum(gap**2)) / width) + 1
            bins(k) = bins(k) + 2
          end do
        end do
        end""",
        [([], [], [(["indirect", "unit"], [], [])])],
    ),
    "a length that a test fixes": (
        "a.c",
        """void f(int n, const double *x, double *y) {
            if (n == 3)
                for (int i = 0; i < n; i++)
                    y[i] += 2 * x[i]; }""",
        [],
    ),
    "an element that a nest with a call adds to": (
        "a.f90",
        """subroutine f(n, weight, power, status)
        real(8) :: weight(*), power(*)
        integer, optional :: status
        do l = 1, n
          do j = 1, n
            call limits(low, last, j, l)
            if (present(status)) then
              if (status /= 0) return
            end if
            do i = low, last
              power(l) = power(l) + weight(i)
            end do
          end do
        end do
        end""",
        [(["unit"], [], [([], ["+"], [SUM])])],
    ),
}


test_every_level_gives = every_level_gives(CASES)


@pytest.mark.parametrize("level", LEVELS)
def test_a_centre_of_mass_reads_whole_points(level, tmp_path):
    text = """subroutine f(n, at, mass, total, centre)
        real(8) :: at(3, n), mass(n), total, centre(3)
        do i = 1, n
          total = total + mass(i)
          centre(1) = centre(1) + mass(i) * at(1, i)
          centre(2) = centre(2) + mass(i) * at(2, i)
          centre(3) = centre(3) + mass(i) * at(3, i)
        end do
        end"""
    ((strides, operators, inner),) = shape_at(tmp_path, "a.f90", text, level)
    assert (strides, set(operators), inner) == (["unit"], {"+"}, [])
