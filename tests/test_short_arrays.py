"""A loop that the optimiser peeled, because a short array bounds it, keeps its shape."""

from test_lost_and_invented import UNIT, UNIT_SUM
from test_normal_forms import every_level_gives

BOX = "struct box { int low[3], high[3], rank; };\n"
NODE = "struct node { int count, child[10]; };\n"

CASES = {
    "the overlap of two boxes": (
        "a.c",
        BOX
        + """void f(struct box *a, struct box *b, struct box *o) {
            for (int d = 0; d < a->rank; d++) {
                o->low[d] = a->low[d] > b->low[d] ? a->low[d] : b->low[d];
                o->high[d] = a->high[d] < b->high[d] ? a->high[d] : b->high[d]; } }""",
        [UNIT],
    ),
    "running products that are stored": (
        "a.c",
        BOX
        + """void f(struct box *b, int *step, int n) { step[0] = 1;
            for (int d = 1; d < n; d++)
                step[d] = step[d - 1] * b->high[d - 1]; }""",
        [UNIT],
    ),
    "an offset by Horner's rule": (
        "a.c",
        """struct box { int low[4], high[4], rank; };
        int f(struct box *b, int *place, int n) { int k = 0;
            for (int d = n - 1; d >= 0; d--)
                k = k * b->high[d] + place[d];
            return k; }""",
        [UNIT],
    ),
    "the rest of an array": (
        "a.c",
        """void use(int *);
        void f(int n, const int *p) { int r[3];
            for (int d = 0; d < n; d++)
                r[d] = p[d] + 1;
            for (int d = n; d < 3; d++)
                r[d] = 1;
            use(r); }""",
        [UNIT, UNIT],
    ),
    "a pair in each of many records": (
        "a.c",
        """struct box { int low[2], high[2], rank; double weight[2]; };
        void f(struct box *b, int *p, int n, int m) {
            for (int i = 0; i < m; i++)
                for (int d = 0; d < n; d++) {
                    b[i].low[d] += p[d];
                    b[i].high[d] += p[d]; } }""",
        [([], [], [UNIT])],
    ),
    "a small matrix times a vector": (
        "a.c",
        """void use(void *);
        void f(const double *x, double *y, int n) { double a[4][4];
            use(a);
            for (int i = 0; i < n; i++) {
                double s = 0;
                for (int j = 0; j < n; j++)
                    s += a[i][j] * x[j];
                y[i] = s; } }""",
        [(["unit"], [], [UNIT_SUM])],
    ),
    "a sum that is stored on its own line": (
        "a.f90",
        """subroutine f(n, x, y)
        real(8) x(*), y(*), a(7, 7)
        call use(a)
        do k = 1, n
          y(k) = 0
          do l = 1, n
            y(k) = y(k) + a(k, l) * x(l)
          end do
        end do
        end""",
        [(["unit"], [], [(["strided", "unit"], ["+"], [])])],
    ),
    "a sum for each coordinate": (
        "a.f90",
        """subroutine f(x, n, m)
        real(8) x(n, m), c(3)
        c = 0
        do i = 1, m
          do k = 1, n
            c(k) = c(k) + x(k, i)
          end do
        end do
        call use(c)
        end""",
        [([], [], [UNIT])],
    ),
    "a sum over a node's children": (
        "a.c",
        NODE
        + """void f(struct node *q, int *w, int k) {
            for (int i = 0; i < q->count; i++)
                w[k] += w[q->child[i]]; }""",
        [(["indirect", "unit"], ["+"], [])],
    ),
    "a weighted sum of products": (
        "a.f90",
        """subroutine f(n, w, x, s)
        real(8) a(12), x(*), w, s
        call use(a)
        s = 0
        do k = 1, n
          s = s + w * a(k) * x(k)
        end do
        end""",
        [UNIT_SUM],
    ),
    "two sums in one loop": (
        "a.f90",
        """subroutine f(n, x, s, w)
        real(8) a(6), b(6), x(*), s, w
        call use(a, b)
        do k = 1, n
          s = s + a(k) * x(k)
          w = w + b(k) * x(k)
        end do
        end""",
        [(["unit"], ["+", "+"], [])],
    ),
    "a sum of what is stored": (
        "a.f90",
        """subroutine f(n, x, s)
        real(8) a(6), b(6), x(*), s
        call use(a, b)
        s = 0
        do k = 1, n
          b(k) = x(k) - a(k)
          s = s + b(k) * b(k)
        end do
        call use(a, b)
        end""",
        [UNIT_SUM],
    ),
    "two sums beside a store, in vectors of two widths": (
        "a.f90",
        """subroutine f(n, x, y, s, w)
        real a(7), b(7), x(*), y(*), s, w
        call use(a, b)
        do k = 1, n
          b(k) = a(k) + x(k)
          s = s + b(k) * y(k)
          w = w + a(k)**2
        end do
        call use(a, b)
        end""",
        [(["unit"], ["+", "+"], [])],
    ),
    "a sum that only the next loop uses": (
        "a.f90",
        """subroutine f(n, x)
        real(8) a(7), x(*), t
        call use(a)
        t = 0
        do k = 1, n
          t = t + a(k) * x(k)
        end do
        do k = 1, n
          x(k) = x(k) - t * a(k)
        end do
        end""",
        [UNIT_SUM, UNIT],
    ),
    "the area of a polygon": (
        "a.f90",
        """subroutine f(n, area)
        real(8) y(13), z(13), area
        call use(y, z)
        area = 0
        do i = 1, n
          area = area + 0.5d0 * (z(i) + z(i + 1)) * (y(i + 1) - y(i))
        end do
        end""",
        [UNIT_SUM],
    ),
    "a product of entries of a table": (
        "a.c",
        """struct grid { int n, size[4], rank; };
        int f(struct grid *g, const int *t) { int p = 1;
            for (int i = 0; i < g->n; i++) p *= t[g->size[i]];
            return p; }""",
        [(["indirect", "unit"], ["*"], [])],
    ),
    "a value that each iteration scales": (
        "a.f90",
        """subroutine f(n, m, k, t, c, o)
          integer :: n, m, e, i, k(8)
          real :: r(9), t(50, *), c(m), o(m), x, rho
          call get(r)
          do e = 1, m
            x = c(e)
            do i = 1, n
              rho = r(i) * c(e)
              x = x * t(k(i), e) / rho
            end do
            o(e) = x
          end do
        end""",
        [(["unit"], [], [(["indirect", "unit"], [], [])])],
    ),
}

test_every_level_gives_the_shape = every_level_gives(CASES)
