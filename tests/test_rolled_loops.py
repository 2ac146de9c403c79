"""What is rolled up, merged or counted is one loop of the source, with all of its work."""

from support import build, normalised
from test_lost_and_invented import UNIT, UNIT_SUM
from test_normal_forms import every_level_gives

CASES = {
    "a counter of 16 bits in a register": (
        "a.c",
        "void f(short *x) { for (register short i = 0; i < 40; i++) *(x + i) = 0; }",
        [],
    ),
    "a test of the index under two conditions bounds no loop": (
        "a.c",
        """int f(const unsigned char *p, int n) {
            int i;
            for (i = 0; i < n; i++)
                if ((p[i] == 0 && p[i + 1] == 1 && i > 0) || (p[i] == 2 && p[i + 2] == 1 && i > 0))
                    break;
            return i; }""",
        [UNIT],
    ),
    "a peeled loop adds several terms": (
        "a.c",
        """struct mesh { short n, m; double u[12][12], v[12][12]; };
        double f(const struct mesh *g) {
            double e = 0;
            for (int x = 0; x < g->n; x++)
                for (int y = 0; y < g->m; y++) {
                    e += g->u[x][y] * g->u[x][y];
                    e += g->v[x][y] * g->v[x][y];
                }
            return e; }""",
        [([], ["+"], [UNIT_SUM])],
    ),
    "a long sum in order has no vector": (
        "a.c",
        """float f(const float *x) {
            float total = 0;
            for (int i = 0; i < 256; i++)
                total += x[i];
            return total / 256; }""",
        [UNIT_SUM],
    ),
    "an array statement after a loop": (
        "a.f90",
        """subroutine f(n, width)
        real(8) :: p(5000), width
        do i = 1, 2 * n + 1
          p(i) = 1 / width * exp(-((i - n - 1) / width)**2 / 2)
        end do

        p(1:2*n+1) = p(1:2*n+1) / sum(p(1:2*n+1))
        call smooth(p)
        end""",
        [UNIT, UNIT, UNIT_SUM],
    ),
    "two rows that were jammed into a vector loop": (
        "a.f",
        """      subroutine f(n, m, nt, last, a, b, z, g)
      dimension a(n, n, nt), b(n, n, nt), z(last, m), g(m, 2*n, nt)
      do 1 j = 2, n
      do 1 k = 1, nt
      do 1 i = 1, (m + 1) / 2
      do 1 l = j, last, 2
      a(j, l, k) = a(j, l, k) + z(l + j, i) * g(i, 2*j - 2, k)
      b(j, l, k) = b(j, l, k) + z(l + j, i) * g(i, 2*j - 1, k)
    1 continue
      end
""",
        [([], [], [([], [], [(["unit"], [], [(["strided"], [], [])])])])],
    ),
    "a transpose of complex numbers": (
        "a.f90",
        """subroutine f(m, n, a, lda, b, ldb)
        complex(8) :: a(lda, *), b(ldb, *)
        do j = 1, n
          do i = 1, min(j, m)
            b(j, i) = dconjg(a(i, j))
          end do
        end do
        end""",
        [([], [], [(["strided", "unit"], [], [])])],
    ),
    "a record that ends in a flag": (
        "a.cpp",
        """struct move { double x, y, c, s, scale; bool flips; };
        static double apply(move m, double x) {
            return m.x + m.y + (m.flips ? -x : x) * m.scale * m.c + m.s; }
        double f(const move *moves, int n, double x) {
            for (int i = 0; i < n; i++) x = apply(moves[i], x);
            return x; }""",
        [UNIT],
    ),
    "a counter whose address a callee is given": (
        "a.c",
        """void daxpy_(int *, double *, double *, int *, double *, int *);
        void dscal_(int *, double *);
        static int one = 1;
        void f(double *a, int *lda, int *n) {
            int k, last = *n, size = *lda;
            for (k = 1; k <= last; ++k) {
                dscal_(n, &a[k * size + 1]);
                if (*n < k + 1) continue;
                int end = *n;
                for (int j = k + 1; j <= end; ++j) {
                    double t = a[k + j * size];
                    a[k + j * size] = 0;
                    daxpy_(&k, &t, &a[k * size + 1], &one, &a[j * size + 1], &one); } } }""",
        [([], [], [(["strided"], [], [])])],
    ),
    "a callee's sum is not its caller's": (
        "a.c",
        """static double total;
        int report(const char *, double *), is_open(const char *);
        static void measure(const char *name) {
            double seconds;
            for (int n = 0; report(name, &seconds); n++) report(name + n, 0);
            if (is_open(name)) total += seconds;
            report(name, 0);
        }
        double f(int n, char **names) {
            for (int k = 1; k < n; k++)
                measure(names[k]);
            return total; }""",
        [UNIT],
    ),
    "a periodic neighbour": (
        "a.c",
        """void f(int n, const double *x, double *restrict y) {
            for (int i = 0; i < n; i++) y[i] = x[(i + 1) % n] - x[(i + n - 1) % n]; }""",
        [UNIT],
    ),
    "a counter in a record, under calls": (
        "a.c",
        """struct pool { int used; void *slots[64]; };
        void *make(int);
        void f(struct pool *p, int n) {
            while (p->used < n) {
                void **slot = &p->slots[p->used++];
                *slot = make(n); } }""",
        [UNIT],
    ),
    "a vector loop's end is no clean-up of a sum": (
        "a.c",
        """struct message { int kind; unsigned char text[256]; int length; };
        void put(struct message *, int);
        void f(struct message *m, int sum) {
            int n = m->length;
            if (m->kind) {
                for (int i = 0; i < n; i++)
                    m->text[i] &= 0x7F;
            } else {
                for (int i = 0; i < n; i++)
                    sum += m->text[i];
            }
            put(m, sum); }""",
        [UNIT, UNIT_SUM],
    ),
    "a maximum that is returned in a structure": (
        "a.c",
        """struct span { double low, high; };
        struct span f(int n, const double *x) {
            double most = 0;
            for (int i = 0; i < n; i++) most = most < x[i] ? x[i] : most;
            return (struct span){-most, most}; }""",
        [(["unit"], ["max"], [])],
    ),
    "a search whose count is its result": (
        "a.c",
        """void f(char **names, int *count) {
            *count = 0;
            while (*names) names++, ++*count; }""",
        [UNIT],
    ),
    "fields of a structure that is passed on are no run": (
        "a.c",
        """struct context { int *sizes; void *rest[10]; };
        int step(int, struct context);
        int f(int n, struct context context) {
            int block = n <= context.sizes[38] ? 1 : context.sizes[38];
            int rest = context.sizes[34] - block;
            return step(block, context) + step(rest, context); }""",
        [],
    ),
    "a helper that clears a page is a kernel": (
        "a.c",
        """#include <string.h>
        char *grow(char *);
        __attribute__((noinline)) void add_page(char **pages, int n) {
            *pages = grow(*pages);
            memset(*pages + 2880 * n, ' ', 2880); }
        void f(char **pages, int n) { add_page(pages, n); add_page(pages, n + 1); }""",
        [],
    ),
    "a byte that counts the steps": (
        "a.c",
        """void f(unsigned bits, unsigned char *shift, unsigned *rest) {
            while (!(bits & 1)) { ++*shift; bits >>= 1; }
            *rest = bits; }""",
        [([], [], [])],
    ),
    "a table that the compiler worked out": (
        "a.c",
        """void use(unsigned short *);
        void f(void) {
            unsigned short grey[256];
            for (int i = 0; i < 256; i++)
                grey[i] = (i * i) >> 3;
            use(grey); }""",
        [UNIT],
    ),
}


test_every_level_gives = every_level_gives(CASES)


def test_a_search_that_skips_its_first_element_keeps_its_length(tmp_path):
    name, text, _ = CASES["a test of the index under two conditions bounds no loop"]
    [loop] = normalised(build(tmp_path, name, text, "-g"))["f"].compiled.loops
    assert loop.trips
    assert loop.fixed_trips is None
