"""Vector code may take the line of the statement before, and a last value look like a sum."""

from test_lost_and_invented import UNIT, UNIT_SUM
from test_normal_forms import every_level_gives

CASES = {
    "a masked store after an array statement": (
        "a.f90",
        """subroutine f(n, m, k, q, s, x, y, u)
        real(8) :: q, s, x(n), y(n), u(n, m)
        x = exp(u(:, k))
        do i = 1, n
        if (u(i, 1) > s) y(i) = s
        end do
        end""",
        [UNIT, UNIT],
    ),
    "a count after a fill": (
        "a.f90",
        """subroutine f(n, m, k, q, s, x, y, u)
        real(8) :: q, s, x(n), y(n), u(n, m)
        x = s
        k = count(x > q)
        end""",
        [UNIT, UNIT_SUM],
    ),
    "the last of many sums": (
        "a.f90",
        """subroutine f(n, m, k, q, s, x, y, u)
        real(8) :: q, s, x(n), y(n), u(n, m)
        do j = 1, m
        q = 4 * q
        s = sum(u(:, j))
        end do
        end""",
        [([], [], [UNIT_SUM])],
    ),
    "an extreme in each step": (
        "a.f90",
        """subroutine f(n, m, k, q, s, x, y, u)
        real(8) :: q, s, x(n), y(n), u(n, m)
        do j = 1, m
        do i = 1, n
        if (k > 0) x(i) = 2 * u(i, j)
        end do
        q = minval(y)
        end do
        end""",
        [([], [], [UNIT, (["unit"], ["min"], [])])],
    ),
    "bits that a nest gathers": (
        "a.c",
        """int f(int n, int m, short *bits) {
        int c = 0;
        for (int k = 0; k < m; k++)
            for (int i = 0; i < n; i++)
                c |= bits[i];
        return c; }""",
        [([], ["|"], [(["unit"], ["|"], [])])],
    ),
}

test_every_level_gives_the_shape = every_level_gives(CASES)
