"""A loop is the source's again where jump threading gave its paths other headers or counters."""

from test_lost_and_invented import UNIT
from test_normal_forms import every_level_gives

PLAIN = ([], [], [])

CASES = {
    "a merge whose one side skips the loop's test": (
        "a.c",
        """void f(long *all, const long *fresh, const long *place, long n, long m) {
            while (n != 0) {
                if (place[n - 1] == m) {
                    all[m + n - 1] = fresh[n - 1];
                    n--;
                } else {
                    all[m + n - 1] = all[m - 1];
                    m--;
                }
            } }""",
        [(["irregular"], [], [])],
    ),
    "a search that stops the program when it fails": (
        "a.f90",
        """subroutine f(n, m, names, masks, kinds)
        character(24) :: names(n), masks(m)
        integer :: kinds(n)
        outer: do i = 1, n
          do j = 1, m
            if (fits(names(i), masks(j))) then
              call note(i, j)
              cycle outer
            end if
          end do
          stop 90
        end do outer
        contains
        logical function fits(name, mask)
          character(24) :: name, mask
          fits = .false.
          do k = 1, 24
            if (name(k:k) /= mask(k:k) .and. mask(k:k) /= '#') return
          end do
          fits = .true.
        end function
        end""",
        [([], [], [PLAIN])],
    ),
    "a retry in a loop whose counter was spilled": (
        "a.f",
        """      subroutine f(n, names, x)
      character*3 names(n)
      character*120 line
      real*8 x(3, n)
      do i = 1, n
 10     read(5, '(a120)') line
        if (length(line) .eq. 0) goto 10
        read(line, *) names(i), (x(k, i), k = 1, 3)
      end do
      end
""",
        [([], [], [PLAIN])],
    ),
    "a retry that shares a reload with the loop around it": (
        "a.c",
        """#include <stdio.h>
        FILE *input;
        int is_digit_next(void) { char c = fgetc(input); ungetc(c, input); return c >= '0'; }
        int f(int *numbers) {
            int i;
            if (input == stdin) puts("numbers:");
            for (i = 0; i < 900; i++) {
                char c;
                while (' ' == (c = fgetc(input)));
                ungetc(c, input);
                if (is_digit_next()) fscanf(input, "%d", &numbers[i]);
                else break;
            }
            return i; }""",
        [([], [], [PLAIN])],
    ),
    "a short loop over the children of a node": (
        "a.c",
        """struct node { struct node **children; };
        void leaf(struct node *);
        static int has_child(struct node *n, unsigned i) { return n->children && n->children[i]; }
        void f(struct node *node, unsigned depth, unsigned most) {
            if (depth < most) {
                for (unsigned i = 0; i < 8; i++) {
                    if (has_child(node, i)) {
                        f(node->children[i], depth + 1, most);
                    }
                }
            } else leaf(node); }""",
        [],
    ),
    "a short loop whose cases each know their counter": (
        "a.c",
        """int size(int, int), sign(void);
        void use(int, int, int);
        void f(int n, int s) {
            for (int k = 0; k < 4; k++) {
                int a, b, c;
                switch (k) {
                case 0: a = n; b = s; c = 0; break;
                case 1: a = n + 2; b = s; c = 0; break;
                case 2: a = n + 1; b = s - 1; c = sign(); break;
                case 3: a = n + 1; b = s + 1; c = sign(); break;
                }
                int up = size(a, b), down = size(b, c);
                if (up > 0 && down > 0) {
                    if (k <= 1) use(up, down, 1);
                    else use(down, up, c);
                }
            } }""",
        [],
    ),
    "a short loop that skips its test after a warning": (
        "a.c",
        """#include <math.h>
        int f(double m, double e, double *root) {
            int status = 0, k = 0;
            double x = m, step = 1;
            while (k < 10 && fabs(step) > 1e-12) {
                step = (m - x + e * sin(x)) / (1 - e * cos(x));
                x += step;
                k++;
                if (k == 9) status = 2;
            }
            *root = x;
            return status; }""",
        [],
    ),
    "a pointer to an optional array is a counter": (
        "a.c",
        """struct mesh { float mean, scale; long rest[5]; };
        void f(int n, const struct mesh *mesh, const struct mesh *weights, int rows, float *x) {
            const struct mesh *w = weights;
            for (int m = 0; m < n; m++, mesh++) {
                if (mesh->mean <= -1e30) {
                    if (weights) w++;
                    continue;
                }
                if (weights) {
                    for (int y = rows; y--;) x[y] *= w->scale;
                    w++;
                } else
                    for (int y = rows; y--;) x[y] += mesh->scale;
            } }""",
        [(["strided"], [], [UNIT, UNIT])],
    ),
    "a minimum under a compound test": (
        "a.f90",
        """subroutine f(n, t, z, level, old, new, place)
        real :: t(n), z(n), level
        integer :: place
        best = 1e9
        do k = 1, n - 1
          if ((t(k) >= level .and. t(k+1) <= level) .or. (t(k) <= level .and. t(k+1) >= level)) then
            a = abs(level - t(k))
            b = abs(level - t(k+1))
            c = a + b
            if (c < 1e-5) then
              a = 0.5
              b = 0.5
              c = 1
            end if
            guess = (z(k) * b + z(k+1) * a) / c
            if (abs(guess - old) < best) then
              best = abs(guess - old)
              new = guess
              place = k
            end if
          end if
        end do
        end""",
        [(["unit"], ["min"], [])],
    ),
    "what an unswitched test reads is still read": (
        "a.c",
        """void f(int n, int m, const int *row, const int *limit, const int *column, double **a) {
            for (int i = 0; i < n; i++) {
                int outside = limit[row[i]] < i;
                for (int j = 0; j < m; j++)
                    if (outside || column[j] > 3) a[i][j] = 0.5;
            } }""",
        [(["indirect", "unit"], [], [UNIT])],
    ),
    "a sum of as many steps as an inner loop takes": (
        "a.c",
        """int f(int n) {
            int m = n, total = 0;
            for (int j = 2; j <= n; j++)
                while (m % j == 0) { m /= j; total += j; }
            return total; }""",
        [([], ["+"], [PLAIN])],
    ),
}


test_every_level_gives = every_level_gives(CASES)
