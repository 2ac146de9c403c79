"""Vector loops, and the runs that those of fixed length become, keep their sums and tests."""

from test_lost_and_invented import UNIT, UNIT_SUM
from test_normal_forms import every_level_gives

CASES = {
    "a sum of integers in sixteen vectors": (
        "a.c",
        """int f(const int *a) { int s = 0;
            for (int i = 0; i < 256; i++)
                s += a[i];
            return s; }""",
        [UNIT_SUM],
    ),
    "a count in sixteen vectors": (
        "a.c",
        """int f(const int *a) { int s = 0;
            for (int i = 0; i < 256; i++)
                if (a[i]) s++;
            return s; }""",
        [UNIT_SUM],
    ),
    "the best of many sums": (
        "a.c",
        """int f(const int *a, const int *b) { int best = 0, at = 0;
            for (int k = 0; k < 100; k++) { int s = 0;
                for (int i = 0; i < 256; i++)
                    s += a[i] * b[i + k];
                if (s > best) { best = s; at = k; } }
            return at; }""",
        [([], ["max"], [UNIT_SUM])],
    ),
    "a copy that narrows its elements": (
        "a.c",
        """void f(const double *x, float *y) {
            for (int i = 0; i < 512; i++) y[i] = x[i]; }""",
        [UNIT],
    ),
    "an array that stays in registers for a later nest": (
        "a.c",
        """void f(const int *d, const int *e, int *r) { int w[64];
            for (int k = 0; k < 64; k++)
                w[k] = d[k] >> 3;
            for (int l = 0; l <= 120; l++) { int s = 0;
                for (int k = 0; k < 64; k++)
                    s += w[k] * e[k + l];
                r[l] = s; } }""",
        [UNIT, (["unit"], [], [UNIT_SUM])],
    ),
    "the best sum keeps its test": (
        "a.c",
        """#include <string.h>
        void fill(int, long *, double *);
        int f(int m, double *v, double *keep, int w, char *used) {
            double top = -1; int at = 0; long n;
            for (int i = 0; i < m; i++) if (!used[i]) {
                n = 0; used[i] = 1; fill(i, &n, v); used[i] = 0;
                double s = 0;
                for (long j = 0; j < n; j++)
                    s += v[j];
                if (s > top) { top = s; at = i;
                    memcpy(keep, v, 8 * w); memcpy(keep + w, v + w, 8 * w); } }
            return at; }""",
        [(["unit"], ["max"], [UNIT_SUM, UNIT])],
    ),
    "a sum's epilogue is no loop of its own": (
        "a.f90",
        """subroutine f(d, h, n, form, s, t, mean)
          integer :: n, form, i
          real(8) :: d(n), h(n), s, t, mean
          s = 0
          t = 0
          mean = 0
          if (form >= 2) then
            do i = 1, n
              mean = mean + d(i)
            end do
            mean = mean / dble(n)
            do i = 1, n
              s = s + (d(i) - h(i))**2
              t = t + (d(i) - mean)**2
            end do
          end if
          s = sqrt(s / t)
        end""",
        [UNIT_SUM, (["unit"], ["+", "+"], [])],
    ),
}

test_every_level_gives_the_shape = every_level_gives(CASES)
