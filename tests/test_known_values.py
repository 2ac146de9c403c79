"""What numbers alone decide is decided in every build, and what a callee may set is not known."""

import pytest
from support import build, normalised
from test_normal_forms import LEVELS, shape_at

UNIT = (["unit"], [], [])

OPTION = (
    "subroutine f(n, x, y)\n real(8) :: x(n), y(2, n)\n logical :: fine\n data fine /.true./\n"
    " if (fine) then\n do i = 1, n\n x(i) = 2 * x(i)\n end do\n else\n"
    " do i = 1, n\n y(1, i) = 2 * y(1, i)\n end do\n end if\n{}end\n"
)

CASES = {
    "an option that nothing sets chooses one branch": ("a.f90", OPTION.format(""), [UNIT]),
    "an option that a contained procedure sets keeps both": (
        "a.f90",
        OPTION.format(" call g(h)\ncontains\n subroutine h\n fine = .false.\n end subroutine\n"),
        [(["strided"], [], []), UNIT],
    ),
    "a static whose address is in a table keeps both": (
        "a.c",
        """static int fine = 1; int *options[] = {&fine};
        void f(int n, double *x) {
            if (fine) for (int i = 0; i < n; i++) x[i] *= 2;
            else for (int i = 0; i < n; i++) x[40 * i] *= 3; }""",
        [(["strided"], [], []), UNIT],
    ),
    "a counter that doubles ends after so many iterations": (
        "a.c",
        """unsigned f(unsigned x) {
            for (unsigned shift = 1; shift < 32; shift *= 2)
                x ^= x >> shift;
            return x; }""",
        [],
    ),
    "a short loop whose only test some paths skip is unrolled": (
        "a.c",
        """double g(double);
        double f(double t, const double *c, float *out) { double first = 0;
            for (int k = 0; k < 8; k++) {
                double v = g(c[2 * k] + t * c[2 * k + 1]);
                if (k == 0) first = v; else out[k] = v; }
            return first; }""",
        [],
    ),
    "a local array that nothing reads is not filled": (
        "a.f90",
        "subroutine f(n, x)\n real(8) :: x(n), w(500)\n do i = 1, n\n w(2 * i) = 3 * i\n end do\n"
        " do i = 1, n\n x(i) = 2 * x(i)\n end do\nend\n",
        [UNIT],
    ),
    "a local array that a callee gets is filled": (
        "a.f90",
        "subroutine f(n)\n real(8) :: w(500)\n do i = 1, n\n w(i) = 3 * i\n end do\n"
        " call g(1, 2, 3, 4, 5, 6, 7, w(2))\nend\n",
        [UNIT],
    ),
    "a local array that is printed is filled": (
        "a.f90",
        "subroutine f(n)\n real(8) :: w(500)\n do i = 1, n\n w(i) = 3 * i\n end do\n"
        " print *, w\nend\n",
        [UNIT],
    ),
    "a length in a COMMON block is what was read into it": (
        "a.f90",
        "subroutine f(x)\n real(8) :: x(*)\n common /sizes/ n\n n = 0\n read *, n\n"
        " do i = 1, n\n x(i) = 2 * x(i)\n end do\nend\n",
        [UNIT],
    ),
    "a global length is what scanf left in it": (
        "a.c",
        """#include <stdio.h>
        int n;
        void f(double *x) { n = 0; scanf("%d", &n);
            for (int i = 0; i < n; i++) x[i] *= 2; }""",
        [UNIT],
    ),
    "a maximum that only sizes an allocation is used": (
        "a.c",
        """#include <stdlib.h>
        struct block { int rows; }; struct block *get(int); void use(void *);
        void f(int n) { int most = 0;
            for (int k = 0; k < n; k++) { int r = get(k)->rows; if (r > most) most = r; }
            use(calloc(most, 8)); }""",
        [([], ["max"], [])],
    ),
}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("case", CASES)
def test_every_build_agrees(tmp_path, case, level):
    name, text, expected = CASES[case]
    assert sorted(shape_at(tmp_path, name, text, level)) == expected


def test_the_loop_of_a_branch_not_chosen_keeps_its_verdict(tmp_path):
    found = normalised(build(tmp_path, "a.f90", OPTION.format(""), "-g -O0"))["f"]
    assert sorted(loop.position.line for loop in found.compiled.loops) == [6, 10]
