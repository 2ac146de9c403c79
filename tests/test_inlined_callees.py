"""A function has the same loops, whichever of its callees the compiler put into it."""

import pytest
from support import build, normalised
from test_normal_forms import LEVELS, shape, shape_at

UNIT = (["unit"], [], [])

CASES = {
    "a loop made only of an iterator's code is its caller's": (
        "a.cpp",
        """struct Cell { Cell *next; long *mark; };
        struct Walk { Cell *at, *end; bool over;
            long *first(Cell *a, Cell *b) { at = a; end = b; over = a == b; return at->mark; }
            long *step() { at = at->next; if (at == end) over = true; return at->mark; } };
        inline void clear(long *mark) { *mark = 0; }
        void f(Cell *a, Cell *b) { Walk walk;
            long *mark = walk.first(a, b);
            while (!walk.over) {
                clear(mark);
                mark = walk.step();
            } }""",
        [(["irregular"], [], [])],
    ),
    "a helper is read in its caller, also with a kernel inlined into it": (
        "a.c",
        """static double gap(int n, const double *p, const double *q) { double s = 0;
            for (int k = 0; k < n; k++)
                s += (p[k] - q[k]) * (p[k] - q[k]);
            return s; }
        __attribute__((noinline)) void note(int n, double *p, double *q, double *out) {
            *out = gap(n, p, q); }
        void f(int m, int n, double *p, double *q, double *out) {
            for (int i = 0; i < m; i++)
                note(n, p + i * n, q, out + 40 * i); }""",
        [(["strided"], [], [])],
    ),
    "a helper that calls std::fill has a loop of its own": (
        "a.cpp",
        """#include <algorithm>
        inline void wipe(int n, double *x) { std::fill(x, x + n, 0.0); }
        void f(int n, double *x, double *y) { wipe(n, y);
            for (int i = 0; i < n; i++)
                x[i] *= 2; }""",
        [UNIT],
    ),
    "a recursive call is one, however deep it was inlined": (
        "a.c",
        """struct node { int count; struct node *child[4]; };
        int f(struct node *node) { int total = 1;
            if (node->count > 2)
                for (int i = 0; i < 4; i++)
                    if (node->child[i])
                        total += f(node->child[i]);
            return total; }""",
        [],
    ),
    "a last recursive call is no loop, though others follow it": (
        "a.c",
        """struct node { int split; double low, *w; struct node *side[2]; };
        void f(struct node *node, int n, double *sum) {
            if (node->low > sum[n]) return;
            if (node->split < 0) {
                for (int d = 0; d < n; d++)
                    sum[d] += node->w[d];
                return; }
            f(node->side[0], n, sum);
            f(node->side[1], n, sum); }""",
        [UNIT],
    ),
    "what a container reads of itself is no access of the loop": (
        "a.cpp",
        """#include <vector>
        void f(int n, const int *to, std::vector<std::vector<int>> &rows) {
            for (int i = 0; i < n; i++)
                rows[i].push_back(2 * to[i]); }""",
        [UNIT],
    ),
    "a container that is emptied in place is still a call": (
        "a.cpp",
        """#include <vector>
        void f(int n, double *x, std::vector<std::vector<int>> &rows) {
            for (int i = 0; i < n; i++) {
                x[i] *= 2;
                rows[i].resize(0); } }""",
        [UNIT],
    ),
    "an array section is copied for a callee that was inlined": (
        "a.f90",
        "module m\ncontains\nreal(8) function length(p)\n real(8), intent(in) :: p(3)\n"
        " length = sqrt(p(1)**2 + p(2)**2 + p(3)**2)\nend function\n"
        "subroutine f(x, r)\n real(8) :: x(:, :), r(100)\n do i = 1, size(x, 1)\n"
        " r(i) = length(x(i, :))\n end do\nend subroutine\nend module\n",
        [UNIT],
    ),
}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("case", CASES)
def test_every_build_agrees(tmp_path, case, level):
    name, text, expected = CASES[case]
    assert shape_at(tmp_path, name, text, level) == expected


def test_a_kernel_that_only_exists_inlined_has_its_short_loop_unrolled(tmp_path):
    text = """long wrap(long, long);
    static void fold(long *at, const long *size) {
        for (int i = 0; i < 3; i++)
            at[i] = wrap(at[i], size[i]); }
    void f(long *at, const long *size) { fold(at, size); }"""
    kernel = normalised(build(tmp_path, "a.c", text, "-g -O2"))["fold"]
    assert kernel.function.inlined_into == "f"
    assert (len(kernel.compiled.loops), kernel.facts.loops) == (1, ())
    assert kernel.code.count("callee(") == 3


def test_a_destructor_is_read_from_the_variant_that_does_not_free(tmp_path):
    text = """struct Pool { int n; double **rows; virtual ~Pool(); };
    void release(double *);
    Pool::~Pool() {
        for (int i = 0; i < n; i++)
            release(rows[i]); }"""
    result = normalised(build(tmp_path, "a.cpp", text, "-g -O2"))["~Pool"]
    assert shape(result.facts.loops) == [UNIT]
    assert "free" not in result.code


@pytest.mark.parametrize("level", LEVELS)
def test_a_function_with_only_a_split_off_part_of_its_own_has_all_its_loops(tmp_path, level):
    text = """#include <stdio.h>
    #include <stdlib.h>
    static void f(int n, double *x, int wrong) {
        for (int i = 0; i < n; i++) x[i] *= 2;
        if (!wrong) return;
        fprintf(stderr, "%d", n); fprintf(stderr, "%d", wrong); fprintf(stderr, "%f", x[0]);
        fprintf(stderr, "%f", x[1]); fprintf(stderr, "%f", x[2]); exit(1); }
    void g(int n, double *x, int wrong) { f(n, x, wrong); }
    void h(int n, double *x, int wrong) { f(n + 1, x, wrong); }"""
    assert shape_at(tmp_path, "a.c", text, level) == [(["unit"], [], [])]
