"""An iteration that is skipped or treated apart leaves its loop as it is."""

from test_lost_and_invented import UNIT, UNIT_SUM
from test_normal_forms import every_level_gives

STRIDED = (["strided"], [], [])

CASES = {
    "the centre among eight neighbours": (
        "a.c",
        """void f(int n, int m, double *u, double *v) {
            for (int i = 1; i < n; i++)
                for (int j = 1; j < m; j++) { double s = 0;
                    for (int p = -1; p <= 1; p++)
                        for (int q = -1; q <= 1; q++) {
                            if (p == 0 && q == 0) continue;
                            if (i + p < 0 || j + q >= m) continue;
                            s += u[(i + p) * m + j + q]; }
                    v[i * m + j] = s; } }""",
        [([], [], [UNIT])],
    ),
    "the middle weight of a filter": (
        "a.f90",
        """subroutine f(n, c, w)
        real(8) :: c, w(n), x
        if (mod(n, 2) == 0 .or. n < 3) return
        m = (n - 1) / 2
        do k = -m, m
          if (k == 0) then
            w(m + 1) = 2 * c
          else
            x = real(k, 8)
            w(k + m + 1) = sin(c * x) / x * sin(x / m)
          end if
        end do
        end""",
        [UNIT],
    ),
    "a range that a test cuts in two": (
        "a.f90",
        """subroutine f(l, w, c)
        real(8) :: w(-l:l, 0:l), c
        do n = 0, l
          do m = -n, n
            if (m == 0) then
              w(m, n) = c
            else if (m > 0) then
              w(m, n) = cos(m * c)
            else
              w(m, n) = sin(m * c)
            end if
          end do
        end do
        end""",
        [([], [], [UNIT])],
    ),
    "a pointer that the first iteration may hold back": (
        "a.c",
        """void f(int n, int m, const double *a, double *b, const int *skip) {
            for (int i = 0; i < n; i++) {
                if (i == 0 && skip[0]) b -= m;
                else b[0] = a[i];
                b[m] = 0.5 * (a[i] + a[i + 1]);
                b += 2 * m; } }""",
        [(["strided", "unit"], [], [])],
    ),
    "the pairs of a triangle are counted by its bounds": (
        "a.c",
        """void fail(void);
        int f(int lo, int hi, int first, int last, int **set) { int count = 0;
            for (int i = lo; i <= hi; i++)
                for (int j = first > i ? first : i; j <= last; j++) {
                    set[i][j] = 1;
                    count++; }
            return count; }""",
        [(["unit"], [], [UNIT])],
    ),
    "a count that is left in memory moves no subscript": (
        "a.c",
        """struct Pool { int used; void **a, **b; }; void *make(void);
        void f(struct Pool *p, int n) {
            for (int i = p->used + 1; i <= n; i++) {
                if (!(p->a[i] = make())) break;
                p->b[i] = p->a[i];
                p->used = i; } }""",
        [UNIT],
    ),
    "the rest after blocks that were unrolled by hand": (
        "a.c",
        """void f(float *y, const float *x, float g, int n) { int i, whole = n & 0xFFFC;
            for (i = 0; i < whole; i += 4) {
                y[i] = g + x[i];
                y[i + 1] = g + x[i + 1];
                y[i + 2] = g + x[i + 2];
                y[i + 3] = g + x[i + 3]; }
            for (; i < n; i++)
                y[i] = g + x[i]; }""",
        [UNIT],
    ),
    "a search that only divides": (
        "a.c",
        """#include <math.h>
        int f(int n) { unsigned most = sqrtf(n);
            if (n == 2) return 1;
            if (!(n & 1)) return 0;
            for (unsigned i = 3; i <= most; i += 2)
                if (n % i == 0) return 0;
            return 1; }""",
        [([], [], [])],
    ),
    "a flag that alternates and is read": (
        "a.c",
        """unsigned next(void);
        void f(int n, unsigned short *y) { int left = 0; unsigned bits = 0;
            for (int i = 0; i < n; i++) {
                if (!left) { bits = next(); left = 1; }
                else { bits >>= 16; left -= 1; }
                y[i] = bits; } }""",
        [UNIT],
    ),
    "a checksum that is only printed": (
        "a.c",
        """#include <stdio.h>
        void f(const char *text, char *out) { int sum = 0;
            for (const char *p = text; *p; p++)
                sum ^= *p;
            snprintf(out, 8, "%02X", sum & 0x7f); }""",
        [(["unit"], ["^"], [])],
    ),
    "the position of the largest, kept from 0 and from 1": (
        "a.f90",
        """subroutine f(n, e, g, best, s)
        real(8) :: e(n), g(n), s
        integer :: best
        ip = 1
        t = 0
        do i = 1, n
          if (e(i) > e(ip)) ip = i
          s = s + g(i) + e(i)**2
        end do
        best = ip
        end""",
        [(["unit"], ["+", "max"], [])],
    ),
    "a forall goes along its first dimension": (
        "a.f90",
        """subroutine f(n, m, q, r, c)
        real(8) :: q(m, n), r(m, n), c(n)
        forall (i = 1:n, k = 1:m) r(k, i) = c(i) * q(k, i)
        end""",
        [(["unit"], [], [UNIT])],
    ),
    "a forall of two statements reads no diagonal": (
        "a.f90",
        """subroutine f(n, m, q, p, r, c)
        real(8) :: q(m, 0:n), p(m, n), r(m, n), c(0:n)
        forall (k = 1:m, i = 1:n)
          q(k, i) = q(k, i) - c(i) * p(k, i)
          q(k, i - 1) = q(k, i - 1) - c(i - 1) * r(k, i)
        end forall
        end""",
        [(["unit"], [], [UNIT])],
    ),
    "a sum of the last iteration is not the outer loop's": (
        "a.f90",
        """subroutine f(q)
        common /c/ tau(13), tq, h, nq, nw
        real*8 em(13), tau, tq, h, hs, s, cs, q
        hs = h
        do i = 1, 13
          em(i) = 0
        end do
        em(1) = 1
        do j = 1, nq - 1
          if (j .eq. nq - 1 .and. nw .eq. 1) then
            s = 1
            cs = 0
            do i = 1, nq - 1
              cs = cs + s * em(i) / real(i + 1)
              s = -s
            end do
            tq = em(nq - 1) / cs
          end if
          do k = j + 1, 2, -1
            em(k) = em(k) + em(k - 1) * h / hs
          end do
          hs = hs + tau(j)
        end do
        q = em(nq)
        end""",
        [(["unit"], [], [UNIT, UNIT_SUM])],
    ),
    "an unsigned counter is gathered lane by lane": (
        "a.c",
        """float f(unsigned first, unsigned last, const float *w) { float s = 0;
            for (unsigned i = first; i != last; i++)
                s += w[i] > 0 ? w[i] : -w[i];
            return s; }""",
        [UNIT_SUM],
    ),
}


test_every_level_gives = every_level_gives(CASES)
