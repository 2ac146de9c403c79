"""Loops around calls, and loops of which the optimiser makes several versions, keep their shape."""

from types import SimpleNamespace

import pytest
from test_normal_forms import LEVELS, in_order, shape_at

from lsp_server.normalize.flow.algebra import Algebra
from lsp_server.normalize.loopnest.repeats import drop_repeats
from lsp_server.normalize.loopnest.statements import Loop, Site

UNIT = (["unit"], [], [])
IRREGULAR = (["irregular"], [], [])

CASES = {
    "a walk over a node's children that moves a pointer": (
        "a.c",
        """struct node { int count, size; struct node **child; };
        void f(struct node *node, double *out) {
            for (int i = 0; i < node->count; i++) {
                f(node->child[i], out);
                out += node->child[i]->size; } }""",
        [(["indirect", "unit"], [], [])],
    ),
    "the same, with children that only calls give": (
        "a.c",
        """int count(void *), size(void *); void *child(void *, int);
        void f(void *node, double *out) {
            for (int i = 0; i < count(node); i++) {
                void *next = child(node, i);
                int length = size(next);
                f(next, out);
                out += length; } }""",
        [([], [], [])],
    ),
    "a last call that counts an argument down": (
        "a.c",
        """void move(int, int);
        void f(int n, int from, int to, int via) {
            if (n == 0) return;
            f(n - 1, from, via, to);
            move(from, to);
            f(n - 1, via, to, from); }""",
        [],
    ),
    "subscripts that a callee sets, beside a helper that saves their addresses": (
        "a.c",
        """void at(void *, int, int *, int *), add(void *, void *), *grow(int); int room(void *);
        static __attribute__((noinline)) void push(void *h, void *s, int v, int x, int y, int k) {
            int *p = room(s) > 0 ? grow(1) : grow(2);
            p[0] = v; p[1] = x; p[2] = y; p[3] = k; p[4] = room(s); p[5] = x * y + v;
            add(h, p); }
        void f(void *a, void *b, void *h, void *s, int **rows, int n, int m) { int x, y;
            for (int i = 0; i < room(a); i++) {
                at(a, i, &x, &y);
                push(h, s, rows[y][x], x, y, i); }
            for (int i = 0; i < m; i++) {
                at(b, i, &x, &y);
                push(h, s, rows[y][x], x, y, n + i); } }""",
        [IRREGULAR, IRREGULAR],
    ),
    "a count that is read again after a call, and a place that the callee is told": (
        "a.f90",
        """subroutine f(n, left, t, v, s, ldt, ldv, e)
        complex t(ldt, *), v(ldv, *), s
        call first(t, left)
        left = n; last = 1
        do k = 1, n
          size = abs(real(t(left, left)))
          if (size == 0) size = abs(real(s))
          if (abs(real(s)) * abs(real(v(1, left))) <= max(e, e * size)) then
            left = left - 1
          else
            moved = left
            call swap(n, t, ldt, v, ldv, moved, last, info)
            last = last + 1
          end if
        end do
        if (left == 0) s = 0
        end""",
        [IRREGULAR],
    ),
    "a product that is only tested for overflow": (
        "a.c",
        """int f(int n, const int *size, const long *step) { unsigned long total = 1; int j;
            for (j = n - 1; j > 0; j--) {
                total *= size[j];
                if (step[j] * size[j] < step[j - 1]) break; }
            return j <= 0 && total == (unsigned long) (int) total ? 3 : 5; }""",
        [(["unit"], ["*"], [])],
    ),
    "a copy on one side of a fixed test, and a product on the other": (
        "a.c",
        """void f(int n, int plain, double *restrict a, double *restrict c, double *b, double x) {
            for (int i = 0; i < n; i++) {
                c[i] += b[i];
                if (plain)
                    a[i] = b[i];
                else
                    a[i] = x * b[i]; } }""",
        [UNIT],
    ),
}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("case", CASES)
def test_every_build_agrees(tmp_path, case, level):
    name, text, expected = CASES[case]
    assert in_order(shape_at(tmp_path, name, text, level)) == expected


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_copies_of_a_loop_the_one_with_the_nest_is_kept(order):
    values = Algebra(None, 0, fortran=False, optimised=True)
    empty, whole, inner = (
        Loop(Site(address), values.node("index", (), number), [])
        for number, address in enumerate((16, 16, 32))
    )
    whole.body.append(inner)
    body = [empty, whole][::order]
    assert drop_repeats(body, SimpleNamespace(values=values))
    assert body == [whole]
