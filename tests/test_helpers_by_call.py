"""A callee is its caller's code in every build, or a call in every build."""

from test_lost_and_invented import UNIT, UNIT_SUM
from test_normal_forms import every_level_gives

FORMULA = "".join(f"s = s * x[i] + {n}.5; " for n in range(90))
LINES = "".join(f"s = s * x[i] + {n}.5;\n" for n in range(90))

CASES = {
    "a loop that one call makes short is unrolled there": (
        "a.c",
        """double dot(const double *a, const double *b, int n) { double s = 0;
            for (int k = 0; k < n; k++) s += a[k] * b[k];
            return s; }
        double f(int n, const double *x) { double e = 0;
            for (int i = 0; i < n; i++) e += dot(x + 3 * i, x + 3 * i, 3);
            return e; }""",
        [UNIT_SUM],
    ),
    "so it is where Fortran passes the length": (
        "a.f90",
        """module m
        contains
        real(8) function total(a, n)
          real(8) :: a(n)
          total = 0
          do k = 1, n
            total = total + a(k)
          end do
        end function
        subroutine f(n, x, e)
          real(8) :: x(3, n), e
          do i = 1, n
            e = e + total(x(1, i), 3)
          end do
        end subroutine
        end module""",
        [UNIT_SUM],
    ),
    "a long helper with one caller": (
        "a.c",
        f"""static double g(const double *x, int i) {{ double s = 1; {LINES} return s; }}
        double f(int n, const double *x) {{ double e = 0;
            for (int i = 0; i < n; i++) e += g(x, i);
            return e; }}""",
        [UNIT_SUM],
    ),
    "a helper of few lines and many instructions": (
        "a.c",
        f"""double g(const double *x, int i) {{ double s = 1; {FORMULA} return s; }}
        double f(int n, const double *x) {{ double e = 0;
            for (int i = 0; i < n; i++) e += g(x, i);
            return e; }}""",
        [UNIT_SUM],
    ),
    "a helper with the name of one in BLAS": (
        "a.f90",
        """real(8) function cdot(a, b)
          real(8) :: a(3), b(3)
          cdot = a(1) * b(1) + a(2) * b(2) + a(3) * b(3)
        end function
        subroutine f(n, x, e)
          real(8) :: x(3, n), e, cdot
          do i = 1, n
            e = e + cdot(x(1, i), x(1, i))
          end do
        end subroutine""",
        [UNIT_SUM],
    ),
    "a callee that recurses through another stays a call": (
        "a.c",
        """unsigned next(void); double draw(const double *t);
        static double again(const double *t) { return 1 + 2 * draw(t); }
        double draw(const double *t) { unsigned k = next();
            return k & 256 ? again(t) : t[k & 255]; }
        void f(int n, const double *t, double *y) {
            for (int i = 0; i < n; i++) y[i] = draw(t); }""",
        [UNIT],
    ),
    "a recursive callee that was inlined stays a call": (
        "a.c",
        """struct Node { struct Node *left, *right; int size; };
        static int count(struct Node *p) {
            return p ? p->size + count(p->left) * count(p->right) : 1; }
        void f(int n, struct Node **roots, int *restrict y) {
            for (int i = 0; i < n; i++)
                y[i] = count(roots[i]); }""",
        [UNIT],
    ),
    "a count under a callee's search is a sum": (
        "a.c",
        """static int has(const int *t, int m, int x) {
            for (int k = 0; k < m; k++)
                if (t[k] == x) return 1;
            return 0; }
        int f(int n, const int *x, const int *t, int m) { int c = 0;
            for (int i = 0; i < n; i++)
                if (x[i] < 0 || has(t, m, x[i])) c++;
            return c; }""",
        [UNIT_SUM],
    ),
    "what a callee leaves in a structure is added up": (
        "a.c",
        """struct Force { double x, y; };
        void pair(int i, struct Force *out);
        double f(int n) { struct Force p = {0, 0}; double s = 0;
            for (int i = 0; i < n; i++) {
                pair(i, &p);
                s += p.x; }
            return s; }""",
        [([], ["+"], [])],
    ),
    "the text that a callee returns for each iteration is no array": (
        "a.c",
        """char *warning(void); void show(const char *);
        void f(void) {
            for (char *s = warning(); *s; s = warning())
                show(s); }""",
        [([], [], [])],
    ),
    "a table that a callee may replace is still a table": (
        "a.c",
        """struct Cell { long a, b; }; struct Grid { struct Cell **rows; };
        long make(int);
        void f(int n, int m, struct Cell **rows, const int *need) {
            for (int i = 0; i < n; i++)
                for (int j = 0; j < m; j++) {
                    if (need[j]) { long v = make(j); rows[i][j].a = v; rows[i][j].b = v; }
                    else { rows[i][j].a = 1; rows[i][j].b = 2; } } }""",
        [(["unit"], [], [UNIT])],
    ),
}


test_every_level_gives = every_level_gives(CASES)
