"""Vector code over records, tables of pointers and fixed blocks keeps the source's strides."""

from test_lost_and_invented import UNIT, UNIT_SUM
from test_normal_forms import every_level_gives

BUTTERFLIES = "".join(
    f"w[{8 * k} + c] = (x[{8 * k} + c] * q[{8 * k} + c] + x[{56 - 8 * k} + c]) >> 3;\n"
    for k in range(8)
)

CASES = {
    "a table of pointers beside lanes of four bytes": (
        "a.c",
        """struct Segment { double score; int number; };
        void f(int n, struct Segment **restrict all) {
            for (int i = 0; i < n; i++)
                all[i]->number = i; }""",
        [(["indirect", "unit"], [], [])],
    ),
    "records that are filled field by field": (
        "a.c",
        """struct Pixel { float r, g, b, a; };
        void f(int n, const unsigned *x, struct Pixel *y) {
            for (int i = 0; i < n; i++) {
                y[i].r = (float) (x[i] & 255) * 0.00392157;
                y[i].g = (float) (x[i] >> 8 & 255) * 0.00392157;
                y[i].b = (float) (x[i] >> 16 & 255) * 0.00392157;
                y[i].a = (float) (x[i] >> 24) * 0.00392157; } }""",
        [UNIT],
    ),
    "a record that is padded twice": (
        "a.c",
        """struct Plane { int axis; double at; int side; };
        void f(int n, struct Plane *p, const double *x) {
            for (int i = 0; i < n; i++) {
                p[i].axis = 2;
                p[i].at = x[i];
                p[i].side = 1; } }""",
        [UNIT],
    ),
    "both parts of complex numbers are added up": (
        "a.cpp",
        """#include <complex>
        double f(int n, const std::complex<double> *z) { double c = 0, s = 0;
            for (int i = 0; i < n; i++) {
                c += z[i].real();
                s += z[i].imag(); }
            return c * s; }""",
        [(["unit"], ["+", "+"], [])],
    ),
    "eight columns that are one vector": (
        "a.c",
        f"""void f(const short *restrict x, const int *restrict q, int *restrict w) {{
            for (int c = 0; c < 8; c++) {{ {BUTTERFLIES} }} }}""",
        [],
    ),
    "four records with tests are not sixteen numbers": (
        "a.c",
        """struct Band { float mode, gain, at, width; }; void update(int);
        int f(struct Band *restrict b, const float *restrict x) { int changed = 0;
            for (int i = 0; i < 4; i++) {
                float m = x[4 * i], g = x[4 * i + 1], a = x[4 * i + 2], w = x[4 * i + 3];
                if (m == b[i].mode && g == b[i].gain && a == b[i].at && w == b[i].width) continue;
                changed = 1;
                b[i].mode = m; b[i].gain = g; b[i].at = a; b[i].width = w; }
            return changed; }""",
        [],
    ),
    "a constructor that clears its members has no loop": (
        "a.cpp",
        """struct A { virtual void a(); }; struct B { virtual void b(); };
        struct f : A, B { float *in[12] = {}, *out[12] = {}; bool on = false, off = false; f(); };
        f::f() {}""",
        [],
    ),
    "a fixed sum from where a search ended": (
        "a.c",
        """long f(const short *d, const long *score) { int best = 40; long most = 0, s = 0;
            for (int lag = 40; lag <= 120; lag++)
                if (score[lag] > most) { best = lag; most = score[lag]; }
            for (int k = 0; k < 40; k++) {
                long t = d[k - best] >> 3;
                s += t * t; }
            return s + most; }""",
        [(["unit"], ["max"], []), UNIT_SUM],
    ),
    "a sum of one field over a range": (
        "a.cpp",
        """#include <vector>
        struct P { double x, y; int k; };
        double f(std::vector<P> &v) { double s = 0;
            for (auto &p : v) s += p.y;
            return s; }""",
        [(["strided"], ["+"], [])],
    ),
    "a sum of the real parts over a range": (
        "a.cpp",
        """#include <complex>
        #include <vector>
        double f(std::vector<std::complex<double>> &v) { double s = 0;
            for (auto &z : v) s += z.real();
            return s; }""",
        [(["strided"], ["+"], [])],
    ),
}


test_every_level_gives = every_level_gives(CASES)
