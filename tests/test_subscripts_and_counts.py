"""The optimiser's rewriting of a subscript, a bound or a count leaves the loop as it is."""

from test_lost_and_invented import UNIT, UNIT_SUM
from test_normal_forms import every_level_gives

STRIDED = (["strided"], [], [])

CASES = {
    "a subscript that a mask wraps round": (
        "a.c",
        """void f(int n, double *a, const double *b) {
            for (int i = 0; i < n; i++) a[i] = 2 * b[(i + 1) & 63]; }""",
        [UNIT],
    ),
    "a sum by exclusive or": (
        "a.c",
        """unsigned f(int n, const unsigned *a) { unsigned s = 0;
            for (int i = 0; i < n; i++) s ^= a[i] * 31;
            return s; }""",
        [(["unit"], ["^"], [])],
    ),
    "a stride that a test fixes": (
        "a.c",
        """void f(int n, int dim, double *x, double *y) {
            if (dim == 2) for (int i = 0; i < n; i++) y[i] = x[dim * i] * x[dim * i + 1]; }""",
        [UNIT],
    ),
    "a stride that a fixed test chooses": (
        "a.c",
        """void f(int n, int m, int across, double *restrict y, const double *x) {
            for (int i = 0; i < n; i++) y[i * m] = 3 * x[across ? i * m : i]; }""",
        [STRIDED],
    ),
    "a count that moves with a subscript": (
        "a.c",
        """int f(int n, const double *a, double *b) { int count = 0, k = 0;
            for (int i = 0; i < n; i++)
                if (a[i] > 0) { b[k++] = a[i]; b[k++] = i; count++; }
            return count; }""",
        [(["irregular", "unit"], [], [])],
    ),
    "two bounds": (
        "a.c",
        """void f(int n, int m, double *a, const double *b) {
            for (int i = 0; i < n && i < m; i++) a[i] = b[i] * 2; }""",
        [UNIT],
    ),
    "a sum that is only printed": (
        "a.c",
        """#include <stdio.h>
        void f(int n, const double *a) { double s = 0;
            for (int i = 0; i < n; i++) s += a[i];
            printf("%d %d %g\\n", n, n + 1, s); }""",
        [UNIT_SUM],
    ),
    "a sum of what is read": (
        "a.c",
        """#include <stdio.h>
        int f(FILE *in, int n) { int x = 0, s = 0;
            for (int i = 0; i < n; i++) { fscanf(in, "%d", &x); s += x; }
            return s; }""",
        [([], ["+"], [])],
    ),
    "a variable that only holds the last sum": (
        "a.c",
        """double f(int n, int m, const double *a, double *b) { double last = 0;
            for (int i = 0; i < n; i++) { double s = 0;
                for (int j = 0; j < m; j++) s += a[i * m + j];
                b[i] = s; if (s > 1) last = s; }
            return last; }""",
        [(["unit"], [], [UNIT_SUM])],
    ),
    "a sum of an element that the loop sets": (
        "a.f90",
        """subroutine f(n, l, d, total)
        real(8) :: d(n), total, h
        total = 0
        do k = 1, n
          h = d(l)
          d(l) = sqrt(h + k)
          total = total + h
        end do
        end""",
        [([], ["+"], [])],
    ),
    "a flag that any call may set": (
        "a.c",
        """int step(double);
        int f(int n, const double *a) { int any = 0;
            for (int i = 0; i < n; i++) any |= step(a[i]);
            return any; }""",
        [UNIT],
    ),
    "a flag that some calls must keep": (
        "a.cpp",
        """bool step(double);
        extern "C" bool f(int n, const double *a) { bool ok = true;
            for (int i = 0; i < n; i++) if (a[i] > 0) ok &= step(a[i]);
            return ok; }""",
        [UNIT],
    ),
    "a string among names": (
        "a.cpp",
        """#include <string>
        extern "C" int f(const std::string &key, int n, const char **names) {
            for (int i = 0; i < n; i++) if (key == names[i]) return i;
            return -1; }""",
        [UNIT],
    ),
    "lines that are read and appended": (
        "a.cpp",
        """#include <istream>
        #include <string>
        #include <vector>
        extern "C" void f(std::istream &in, char end, std::vector<std::string> &all) {
            std::string line;
            while (std::getline(in, line, end)) all.push_back(line); }""",
        [([], [], [])],
    ),
    "the sizes of the rows": (
        "a.cpp",
        """#include <vector>
        extern "C" int f(const std::vector<std::vector<int>> &rows) { int s = 0;
            for (unsigned long i = 0; i < rows.size(); i++) s += rows[i].size();
            return s; }""",
        [(["strided"], ["+"], [])],
    ),
    **{
        f"a sum of two fields' {operator}": (
            "a.c",
            f"""struct r {{ int a, b; }};
            int f(int n, const struct r *p) {{ int s = 0;
                for (int i = 0; i < n; i++) s += p[i].b {operator} p[i].a;
                return s; }}""",
            [UNIT_SUM],
        )
        for operator in "->^"
    },
    "the extremes of unsigned words": (
        "a.c",
        """int f(const unsigned short *p) { unsigned short most = 0, least = 65535;
            for (int i = 0; i < 64; i++) {
                most = p[i] > most ? p[i] : most; least = p[i] < least ? p[i] : least; }
            return most - least; }""",
        [(["unit"], ["max", "min"], [])],
    ),
    "bytes that are swapped in place": (
        "a.c",
        """void f(int n, char *b) {
            for (; n > 0; n -= 2, b += 2) { char t = b[0]; b[0] = b[1]; b[1] = t; } }""",
        [UNIT],
    ),
    "the lengths of ranges": (
        "a.f90",
        """subroutine f(n, k, total)
        integer :: k(2, n), total
        total = 0
        do i = 1, n
          total = total + k(2, i) - k(1, i) + 1
        end do
        end""",
        [UNIT_SUM],
    ),
    "a swap of two arrays": (
        "a.c",
        """void f(int n, double *a, double *b, double *c) {
            for (int i = 0; i < n; i++) {
                double t = a[i]; a[i] = b[i]; b[i] = t; c[i] += 1; } }""",
        [UNIT],
    ),
    "a complex argument": (
        "a.f90",
        """subroutine f(n, a, x)
        real(8) :: a(n), x, im
        im = 0
        do i = 1, n
          im = im * x + a(i)
        end do
        call take(cmplx(x, im, 8))
        end""",
        [UNIT],
    ),
    "a record that is picked and copied": (
        "a.c",
        """struct p { double x, y; };
        void f(int n, const int *at, const struct p *from, struct p *restrict to) {
            for (int i = 0; i < n; i++) to[i] = from[at[i]]; }""",
        [(["indirect", "unit"], [], [])],
    ),
    "a record that is copied into a larger one": (
        "a.c",
        """struct p { double x, y; }; struct q { struct p at; double w, v; };
        void f(int n, const struct p *from, struct q *to) {
            for (int i = 0; i < n; i++) to[i].at = from[i]; }""",
        [(["strided", "unit"], [], [])],
    ),
    "fields of which only a part is used": (
        "a.c",
        """struct r { long first, last; };
        int f(int n, const struct r *a) { int s = 0;
            for (int i = 0; i < n; i++) s += (int) a[i].last / (int) a[i].first;
            return s; }""",
        [UNIT_SUM],
    ),
    "elements of two widths": (
        "a.c",
        """void f(int n, const double *a, short *restrict b) {
            for (int i = 0; i < n; i++) b[i] = a[i] * 3; }""",
        [UNIT],
    ),
    "the elements of a deque": (
        "a.cpp",
        """#include <deque>
        extern "C" void f(int n, std::deque<double> &q, double *a) {
            for (int i = 0; i < n; i++) a[i] = 2 * q[i]; }""",
        [UNIT],
    ),
    "a pointer that trails another": (
        "a.c",
        """void f(int n, double *a, double *b) { double *before = a, *last = a + 1;
            for (int i = 2; i < n; i++) {
                b[i] = *before * a[i]; before = last; last = &a[i]; } }""",
        [UNIT],
    ),
    "a class of characters": (
        "a.c",
        """int (isspace)(int);
        int f(int n, const char *s) { int k = 0;
            for (int i = 0; i < n; i++) if ((isspace)(s[i])) k++;
            return k; }""",
        [UNIT_SUM],
    ),
    "a power with an integer exponent": (
        "a.f90",
        """subroutine f(n, k, a)
        integer(8) :: a(n), k
        do i = 1, n
          a(i) = a(i) ** k
        end do
        end""",
        [UNIT],
    ),
    "two calls to itself, of which the last becomes a loop": (
        "a.c",
        """int parent(int);
        int f(int i, int *seen) { seen[i] = 1;
            if (parent(i) < 0) return i;
            return f(i + seen[0], seen) + f(i / 2, seen); }""",
        [],
    ),
    "the other of two buffers": (
        "a.c",
        """void step(double *, double *);
        void f(int n, double **buffer) {
            for (int t = 0; t < n; t++) step(buffer[t & 1], buffer[~t & 1]); }""",
        [(["irregular"], [], [])],
    ),
}

test_every_level = every_level_gives(CASES)
