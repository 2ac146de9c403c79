"""Which accesses count as a loop's, and with which stride, does not depend on the build."""

import pytest
from support import build, normalised
from test_normal_forms import LEVELS, every_level_gives, shape_at

UNIT = (["unit"], [], [])

CASES = {
    "the table of a switch is no array of the loop's": (
        "a.c",
        """void f(int n, const int *kind, double *x, double h) {
            for (int i = 0; i < n; i++)
                switch (kind[i]) {
                case 0: case 3: break;
                case 1: case 2: x[i] *= h; break;
                case 4: x[i] += h; break;
                case 5: x[i] /= h; break; } }""",
        [UNIT],
    ),
    "nor is the table that a switch of values becomes": (
        "a.c",
        """void f(int n, const int *kind, int *corners) {
            for (int i = 0; i < n; i++) { int count;
                switch (kind[i]) {
                case 0: count = 3; break; case 1: count = 4; break; case 2: count = 8; break;
                case 3: count = 6; break; case 4: count = 20; break; case 5: count = 10; break;
                default: count = 0; }
                corners[i] = count; } }""",
        [UNIT],
    ),
    "a bit reversal swaps with an irregular place": (
        "a.c",
        """void f(unsigned long n, double *x) {
            unsigned long mate = 0;
            for (unsigned long i = 0; i < n - 1; i++) {
                unsigned long bit = n / 2;
                if (i < mate) {
                    double kept = x[i];
                    x[i] = x[mate];
                    x[mate] = kept; }
                while (bit <= mate) {
                    mate -= bit;
                    bit /= 2; }
                mate += bit; } }""",
        [(["irregular", "unit"], [], [([], [], [])])],
    ),
    "three words of four fill a record": (
        "a.c",
        """struct side { int next[3]; char turn[4]; };
        void f(int n, struct side *s) {
            for (int i = 0; i < n; i++) {
                s[i].next[0] = -1; s[i].next[1] = -1; s[i].next[2] = -1; } }""",
        [UNIT],
    ),
    "the modulus of a single-precision number reads both its parts": (
        "a.f90",
        """subroutine f(n, z, centre, far)
        complex :: z(n), centre
        do i = 1, n
          far = max(far, abs(z(i) - centre))
        end do
        end""",
        [(["unit"], ["max"], [])],
    ),
    "less, equal and greater leave no fourth way": (
        "a.f90",
        """subroutine f(na, nb, a, b, c, most, k)
        integer :: a(na), b(nb), c(*)
        i = 1; j = 1; m = 1
        5 continue
        ka = most
        if (i <= na) ka = a(i)
        kb = most
        if (j <= nb) kb = b(j)
        if (ka == kb) then
          c(m) = ka
          i = i + 1; j = j + 1; m = m + 1
        else if (ka < kb) then
          c(m) = ka
          i = i + 1; m = m + 1
        else if (ka > kb) then
          c(m) = kb
          j = j + 1; m = m + 1
        end if
        if (i <= na .or. j <= nb) goto 5
        k = m
        end""",
        [(["irregular", "unit"], [], [])],
    ),
    "an element that a callee may change is compared anew": (
        "a.c",
        """void shrink(int *);
        void f(int left, int *todo, int *size) {
            while (left > 0) { int at = todo[--left], old = size[at];
                shrink(size);
                if (size[at] == 1 && old > 1) todo[left++] = at + 1; } }""",
        [(["irregular"], [], [])],
    ),
    "an element that an inner loop changes is compared anew": (
        "a.c",
        """int f(int n, int m, int *level, const int *rain, int most) { int spilled = 0;
            for (int i = 0; i < n; i++)
                if (level[i] < most) {
                    for (int j = 0; j < m; j++) level[i] += rain[j];
                    if (level[i] > most) spilled += 2; }
            return spilled; }""",
        [(["unit"], ["+"], [(["unit"], ["+"], [])])],
    ),
    "an array that grows keeps its stride": (
        "a.cpp",
        """struct List { long size, room; double *items;
            void grow(long least) { double *more = new double[2 * least];
                for (long k = 0; k < size; k++) more[k] = items[k] + 1;
                delete[] items; items = more; room = 2 * least; }
            void add(double x) { if (size == room) grow(size + 1); items[size] = x; size++; } };
        void f(int n, const double *x, List &to) { to.size = 0;
            for (int i = 0; i < n; i++)
                to.add(x[i]); }""",
        [UNIT],
    ),
    "a count is no argument of the output after it": (
        "a.f90",
        """subroutine f(n, x, bad)
        real(8) :: x(n)
        integer :: bad
        do i = 1, n
          if (x(i) < 0) then
            bad = bad + 1
            write (6, *) x(i)
          end if
        end do
        end""",
        [(["unit"], ["+"], [])],
    ),
    "a loop that only steps until a kernel agrees is kept": (
        "a.cpp",
        """struct Grid { int count, *primes; int fits(int); int f(int); };
        int Grid::fits(int n) { int i;
            while (n > 1) {
                for (i = 0; i < count; i++)
                    if (n % primes[i] == 0) { n /= primes[i]; break; }
                if (i == count) return 0; }
            return 1; }
        int Grid::f(int n) {
            while (!fits(n)) n++;
            return n; }""",
        [([], [], [])],
    ),
    "the last statement of a nest stays in it": (
        "a.f90",
        """subroutine f(n, m, a, most)
        real(8) :: a(n, m), most(n)
        do j = 1, n
          do k = 1, m
            a(j, k) = 2 * a(j, k)
          end do
          most(j) = 0
        end do
        end""",
        [(["unit"], [], [(["strided"], [], [])])],
    ),
    "a sum of differences is one loop": (
        "a.f90",
        """subroutine f(n, edge, width)
        real(8) :: edge(n), width, total
        total = 0
        do i = 1, n - 1
          total = total + edge(i + 1) - edge(i)
        end do
        width = total
        end""",
        [(["unit"], ["+"], [])],
    ),
}


test_every_level_gives = every_level_gives(CASES)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_both_ends_of_a_loop_of_five_may_come_from_one_choice(level, tmp_path):
    text = """subroutine f(n, first, u, r)
        real(8) :: u(n), r(n)
        integer :: first
        m = first
        if (m + 4 > n) m = n - 4
        do i = m, m + 4
          u(i) = exp(r(m) - r(i))
        end do
        end"""
    assert shape_at(tmp_path, "a.f90", text, level) == []


@pytest.mark.parametrize("level", LEVELS)
def test_a_field_is_stored_once(level, tmp_path):
    text = """struct flux { double a, b, c, d; };
    struct state { double mass, a, b, c, d, e, f, g; };
    void f(int n, struct flux *x, struct flux *y, const struct state *u, double (*v)[3], double h) {
        for (int i = 0; i < n; i++) {
            x[i].a = h;
            x[i].b = h;
            x[i].c = h;
            x[i].d = h;
            y[i].a = h;
            y[i].b = h;
            y[i].c = h;
            y[i].d = h;
            v[i][0] = u[i].a / u[i].mass;
            v[i][1] = u[i].b / u[i].mass;
            v[i][2] = u[i].c / u[i].mass; } }"""
    code = normalised(build(tmp_path, "a.c", text, f"-g {level}"))["f"].code
    assert code.count("= n0;") == 8
