"""The optimiser's copies of a loop are one loop, and two loops of the source are two."""

from test_normal_forms import every_level_gives

UNIT = (["unit"], [], [])

CASES = {
    "two searches of one statement": (
        "a.f90",
        """logical function f(n, share)
        real(8) :: share(n)
        f = any(share > 1) .or. any(share < 0)
        end""",
        [UNIT, UNIT],
    ),
    "two searches for one value, above and below it": (
        "a.f90",
        """logical function f(n, heat)
        real :: heat(n)
        f = any(heat > 273.15) .and. any(heat < 273.15)
        end""",
        [UNIT, UNIT],
    ),
    "two searches of a matrix in one statement": (
        "a.f90",
        """logical function f(n, m, share)
        real(8) :: share(n, m)
        f = any(share > 1) .or. any(share < 0)
        end""",
        [([], [], [UNIT]), ([], [], [UNIT])],
    ),
    "sums of two columns in one statement": (
        "a.f90",
        """real(8) function f(n, v)
        real(8) :: v(3, n)
        f = sum(v(1, :)) * sum(v(2, :))
        end""",
        [(["strided"], ["+"], []), (["strided"], ["+"], [])],
    ),
    "a loop that is split at the diagonal keeps its packed subscript": (
        "a.f90",
        """subroutine f(n, packed, full)
        real(8) :: packed(*), full(n, n)
        do i = 1, n
          do j = 1, n
            if (j > i) then
              k = j * (j - 1) / 2 + i
            else
              k = i * (i - 1) / 2 + j
            end if
            full(j, i) = packed(k)
          end do
        end do
        end""",
        [([], [], [(["irregular", "unit"], [], [])])],
    ),
    "a loop that is split at its first and last layers": (
        "a.f90",
        """subroutine f(top, last, depth, heat, slope, flux)
        integer :: top
        real :: depth(top:last), heat(top:last), slope(top:last), flux(top:last)
        do k = top, last
          if (k == top) then
            slope(k) = (heat(k) - heat(k + 1)) / depth(k + 1)
          else if (k < last) then
            slope(k) = (heat(k) - heat(k + 1)) / (depth(k - 1) - depth(k + 1))
            flux(k) = slope(k) - slope(k - 1)
          else if (k == last) then
            flux(k) = -slope(k - 1)
          end if
        end do
        end""",
        [UNIT],
    ),
    "a sum that was given a loop of its own": (
        "a.f90",
        """subroutine f(n, at, grid, found, slope, norm)
        real(8) :: grid(*), found(n), slope(n), norm
        integer :: at(n)
        norm = 0
        do i = 1, n
          found(i) = grid(at(i))
          norm = norm + slope(i)**2
        end do
        end""",
        [(["indirect", "unit"], ["+"], [])],
    ),
    "a statement that became memset in a loop with other work": (
        "a.f90",
        """subroutine f(n, x, y, z)
        real(8) :: x(n), y(n), z(n)
        do i = 1, n
          x(i) = 0
          y(i) = sqrt(z(i))
        end do
        end""",
        [UNIT, UNIT],
    ),
    "an inner sum with a version for unit stride": (
        "a.f90",
        """subroutine f(thick, depth)
        real, pointer :: thick(:)
        real :: depth(*)
        do i = 1, size(thick)
          above = 0
          do j = 1, i - 1
            above = above + thick(j)
          end do
          depth(i) = above
        end do
        end""",
        [(["unit"], [], [(["strided"], ["+"], [])])],
    ),
    "a clean-up loop that is vectorised too": (
        "a.c",
        """void f(int n, double a, const double *restrict x, double *restrict y) {
            int i;
            for (i = 0; i < (n & ~3); i += 4) {
                y[i] += a * x[i];
                y[i + 1] += a * x[i + 1];
                y[i + 2] += a * x[i + 2];
                y[i + 3] += a * x[i + 3]; }
            for (; i < n; i++)
                y[i] += a * x[i]; }""",
        [UNIT],
    ),
    "clones for two options have both loops between them": (
        "a.c",
        """static __attribute__((noinline)) void f(int n, double *x, double *y, int way) {
            if (way == 1)
                for (int i = 0; i < n; i++)
                    x[i] = 2 * y[i] + 1;
            else
                for (int i = 0; i < n; i++)
                    y[i] = x[3 * i] * x[3 * i]; }
        void up(int n, double *x, double *y) { for (int t = 0; t < n; t++) f(n, x, y, 1); }
        void down(int n, double *x, double *y) { for (int t = 0; t < n; t++) f(n, x, y, 2); }""",
        [UNIT, (["strided", "unit"], [], [])],
    ),
    "fixed rows that became runs of vectors": (
        "a.f90",
        """subroutine f(wet, full, share)
        real(8) :: wet(96, 48), full(96, 48), share(96, 48)
        wet = share * full
        end""",
        [([], [], [UNIT])],
    ),
    "fixed rows of complex numbers": (
        "a.f90",
        """subroutine f(wave, filter)
        complex(8) :: wave(31, 32)
        real(8) :: filter(31, 32)
        wave = wave * filter
        end""",
        [([], [], [UNIT])],
    ),
    "the squares of a small matrix are no loop": (
        "a.f90",
        """subroutine f(turn, all, k)
        real(8) :: turn(3, 3), all(3, 3, 20), work(3, 3)
        do i = 1, 3
          do j = 1, 3
            work(i, j) = 0
            do l = 1, 3
              work(i, j) = work(i, j) + turn(i, l) * all(l, j, k)
            end do
          end do
        end do
        all(:, :, k) = work
        end""",
        [],
    ),
    "allocating a matrix is no loop": (
        "a.f90",
        """subroutine f(n, m, a, b, c)
        real(8), allocatable :: a(:, :, :), b(:, :, :), c(:, :, :)
        allocate(a(n, m, 3), b(n, m, 4), c(m, n, 5))
        end""",
        [],
    ),
    "clearing a large structure is no loop": (
        "a.c",
        """struct note { int level; char text[1024]; const char *file; int line; };
        void send(struct note *);
        static void complain(int line) {
            struct note note = {.level = 3, .file = __FILE__, .line = line};
            send(&note); }
        void f(int n, const double *times) {
            for (int i = 1; i < n; i++)
                if (times[i] < times[i - 1]) {
                    struct note note = {.level = 2, .file = __FILE__, .line = 7};
                    send(&note); }
            if (n < 0) complain(n); }""",
        [UNIT],
    ),
    "an implied loop with a saved counter is no loop": (
        "a.f90",
        """subroutine f(n, x)
        real(8) :: x(n)
        integer, save :: i
        write (6, '(10f8.3)') (x(i), i = 1, n)
        end""",
        [],
    ),
}


test_every_level_gives = every_level_gives(CASES)
