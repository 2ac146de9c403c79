"""No build loses a loop, a store or a sum of the source, and none gains one."""

from test_normal_forms import every_level_gives

UNIT = (["unit"], [], [])
UNIT_SUM = (["unit"], ["+"], [])

CASES = {
    "a loop over a vector is not its accessors'": (
        "a.cpp",
        """#include <vector>
        double f(const std::vector<std::vector<double>> &m) { double s = 0;
            for (std::size_t i = 0; i < m.size(); i++)
                for (std::size_t j = 0; j < m[i].size(); j++) s += m[i][j];
            return s; }""",
        [(["strided"], ["+"], [UNIT_SUM])],
    ),
    "a loop is not that of the method that it calls": (
        "a.cpp",
        """struct Row { double *p; int n;
            double at(int i) const { return p[i]; } int size() const { return n; } };
        double f(const Row &a, const Row &b) { double s = 0;
            for (int i = 0; i < a.size(); i++) s += a.at(i) * b.at(i);
            return s; }""",
        [UNIT_SUM],
    ),
    "an inlined kernel that was split is whole": (
        "a.c",
        """static void f(int n, float *x, int once) {
            float t = 0;
            for (int i = n - 1; i >= 0; i--) x[i] = t += x[i];
            if (once) return;
            t = 0;
            for (int i = 0; i < n; i++) x[i] = t += x[i]; }
        void g(int n, float *x, int once) { f(n, x, once); }
        void h(int n, float *x, int once) { f(n + 1, x, once); }""",
        [UNIT, UNIT],
    ),
    "a walk over a map keeps its sum": (
        "a.cpp",
        """#include <map>
        double f(const std::map<int, double> &m) { double s = 0;
            for (const auto &entry : m) s += entry.second;
            return s; }""",
        [(["irregular"], ["+"], [])],
    ),
    "both parts of a single-precision complex number are copied": (
        "a.cpp",
        """#include <complex>
        void f(int n, std::complex<float> *x, const float *w) {
            for (int i = 0; i < n; i++) x[i] = x[i] * w[i]; }""",
        [UNIT],
    ),
    "a swap of two neighbours is kept": (
        "a.f90",
        "subroutine f(n, k)\n integer :: k(n), t\n do i = 1, n - 1\n do j = 1, n - i\n"
        " if (k(j) > k(j + 1)) then\n t = k(j)\n k(j) = k(j + 1)\n k(j + 1) = t\n end if\n"
        " end do\n end do\nend\n",
        [([], [], [UNIT])],
    ),
    "a dot product is added to its element": (
        "a.f90",
        "subroutine f(n, m, a, x, y, c)\n real(8) :: a(m, n), x(m), y(n), c\n do i = 1, n\n"
        " y(i) = y(i) + c * dot_product(a(:, i), x)\n end do\nend\n",
        [(["unit"], [], [UNIT_SUM])],
    ),
    "two reductions of one statement are two loops": (
        "a.f90",
        "subroutine f(n, x, r)\n real(8) :: x(n), r\n r = sum(x) / product(x)\nend\n",
        [UNIT_SUM, (["unit"], ["*"], [])],
    ),
    "a sum may use the one before it": (
        "a.f90",
        "subroutine f(n, x, r)\n real(8) :: x(n), r\n r = sum((x - sum(x) / n)**2)\nend\n",
        [UNIT_SUM, UNIT_SUM],
    ),
    "any and all are searches": (
        "a.f90",
        "subroutine f(n, x, y)\n real(8) :: x(n), y(n)\n"
        " if (any(x < 0) .or. all(y > 1)) call g(x)\nend\n",
        [UNIT, UNIT],
    ),
    "a long double is returned": (
        "a.c",
        """long double f(int n, const double *x) { long double s = 0;
            for (int i = 0; i < n; i++) s += x[i];
            return s; }""",
        [UNIT_SUM],
    ),
    "a counter of some iterations is no index": (
        "a.c",
        """int f(int n, const double *x, int *at) { int k = 0;
            for (int i = 0; i < n; i++) if (x[i] > 0 && x[i] < 1) at[k++] = i;
            return k; }""",
        [(["irregular", "unit"], [], [])],
    ),
    "a number that is read before the loop is no sum": (
        "a.c",
        """void g(void);
        void f(int n, int *next, double *x) { int first = *next;
            for (int i = 0; i < n; i++) { *next = first + i; x[i] = 1.5; g(); } }""",
        [UNIT],
    ),
    "a pointer ends at its bound": (
        "a.c",
        """void f(int n, int m, double *x, const double *w) {
            for (int i = 0; i < n; i++)
                for (double *end = x + m; x != end; x++) *x *= w[i]; }""",
        [(["unit"], [], [UNIT])],
    ),
    "a minimum and a maximum share an else": (
        "a.c",
        """double f(int n, const double *x) { double low = x[0], high = x[0];
            for (int i = 1; i < n; i++)
                if (x[i] < low) low = x[i]; else if (x[i] > high) high = x[i];
            return high - low; }""",
        [(["unit"], ["max", "min"], [])],
    ),
    "a maximum may be narrower than a register": (
        "a.c",
        """int f(int n, const unsigned char *x) { unsigned char most = 0;
            for (int i = 0; i < n; i++) if (x[i] > most) most = x[i];
            return most; }""",
        [(["unit"], ["max"], [])],
    ),
    "a count goes on through three loops": (
        "a.c",
        """int f(int n, int m, int l, int ***v) { int count = 0;
            for (int i = 0; i < n; i++)
                for (int j = 0; j < m; j++)
                    for (int k = 0; k < l; k++) count += v[i][j][k] != 0;
            return count; }""",
        [(["unit"], ["+"], [(["unit"], ["+"], [UNIT_SUM])])],
    ),
    "a position that wraps round is a counter": (
        "a.c",
        """void f(int n, int m, int k, const double *ring, double *y) {
            for (int i = 0; i < n; i++) { y[i] += ring[k]; if (++k == m) k = 0; } }""",
        [UNIT],
    ),
    "a coordinate that is stepped is no sum": (
        "a.c",
        """void f(int n, double h, double *y) { double t = 0;
            for (int i = 0; i < n; i++) { y[i] = t * t; t += h; } }""",
        [UNIT],
    ),
    "a conjugate writes only the imaginary part": (
        "a.f90",
        "subroutine f(n, z)\n complex(8) :: z(n)\n do i = 1, n\n z(i) = conjg(z(i))\n"
        " end do\nend\n",
        [(["strided"], [], [])],
    ),
    "a retry within a retry is one loop": (
        "a.c",
        """double draw(void), weigh(double);
        double f(void) { double x, u;
            do {
                do x = draw();
                while (x <= 0);
                u = draw();
            } while (u > weigh(x));
            return x; }""",
        [([], [], [])],
    ),
    "a short text is compared in every build": (
        "a.f90",
        "subroutine f(n, names, at)\n character(4) :: names(n)\n integer :: at\n do i = 1, n\n"
        " if (names(i) == 'TEMP') at = i\n end do\nend\n",
        [UNIT],
    ),
    "records of three numbers are whole": (
        "a.c",
        """struct v { double x, y, z; };
        void f(int n, struct v *restrict r, const struct v *restrict u, double h) {
            for (int i = 0; i < n; i++) {
                r[i].x += h * u[i].x;
                r[i].y += h * u[i].y;
                r[i].z += h * u[i].z; } }""",
        [UNIT],
    ),
    "a loop that is unrolled by hand is also vectorised": (
        "a.f90",
        "subroutine f(n, a, x)\n real(8) :: a, x(*)\n m = mod(n, 5)\n do i = 1, m\n"
        " x(i) = a * x(i)\n end do\n do i = m + 1, n, 5\n"
        + "".join(f" x(i + {k}) = a * x(i + {k})\n" for k in range(5))
        + " end do\nend\n",
        [UNIT],
    ),
    "a copy that is unrolled by hand is not strided": (
        "a.f90",
        "subroutine f(n, x, y)\n real(8) :: x(*), y(*)\n m = mod(n, 7)\n do i = 1, m\n"
        " y(i) = x(i)\n end do\n do i = m + 1, n, 7\n"
        + "".join(f" y(i + {k}) = x(i + {k})\n" for k in range(7))
        + " end do\nend\n",
        [UNIT],
    ),
    "every second element is written": (
        "a.c",
        """void f(int n, float *restrict y, const float *restrict x) {
            for (int i = 0; i < n; i++) y[2 * i] = x[2 * i] + x[2 * i + 1]; }""",
        [(["strided", "unit"], [], [])],
    ),
    "local arrays stay apart in a frame that is aligned for vectors": (
        "a.f90",
        """subroutine f(n, m, x, y)
        real(8) :: x(n), y(m, n), u(1000), w(1000)
        call fill(u, w)
        do i = 1, n
          s = u(i)
          do j = 1, m
            y(j, i) = y(j, i) + s * w(j)
          end do
        end do
        end""",
        [(["unit"], [], [UNIT])],
    ),
    "a loop that is too short to stay one is only vectors": (
        "a.f90",
        """subroutine f(n, m, y)
        real(8) :: y(m, n)
        real(8), save :: w(7)
        call fill(w)
        do i = 1, n
          do j = 1, m
            y(j, i) = y(j, i) * w(j)
          end do
        end do
        end""",
        [([], [], [UNIT])],
    ),
    "a loop over the nodes of an element has one of three lengths": (
        "a.c",
        """void f(int n, const char *kind, const int *node, double *b, const double *r) {
            for (int e = 0; e < n; e++) {
                int corners = kind[e] == 'h' ? 8 : kind[e] == 't' ? 4 : 6;
                for (int j = 0; j < corners; j++)
                    b[node[8 * e + j]] += r[j]; } }""",
        [(["unit"], [], [(["indirect", "unit"], [], [])])],
    ),
    "the search for a pivot is a maximum": (
        "a.c",
        """int f(int n, const double *x) { double best = 0; int at = 0;
            for (int i = 0; i < n; i++) if (x[i] > best) { best = x[i]; at = i; }
            return at; }""",
        [(["unit"], ["max"], [])],
    ),
    "the padding of a string is no loop": (
        "a.f90",
        """subroutine f(n, lines, name)
        character(1024) :: lines(n), name, word
        name = 'a'
        do i = 1, n
          word = lines(i)(1:index(lines(i), '='))
          call use(word)
        end do
        end""",
        [([], [], [])],
    ),
    "the state of a stream is no array": (
        "a.cpp",
        """#include <iomanip>
        #include <ostream>
        void f(std::ostream &out, int n, const double *x) {
            for (int i = 0; i < n; i++) out << i << std::setw(9) << x[i] << std::endl; }""",
        [UNIT],
    ),
    "one maximum sizes two dimensions": (
        "a.f90",
        """subroutine f(n, k, a)
        integer :: k(n)
        real(8), allocatable :: a(:, :)
        allocate(a(maxval(k), maxval(k)))
        end""",
        [(["unit"], ["max"], [])],
    ),
    "a subscript that is shifted has a stride": (
        "a.c",
        """void f(int n, int level, double *x) {
            for (int i = 0; i < n; i++) x[(2 * i + 1) << level] *= 2; }""",
        [(["strided"], [], [])],
    ),
    "a zero that is added to at once is not cleared apart": (
        "a.f90",
        """subroutine f(n, x, y)
        real(8) :: x(n, 3), y(n)
        do i = 1, n
          y(i) = 0
          do k = 1, 3
            y(i) = y(i) + x(i, k)
          end do
        end do
        end""",
        [UNIT],
    ),
    "a boundary is two cells thick": (
        "a.f90",
        """subroutine f(n, m, a)
        real(8) :: a(n, m, m, 7)
        common /grid/ ks, ke, is, ie, js
        do iq = 1, 7
          do l = ks - 2, ke + 2
            do j = js - 2, js - 1
              do i = is - 2, ie + 2
                a(i, j, l, iq) = 2 * a(i, js, l, iq)
              end do
            end do
          end do
        end do
        end""",
        [([], [], [([], [], [UNIT])])],
    ),
    "a switch on the counter of a short loop": (
        "a.c",
        """int get(int); void put(int, int, int, int);
        void f(int n, const int *x) { int a = 0, b = 0, c = 0, d = 0;
            for (int i = 0; i < n; i++) {
                for (int k = 0; k <= 3; k++) { int v = get(x[i]);
                    switch (k) { case 0: a = v; break; case 1: b = v; break;
                                 case 2: c = v; break; case 3: d = v; break; } }
                put(a, b, c, d); } }""",
        [UNIT],
    ),
    "each field of a record has a fixed test of its own": (
        "a.f90",
        """subroutine f(n, v, c, k, l)
        real(8) :: v(3, n), c(3)
        do i = 1, n
          do j = 1, 3
            if (j /= k .and. j /= l) v(j, i) = v(j, i) - c(j)
          end do
        end do
        end""",
        [UNIT],
    ),
    "an index array is optional": (
        "a.c",
        """void f(int n, int *restrict y, const int *x, const int *at) {
            for (int i = 0; i < n; i++) y[i] = x[at ? at[i] : i]; }""",
        [(["indirect", "unit"], [], [])],
    ),
    "both parts of a complex number are read": (
        "a.f90",
        """subroutine f(n, z, r)
        complex(8) :: z(n)
        real(8) :: r(n)
        do i = 1, n
          r(i) = r(i) + abs(dble(z(i))) + abs(aimag(z(i)))
        end do
        end""",
        [UNIT],
    ),
    "a record is padded to its alignment": (
        "a.c",
        """struct P { double x, y, z; int id; };
        void f(int n, struct P *p, double h) {
            for (int i = 0; i < n; i++) {
                p[i].x *= h; p[i].y += h; p[i].z -= h; p[i].id = i; } }""",
        [UNIT],
    ),
    "a smallest edge is kept in memory": (
        "a.f90",
        """subroutine f(n, first, next, d, low)
        integer :: first(n), next(*)
        real(8) :: d(*), low
        do i = 1, n
          k = first(i)
          do while (k /= 0)
            d(k) = sqrt(d(k))
            if (d(k) < low) low = d(k)
            k = next(k)
          end do
        end do
        end""",
        [(["unit"], ["min"], [(["irregular"], ["min"], [])])],
    ),
    "a search keeps only the position of the best": (
        "a.c",
        """int f(int n, const double *x) { int at = 0;
            for (int i = 1; i < n; i++) if (x[i] < x[at]) at = i;
            return at; }""",
        [(["unit"], ["min"], [])],
    ),
    "a norm takes the maximum or a NaN": (
        "a.f90",
        """function f(n, x)
        real(8) :: f, x(n), t
        logical, external :: odd
        f = 0
        do i = 1, n
          t = abs(x(i))
          if (f < t .or. odd(x(i))) f = t
        end do
        end""",
        [(["unit"], ["max"], [])],
    ),
    "a character is compared with a blank": (
        "a.f90",
        """subroutine f(line, k)
        character(*) :: line
        do k = 1, len(line)
          if (line(k:k) /= ' ') exit
        end do
        end""",
        [UNIT],
    ),
    "a loop of a few whole vectors is a loop": (
        "a.f90",
        """subroutine f(x, y, z)
        real(8) :: x(64), y(64), z(64)
        do i = 1, 64
          y(i) = 3 * x(i) + y(i)
          z(i) = x(i) * z(i)
        end do
        end""",
        [UNIT],
    ),
    "lanes that are stored one by one keep their stride": (
        "a.c",
        """void f(const int *restrict x, int *restrict y) {
            for (int i = 0; i < 1000; i++)
                y[3 * i] = 3 * x[3 * i] + 1; }""",
        [(["strided"], [], [])],
    ),
    "a read sets its status": (
        "a.f90",
        """subroutine f(n, x)
        real(8) :: x(n)
        istat = 0
        read (5, *, iostat=istat) a
        if (istat /= 0) then
          do i = 1, n
            x(i) = 2 * x(i)
          end do
        end if
        end""",
        [UNIT],
    ),
}


test_every_level_gives = every_level_gives(CASES)
