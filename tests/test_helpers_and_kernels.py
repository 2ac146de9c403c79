"""A callee is shown in the same way whether or not the optimiser inlined it."""

from test_lost_and_invented import UNIT, UNIT_SUM
from test_normal_forms import every_level_gives

CASES = {
    "a helper is judged without the kernel that was inlined into it": (
        "a.c",
        """static inline double total(int n, const double *x) { double s = 0;
            for (int k = 0; k < n; k++) s += x[k];
            return s; }
        static inline double both(int n, const double *x) {
            return total(n, x) + __builtin_exp(x[0]); }
        __attribute__((noinline)) void put(int n, const double *x, double *y, int i) {
            y[i] = both(n, x) * total(n / 2, x + 1); }
        void f(int n, const double *x, double *y) {
            for (int i = 0; i < n; i++)
                put(n, x, y, i); }""",
        [UNIT],
    ),
    "a helper may clear a small record": (
        "a.c",
        """#include <string.h>
        struct cell { double v[6]; int k, m; };
        static void start(struct cell *c, int k) { memset(c, 0, sizeof *c); c->k = k; }
        void f(int n, struct cell *c, const int *at) {
            for (int i = 0; i < n; i++)
                start(c + at[i], i); }""",
        [(["indirect", "unit"], [], [])],
    ),
    "a helper calls the function that it is given": (
        "a.c",
        """static double pick(const double *x, int i) { return x[i]; }
        static double twice(double (*get)(const double *, int), const double *x, int i) {
            return 2 * get(x, i); }
        double f(int n, const double *x) { double s = 0;
            for (int i = 0; i < n; i++)
                s += twice(pick, x, i);
            return s; }""",
        [UNIT_SUM],
    ),
    "an element that is passed to a kernel is read by the caller": (
        "a.c",
        """static inline void scale(int n, double *y) {
            for (int k = 0; k < n; k++)
                y[k] *= 3; }
        void f(int n, int m, double **rows, const int *at) {
            for (int i = 0; i < n; i++)
                scale(m, rows[at[i]]); }""",
        [(["indirect", "unit"], [], [])],
    ),
    "a string's members are calls": (
        "a.cpp",
        """#include <string>
        void f(int n, std::string *names, double *x) {
            for (int i = 0; i < n; i++) {
                names[i].clear();
                x[i] *= 3; } }""",
        [UNIT],
    ),
    "a shared pointer is assigned by a call": (
        "a.cpp",
        """#include <memory>
        void f(int n, std::shared_ptr<double> *to, const std::shared_ptr<double> &p, double *x) {
            for (int i = 0; i < n; i++) {
                to[2 * i] = std::move(to[2 * i + 1]);
                x[i] *= 3; } }""",
        [UNIT],
    ),
    "a local vector's own pointers are not the loop's": (
        "a.cpp",
        """#include <vector>
        void use(const double *);
        void f(int n, const double *x) { std::vector<double> v;
            for (int i = 0; i < n; i++) {
                v.push_back(x[i]);
                v[i] *= x[i]; }
            use(v.data()); }""",
        [UNIT],
    ),
    "a comparison with a short text reads it": (
        "a.c",
        """#include <string.h>
        int f(int n, const char (*names)[32]) { int count = 0;
            for (int i = 0; i < n; i++)
                if (strcmp(names[i], "H") == 0) count++;
            return count; }""",
        [(["strided"], ["+"], [])],
    ),
    "strcpy returns its target": (
        "a.c",
        """#include <string.h>
        void f(int n, char (*to)[64], const char *from, int k) {
            for (int i = 0; i < n; i++) {
                strcpy(to[i], from);
                to[i][k] = 0; } }""",
        [(["strided"], [], [])],
    ),
    "two loops with one inlined operator are two": (
        "a.cpp",
        """struct Sum { double v; void operator+=(double x) { v += x; } };
        double f(int n, int m, const double *x) { Sum a{0}, b{0};
            for (int i = 0; i < n; i++) a += x[i];
            for (int i = 0; i < m; i++) b += x[i] * x[i];
            return a.v * b.v; }""",
        [UNIT_SUM, UNIT_SUM],
    ),
    "a function that is the same as another has its loops": (
        "a.c",
        "".join(
            f"""void {name}(int n, int m, double *a, const double *x) {{
                for (int i = 0; i < n; i++)
                    for (int j = 0; j < m; j++)
                        a[i * m + j] += __builtin_exp(x[i]) * x[j]; }}\n"""
            for name in "ef"
        ),
        [([], [], [UNIT])],
    ),
    "a template is shown by the instance with the largest numbers": (
        "a.cpp",
        """template <int N> double f(const double *x) { double s = 0;
            for (int i = 0; i < N; i++)
                s += x[i] * x[i];
            return s; }
        template double f<16>(const double *);
        template double f<4096>(const double *);
        template double f<12>(const double *);""",
        [UNIT_SUM],
    ),
}


test_every_level_gives = every_level_gives(CASES)
