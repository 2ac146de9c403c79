"""A loop of fixed length that became a run of vectors keeps its sums and its neighbours."""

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
}

test_every_level_gives_the_shape = every_level_gives(CASES)
