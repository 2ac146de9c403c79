"""No loop or reduction is lost to its neighbour, and none is made up from straight code."""

import pytest
from support import build, normalised
from test_lost_and_invented import UNIT, UNIT_SUM
from test_normal_forms import LEVELS, every_level_gives, shape_at

STRIDED = (["strided"], [], [])

CASES = {
    "clearing what is freed next": (
        "a.c",
        """#include <stdlib.h>
        void f(int n, double *a) {
            for (int i = 0; i < n; i++) a[i] = 0;
            free(a); }""",
        [],
    ),
    "a copy or a clearing that a fixed test chooses": (
        "a.c",
        """void f(int n, int keep, double *restrict a, double *restrict b, double *restrict c) {
            for (int i = 0; i < n; i++) {
                a[i] = keep ? b[i] : 0;
                c[i] = c[i] * 2 + 1; } }""",
        [UNIT, UNIT],
    ),
    "the same in two statements": (
        "a.c",
        """void f(int n, int keep, double *restrict a, const double *restrict b) {
            for (int i = 0; i < n; i++) {
                if (!keep) a[i] = 0;
                else a[i] = b[i]; } }""",
        [UNIT],
    ),
    "a clearing at the end of a nest": (
        "a.f90",
        """subroutine f(n, v, a, b)
        real v(n, n), a(n, n), b(n), z(500)
        do i = 1, n
          do j = 1, n
            v(i, j) = 0
          end do
          v(i, i) = 1
          b(i) = a(i, i)
          z(i) = 0
        end do
        call use(z)
        end""",
        [(["strided", "unit"], [], [STRIDED])],
    ),
    "a loop that only repeats a store": (
        "a.c",
        """void f(int n, double *half, const double *restrict box) {
            for (int i = 0; i < n; i++)
                half[0] = 0.5 * box[0]; }""",
        [],
    ),
    "every second element": (
        "a.f90",
        """subroutine f(m, last, start, a)
        integer start(*)
        real(8) a(*)
        do j = 1, m
          do i = 2, last, 2
            a(start(j) + i) = -a(start(j) + i)
          end do
        end do
        end""",
        [(["unit"], [], [STRIDED])],
    ),
    "a doubling is no sum": (
        "a.c",
        """double f(int n, const char *bits) { double x = 0;
            for (int i = 0; i < n; i++) x = x + x + bits[i] - '0';
            return x; }""",
        [UNIT],
    ),
    "a running sum that is printed": (
        "a.f90",
        """subroutine f(n, a)
        real(8) a(n), s
        s = 0
        do i = 1, n
          s = s + a(i)
          print *, s
        end do
        end""",
        [UNIT],
    ),
    "two sums in one statement": (
        "a.f90",
        """subroutine f(n, a, b, r)
        real(8) a(n), b(n), r
        r = sum(a * b) / sum(a * a * b)
        end""",
        [UNIT_SUM, UNIT_SUM],
    ),
    "a maximum that takes a NaN": (
        "a.c",
        """#include <math.h>
        double f(int n, const double *a) { double m = 0;
            for (int i = 0; i < n; i++) {
                double x = fabs(a[i]);
                if (x > m || isnan(x)) m = x; }
            return m; }""",
        [(["unit"], ["max"], [])],
    ),
    "a swap with a record that a test chooses": (
        "a.c",
        """struct body { double x[3], v[3], mass, rest[20]; };
        void f(int n, struct body *p, double d) {
            for (int i = 0, j = n - 1; i < j; i++, j--) {
                struct body *q = p[i].mass < d ? p + j : p + j - 1;
                struct body t = p[i]; p[i] = *q; *q = t; } }""",
        [(["strided", "unit"], [], [])],
    ),
    "a text that is copied and added to": (
        "a.c",
        """#include <string.h>
        void use(char *, char *);
        void f(const char *given) { char name[200], file[200];
            strcpy(name, given);
            strcpy(file, name);
            strcat(file, ".rms_rot");
            use(file, name); }""",
        [],
    ),
    "a copy that is padded with zeros": (
        "a.c",
        """void f(int n, int m, const double *y, double *restrict x, double *restrict z) {
            for (int i = 0; i < m; i++) {
                z[i] = 0;
                x[i] = i < n ? y[i] : 0; } }""",
        [UNIT],
    ),
    "two short rows that are cleared together": (
        "a.c",
        """void f(int n, double *a, double *b, int *c) {
            for (int i = 0; i < n; i++) { c[i] = i;
                for (int k = 0; k < 3; k++) {
                    a[3 * i + k] = 0;
                    b[3 * i + k] = 0; } } }""",
        [UNIT, UNIT],
    ),
    "a text that is shifted by its length": (
        "a.c",
        """#include <string.h>
        void f(char *s) { int n = strlen(s);
            for (int i = 0; i < n; i++) s[i] = s[i + 1]; }""",
        [],
    ),
}

test_every_level_gives_the_shape = every_level_gives(CASES)


@pytest.mark.parametrize("level", LEVELS)
def test_a_constant_argument_of_single_precision_keeps_its_value(level, tmp_path):
    text = """#include <math.h>
    void f(int n, float *a) { for (int i = 0; i < n; i++) a[i] = powf(a[i], 0.286f); }"""
    assert "pow(a0[i], 0.286)" in normalised(build(tmp_path, "a.c", text, f"-g {level}"))["f"].code


SEVERAL_SUMS = {
    "a dot product in four sums": (
        "a.c",
        """double f(int n, const double *x, const double *y) { double a = 0, b = 0, c = 0, d = 0;
            for (int i = 0; i < n / 4; i++) {
                a += x[4 * i] * y[4 * i];
                b += x[4 * i + 1] * y[4 * i + 1];
                c += x[4 * i + 2] * y[4 * i + 2];
                d += x[4 * i + 3] * y[4 * i + 3]; }
            return a + b + c + d; }""",
        ["unit"],
    ),
    "a complex dot product with strides": (
        "a.f",
        """      complex function f(n, a, ia, b, ib)
      complex a(*), b(*)
      f = 0
      do 10 i = 1, n
   10 f = f + a((i - 1) * ia + 1) * b((i - 1) * ib + 1)
      end""",
        ["strided"],
    ),
}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("case", SEVERAL_SUMS)
def test_several_sums_are_one_loop_however_many_lanes_show(case, level, tmp_path):
    name, text, expected = SEVERAL_SUMS[case]
    ((strides, sums, inner),) = shape_at(tmp_path, name, text, level)
    assert (strides, set(sums), inner) == (expected, {"+"}, [])
