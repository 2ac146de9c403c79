"""Long doubles keep their values over calls, and a bit scan reads its operand from memory."""

import pytest
from support import build, normalised
from test_lost_and_invented import UNIT_SUM
from test_normal_forms import LEVELS, every_level_gives

CASES = {
    "a sum that goes to a function of long doubles": (
        "a.c",
        """#include <math.h>
        float f(int n, float *x) { long double s = 0;
            for (int i = 0; i < n; i++) s += (long double) x[i] * x[i];
            return sqrtl(s / n); }""",
        [UNIT_SUM],
    ),
    "a sum of what such functions return": (
        "a.c",
        """#include <math.h>
        long double f(int n, long double *x) { long double s = 0;
            for (int i = 0; i < n; i++) s += expl(x[i]);
            return logl(s); }""",
        [UNIT_SUM],
    ),
    "a sum that goes to a function of the user's": (
        "a.c",
        """long double g(long double, int);
        void f(int n, long double *x, long double *y) { long double s = 0;
            for (int i = 0; i < n; i++) s += x[i];
            *y = g(s, n); }""",
        [UNIT_SUM],
    ),
    "every second long double": (
        "a.c",
        """long double g(long double, int);
        void f(int n, long double *x, long double *y) {
            for (int i = 0; i < n; i++) y[i] = g(x[2 * i], n); }""",
        [(["strided", "unit"], [], [])],
    ),
    "the elements of a mask": (
        "a.c",
        """double f(unsigned long m, double *x) { double s = 0;
            for (; m; m &= m - 1) s += x[__builtin_ctzl(m)];
            return s; }""",
        [(["irregular"], ["+"], [])],
    ),
    "a histogram of magnitudes": (
        "a.c",
        """void f(int n, unsigned *x, int *h) {
            for (int i = 0; i < n; i++) h[32 - __builtin_clz(x[i])]++; }""",
        [(["indirect", "unit"], [], [])],
    ),
    "the parity of two bit sets": (
        "a.c",
        """unsigned long f(int n, unsigned long *a, unsigned long *b) { unsigned long v = 0;
            for (int i = 0; i < n; i++) v ^= a[i] & b[i];
            return v; }""",
        [(["unit"], ["^"], [])],
    ),
}

test_every_level_gives_the_shape = every_level_gives(CASES)


@pytest.mark.parametrize("level", LEVELS)
def test_a_long_constant_has_its_value(level, tmp_path):
    text = """#include <math.h>
    void f(int n, long double *x) { for (int i = 0; i < n; i++) x[i] = powl(x[i], -2.7L); }"""
    assert "pow(a0[i], -2.7)" in normalised(build(tmp_path, "a.c", text, f"-g {level}"))["f"].code


def test_a_length_that_is_rounded_by_clearing_a_byte_is_not_zero(tmp_path):
    text = """#include <vector>
    struct Hit { void *owner; int first, last; };
    int f(std::vector<Hit> &v) { int most = 0;
        for (auto &x : v) most = std::max(most, x.last);
        return most; }"""
    (loop,) = normalised(build(tmp_path, "a.cpp", text, f"-g {LEVELS[-1]}"))["f"].compiled.loops
    assert loop.trips != ()
