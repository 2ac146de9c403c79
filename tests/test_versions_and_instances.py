"""Loops that the optimiser keeps in several versions, and templates in several instances."""

from test_lost_and_invented import UNIT
from test_normal_forms import every_level_gives

CASES = {
    "a permutation that may be absent": (
        "a.c",
        """void f(int n, int *restrict p, int *restrict given, int *restrict q) {
        for (int k = 0; k < n; k++)
            q[k] = 0;
        for (int k = 0; k < n; k++)
            p[k] = given == 0 ? k : given[k];
        }""",
        [UNIT, UNIT],
    ),
    "two fields that are swapped": (
        "a.c",
        """typedef struct { int n[3]; char w[3]; } Facet;
        void f(int n, Facet *a, float *x) {
        for (int i = 0; i < n; i++) {
            int t = a[i].n[1]; a[i].n[1] = a[i].n[2]; a[i].n[2] = t;
            x[i] *= 2; } }""",
        [(["strided", "unit"], [], [])],
    ),
    "a byte that is stuffed": (
        "a.c",
        """unsigned char *f(int n, unsigned char *b, unsigned long v) {
        while (n >= 8) {
            n -= 8;
            unsigned char t = v >> n;
            b[0] = t; b[1] = t >> 1;
            b -= -2 + (t < 255); }
        return b; }""",
        [UNIT],
    ),
    "a string that is shifted": (
        "a.f90",
        """subroutine f(given)
        character(128) :: given, line
        line = given
        do k = 1, 128
        if (line(1:1) /= ' ') exit
        line = line(2:128)
        end do
        call g(line)
        end""",
        [([], [], [])],
    ),
    "a local template of one to three dimensions": (
        "a.cpp",
        """template <int D> static void f(int n, float (*x)[3], const float *v) {
        for (int i = 0; i < n; i++)
            for (int d = 0; d < D; d++)
                x[i][d] -= v[d]; }
        void g(int d, int n, float (*x)[3], const float *v) {
        if (d == 1) f<1>(n, x, v);
        else if (d == 2) f<2>(n, x, v);
        else f<3>(n, x, v); }""",
        [UNIT],
    ),
    "a stack that is a member": (
        "a.cpp",
        """#include <vector>
        struct M { std::vector<int> k; std::vector<double> v; };
        void f(M &m, int *next) {
        while (!m.k.empty()) {
            int i = m.k.back();
            m.k.pop_back();
            for (int j = 0; j < i; j++)
                if (next[j] < 0)
                    m.k.push_back(j); } }""",
        [([], [], [UNIT])],
    ),
    "an iterator that erases": (
        "a.cpp",
        """#include <vector>
        struct M { std::vector<int> k; std::vector<double> v; };
        void f(M &m) {
        for (auto it = m.k.begin(); it != m.k.end();) {
            if (*it < 0)
                it = m.k.erase(it);
            else
                ++it; } }""",
        [(["irregular"], [], [])],
    ),
    "flags for the first few": (
        "a.f90",
        """subroutine f(n,k,s,x)
        logical s(n)
        real*8 x(n)
        do j=1,n
        x(j)=0
        end do
        do j=1,n
        if (j<=k) then
        s(j)=.true.
        else
        s(j)=.false.
        end if
        end do
        end""",
        [UNIT],
    ),
    "sums whose number is a product": (
        "a.f90",
        """subroutine f(l,m,g,a,x)
        real(8) g(l*l,m),a(100,m),x(m)
        do k=1,m
        do i=1,l*l
        g(i,k)=0
        do j=1,m
        g(i,k)=g(i,k)+a(i,j)*x(j)
        end do
        end do
        end do
        end""",
        [([], [], [(["unit"], [], [(["strided", "unit"], ["+"], [])])])],
    ),
    "array statements that tests choose among": (
        "a.f90",
        """subroutine f(n, k, y, r, g, s)
        real(8) :: y(n), g(n), s
        real :: r(n)
        if (k > 0) then
        y = r
        else if (k < 0) then
        y = 1
        else
        y = g * s
        end if
        end""",
        [UNIT, UNIT, UNIT],
    ),
    "the sums of the odd and of the even elements": (
        "a.f90",
        """subroutine f(n, y, s)
        real(8) :: y(n), s
        s = sum(y(1:n:2)) - sum(y(2:n:2))
        end""",
        [(["strided"], ["+"], []), (["strided"], ["+"], [])],
    ),
    "a conversion on the line of a call": (
        "a.f90",
        """subroutine f(n, y, r)
        real(8) :: y(n)
        real :: r(n)
        read(1) r; y = r
        end""",
        [UNIT],
    ),
    "an inlined kernel's variable that shares its slot with another's array": (
        "a.c",
        """int get(int *), fill(char *);
        static int header(void) { char text[64]; return fill(text) + text[3]; }
        static int f(int n, int *seen) {
            int index = 0;
            for (int i = 0; i < n; i++) {
                if (!get(&index))
                    return 1;
                if (seen[index])
                    seen[index] = 0; }
            return 0; }
        int g(int n, int *seen) { return n < 0 ? header() : f(n, seen); }""",
        [(["irregular"], [], [])],
    ),
}

test_every_level_gives_the_shape = every_level_gives(CASES)
