"""The standard library is known also when its templates have a lambda or a file's own type."""

from test_lost_and_invented import UNIT, UNIT_SUM
from test_normal_forms import every_level_gives

GROWING_LIST = """#include <cstdlib>
struct List { int *d, n, room;
    void reserve(int c) { if (room < c) { int *s = (int *) malloc(4 * c);
        for (int i = 0; i < n; i++) s[i] = d[i];
        free(d); d = s; room = c; } }
    void push(int v) { if (n == room) reserve(n ? 2 * n : 1); d[n++] = v; } };
"""

CASES = {
    "a count by a lambda": (
        "a.cpp",
        """#include <algorithm>
        long f(double *x, int n) {
            return std::count_if(x, x + n, [](double v) { return v > 0; }); }""",
        [UNIT_SUM],
    ),
    "a sort by a lambda is a call": (
        "a.cpp",
        """#include <algorithm>
        void f(int *k, double *w, int n) {
            std::sort(k, k + n, [w](int a, int b) { return w[a] < w[b]; });
            for (int i = 0; i < n; i++) w[k[i]] = i; }""",
        [(["indirect", "unit"], [], [])],
    ),
    "a search by a lambda is a call": (
        "a.cpp",
        """#include <algorithm>
        void f(double *x, int n) {
            for (int i = 0; i < n; i++)
                if (std::any_of(x, x + n, [i](double v) { return v > i; })) x[i] = 0; }""",
        [UNIT],
    ),
    "a walk over a map of a file's own type": (
        "a.cpp",
        """#include <map>
        namespace { struct P { double x, y; }; }
        double f(void *p) { auto &m = *static_cast<std::map<int, P> *>(p); double s = 0;
            for (auto it = m.begin(); it != m.end(); ++it)
                s += it->second.x;
            return s; }""",
        [(["irregular"], ["+"], [])],
    ),
    "a sum that passes the destructor of a local vector": (
        "a.cpp",
        """#include <algorithm>
        #include <vector>
        double f(const std::vector<double> &a, int n) { double s = 0;
            for (int i = 0; i < n; i++) { std::vector<double> t(a.size(), 0.0);
                for (std::size_t j = 0; j < a.size(); j++) t[j] = a[j] * i;
                s += *std::max_element(t.begin(), t.end()); }
            return s; }""",
        [([], ["+"], [UNIT, (["unit"], ["max"], [])])],
    ),
    "a sum that passes two destructors": (
        "a.cpp",
        """#include <numeric>
        #include <vector>
        std::vector<double> row(int);
        double f(int n) { double s = 0;
            for (int i = 0; i < n; i++) { std::vector<double> t = row(i), u = row(i + 1);
                s += std::inner_product(t.begin(), t.end(), u.begin(), 0.0); }
            return s; }""",
        [([], ["+"], [UNIT_SUM])],
    ),
    "a sum over copies of vectors": (
        "a.cpp",
        """#include <vector>
        double f(std::vector<std::vector<double>> &v) { double s = 0;
            for (auto r : v) s += r[0] * r[1];
            return s; }""",
        [([], ["+"], [])],
    ),
    "a sum over returned records": (
        "a.cpp",
        """struct V { double x, y, z; V(); };
        V point(int);
        double f(int n) { double s = 0;
            for (int i = 0; i < n; i++) { V p = point(i); s += p.x * p.x + p.y * p.y; }
            return s; }""",
        [([], ["+"], [])],
    ),
    "two calls of one operator on a line": (
        "a.cpp",
        """struct V { double x, y, z;
            void add(const V &o, double s) { x += s * o.x; y += s * o.y; z += s * o.z; } };
        void f(int n, const V *p, V *g) {
            for (int i = 0; i < n; i++)
                for (int j = 0; j < i; j++)
                    if (p[j].x < 4) { g[i].add(p[j], 2); g[j].add(p[j], -2); } }""",
        [([], [], [(["unit"], ["+", "+", "+"], [])])],
    ),
    "a loop around a setter that became memset": (
        "a.cpp",
        """struct Image { float *p; void put(int i, float v) { p[i] = v; } };
        void f(Image &m, int n) {
            for (int x = 0; x < n; x++)
                m.put(x, 0); }""",
        [UNIT],
    ),
    "a row's last element": (
        "a.cpp",
        """#include <vector>
        void f(std::vector<std::vector<double>> &v) {
            for (std::size_t i = 0; i < v.size(); i++) { double a = v[i].back();
                for (std::size_t j = 0; j < v[i].size(); j++) v[i][j] /= a; } }""",
        [(["strided"], [], [UNIT])],
    ),
    "a minimum that the first iterator starts": (
        "a.cpp",
        """#include <vector>
        double f(std::vector<double> &v) { double least = 0;
            for (auto it = v.begin(); it != v.end(); ++it)
                if (it == v.begin() || *it < least) least = *it;
            return least; }""",
        [(["unit"], ["min"], [])],
    ),
    "numbers that are filled with an integer": (
        "a.cpp",
        """#include <algorithm>
        void f(double *a, long *b, int n) {
            std::fill_n(a, n, 0);
            std::fill_n(b, n, 0); }""",
        [UNIT],
    ),
    "the store of a random number": (
        "a.cpp",
        """#include <random>
        void f(unsigned long *o, int n, std::mt19937_64 &r) {
            for (int k = 0; k < n; k++) o[k] = r(); }""",
        [UNIT],
    ),
    "a count that decides its own steps is no sum": (
        "a.cpp",
        """#include <vector>
        unsigned long f(unsigned long d, std::vector<unsigned long> &skipped) {
            for (auto &v : skipped) if (d >= v) ++d;
            return d; }""",
        [UNIT],
    ),
    "a user's list that grows": (
        "a.cpp",
        GROWING_LIST
        + """void f(int n, double *a, List &o) {
            for (int i = 0; i < n; i++) if (a[i] > 0) o.push(i); }""",
        [(["irregular", "unit"], [], [])],
    ),
    "a local list that grows from nothing": (
        "a.cpp",
        GROWING_LIST
        + """void use(List *);
        void f(int n, double *a) { List o = {0, 0, 0};
            for (int i = 0; i < n; i++) if (a[i] > 0) o.push(i);
            use(&o); }""",
        [(["irregular", "unit"], [], [])],
    ),
}

test_every_level_gives_the_shape = every_level_gives(CASES)
