"""What a register holds, or a callee returns or sets, has one stride in every build."""

from test_lost_and_invented import UNIT, UNIT_SUM
from test_normal_forms import every_level_gives

INDIRECT = (["indirect", "unit"], [], [])
COMPACTS = (["irregular", "unit"], [], [])

CASES = {
    "a subscript that only some iterations set": (
        "a.c",
        """void f(int n, const int *index, const double *c, const double *a, double *b) { int k = 0;
            for (int i = 0; i < n; i++) {
                if (c[i] > 0) k = index[i];
                b[i] = 2 * a[k]; } }""",
        [INDIRECT],
    ),
    "a count that gets no further than two": (
        "a.c",
        """int f(int n, int *a, int x, int y) { int k = 0;
            for (int i = 0; i < n; i++) {
                if (a[i] == x || a[i] == y) { int t = a[k]; a[k] = a[i]; a[i] = t; k++; }
                if (k > 1) break; }
            return k; }""",
        [COMPACTS],
    ),
    "a subscript that is rounded down": (
        "a.c",
        """#include <math.h>
        void f(int n, double h, const double *t, double *y) {
            for (int i = 0; i < n; i++) y[i] = 2 * t[(int) floor(i * h)]; }""",
        [COMPACTS],
    ),
    "a packed triangle": (
        "a.c",
        """void f(int n, const double *restrict a, double *restrict packed) { int k = 0;
            for (int i = 0; i < n; i++)
                for (int j = 0; j < n; j++)
                    if (j >= i) packed[k++] = a[i * n + j] * 2; }""",
        [([], [], [UNIT])],
    ),
    "an array that a search has found": (
        "a.c",
        """static double *first(void *p, int depth) {
            while (--depth) p = *(void **) p;
            return p; }
        void f(void *p, int depth, int n) { double *a = first(p, depth);
            for (int i = 0; i < n; i++)
                a[i] = 2 * a[i] + 1; }""",
        [UNIT],
    ),
    "a row that a callee returns": (
        "a.c",
        """struct row { double *v; } *row(int);
        void f(int n, int k, double *b) {
            for (int i = 0; i < n; i++) b[i] = row(i)->v[k] * 2; }""",
        [UNIT],
    ),
    "subscripts that a callee sets, where an array was before": (
        "a.c",
        """void fill(int *), find(int, int *, int *);
        void f(int n, int *degree) {
            { int work[3] = {1, 2, 3}; fill(work); work[0] = 5; work[1] = 6; fill(work + 2); }
            for (int i = 0; i < n; i++) { int a;
                find(i, &a, degree);
                degree[a]++; } }""",
        [(["irregular"], [], [])],
    ),
    "a fixed first extent of an array that is passed on": (
        "a.f90",
        """module m
        contains
        subroutine fill(x)
          real(8), intent(out) :: x(:, :)
          call random_number(x)
        end
        subroutine f(n, r)
          real(8) r(n)
          real(8), allocatable :: x(:, :)
          allocate(x(3, n))
          do k = 1, n
            call fill(x)
            do j = 1, n
              r(j) = r(j) + x(1, j) * x(2, j) + x(3, j)
            end do
          end do
        end
        end""",
        [([], [], [UNIT])],
    ),
    "the front of a queue": (
        "a.cpp",
        """#include <queue>
        void f(const int *start, const int *to, int *seen, std::queue<int> &q) {
            while (!q.empty()) {
                int u = q.front();
                q.pop();
                for (int i = start[u]; i < start[u + 1]; i++)
                    if (!seen[to[i]]) {
                        seen[to[i]] = 1;
                        q.push(to[i]); } } }""",
        [(["irregular"], [], [INDIRECT])],
    ),
    "a copy of what was appended": (
        "a.cpp",
        """#include <vector>
        void f(int n, const double *a, double *b) { std::vector<double> v;
            for (int i = 0; i < n; i++)
                v.push_back(a[i] * 2);
            for (unsigned long i = 0; i < v.size(); i++)
                b[i] = v[i]; }""",
        [UNIT, UNIT],
    ),
    "printed records that a count picks": (
        "a.cpp",
        """#include <iomanip>
        #include <ostream>
        #include <vector>
        struct fit { double slope, error; };
        void f(std::ostream &out, const std::vector<fit> &v, const int *keep, int n) { int t = 0;
            for (int i = 0; i < n; i++) {
                if (!keep[i]) continue;
                out << std::setprecision(6) << v[t].slope << "\\t" << v[t].error << std::endl;
                t++; } }""",
        [COMPACTS],
    ),
    "the fields of a temporary": (
        "a.cpp",
        """struct point { double x, y; point(double a, double b) : x(a), y(b) {} };
        void draw(const point &);
        void f(int n, const double *x, const double *y) {
            for (int i = 0; i < n; i++)
                draw(point(x[i], y[2 * i])); }""",
        [(["strided", "unit"], [], [])],
    ),
    "a conjugate of single precision in a product": (
        "a.cpp",
        """#include <complex>
        void f(int n, std::complex<float> *a, const std::complex<float> *b) {
            for (int i = 0; i < n; i++)
                a[i] *= std::conj(b[i]); }""",
        [UNIT],
    ),
    "a conjugate of single precision as an argument": (
        "a.f90",
        """subroutine f(n, a, b, r)
        complex a(n), b(n)
        do i = 1, n
          a(i) = exp(conjg(b(i)))
        end do
        do i = 1, n
          r = r + abs(conjg(b(i)))
        end do
        end""",
        [UNIT, UNIT_SUM],
    ),
    "a step of one in either direction": (
        "a.f90",
        """subroutine f(n, c, upper, grow)
        real(8) c(*), grow
        logical, external :: upper
        if (upper()) then
          first = n; last = 1; inc = -1
        else
          first = 1; last = n; inc = 1
        end if
        do j = int(first), last, inc
          if (grow <= 1d-300) return
          grow = grow / (1 + c(j))
        end do
        end""",
        [UNIT],
    ),
}

test_every_level_gives_the_shape = every_level_gives(CASES)
