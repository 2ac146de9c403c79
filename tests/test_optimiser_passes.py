"""What one pass of gcc or of its Fortran front end does is undone, so that every build agrees."""

import pytest
from support import build, normalised
from test_normal_forms import LEVELS, in_order, shape_at

from lsp_server.loops.verdicts import verdicts

PLAIN, SUM = (["unit"], [], []), (["unit"], ["+"], [])
GATHER = (["indirect", "unit"], [], [])


def in_c(body, before=""):
    head = "void f(int n, int m, double s, double *x, double *y, int *k, char *text) {"
    return "a.c", f"{before}\n{head}\n{body}\n}}\n"


def in_fortran(body, procedures=""):
    return (
        "a.f90",
        "module m\nreal(8) :: w(3), p(3, 900), t(50, 50), u(50)\nreal(8), allocatable :: g(:)\n"
        f"contains\n{procedures}\nsubroutine f(n, l, s, x, y, a, b, k, e)\n"
        f"real(8) :: s, r, x(:), y(:), a(:, :), b(:, :), e(n)\ninteger :: k(:)\n{body}\nend\nend\n",
    )


SWAP = "subroutine swap(a, b)\nreal(8) :: a, b, c\nc = a\na = b\nb = c\nend"
SHAPE = """struct Shape { double *w, r; virtual ~Shape();
    virtual double area(int i) const { return w[i] * r; } };
double f(Shape *s, int n) { double t = 0;
    for (int i = 0; i < n; i++)
        t += s->area(i);
    return t; }"""
CASES = {
    "a virtual call is not its likeliest target": (("a.cpp", SHAPE), [([], ["+"], [])]),
    "half of an even subscript is exact": (
        in_c("for (int i = 0; i < n; i += 2)\ny[i / 2] = x[i] + x[i + 1];"),
        [PLAIN],
    ),
    "a global counts a loop with a call": (
        in_c("for (g = 0; g < n; g++) {\nh();\nk[g] *= 2; }", "int g; void h(void);"),
        [PLAIN],
    ),
    "a class of characters is no gather": (
        in_c("for (int i = 0; i < n; i++)\nk[i] = toupper(text[i]);", "#include <ctype.h>"),
        [PLAIN],
    ),
    "a sum over a small array is a loop": (
        in_c("for (int i = 0; i < n; i++)\ns += w[i] * x[i];\n*y = s;", "double w[4];"),
        [SUM],
    ),
    "a loop over up to three dimensions is a loop": (
        in_fortran("do i = 1, n\ndo j = 1, l\np(j, i) = p(j, i) + s * w(j)\nend do\nend do"),
        [([], [], [PLAIN])],
    ),
    "a row of fixed length is a loop": (
        in_fortran("do j = 1, 50\nr = 0\ndo i = 1, 50\nr = r + t(i, j) * u(i)\nend do\n"
                   "e(j) = r\nend do"),
        [(["unit"], [], [SUM])],
    ),
    "a loop around a small procedure is its caller's": (
        in_fortran("do i = 1, n / 2\ncall swap(e(i), e(n + 1 - i))\nend do", SWAP),
        [PLAIN],
    ),
    "matmul of a vector is a call": (in_fortran("x = matmul(a, y)"), []),
    "matmul of a matrix is a call": (in_fortran("b = matmul(a, transpose(a))"), []),
    "maxloc is a loop": (in_fortran("k(1:1) = maxloc(x)"), [(["unit"], ["max"], [])]),
    "minloc of an expression is one loop": (
        in_fortran("k(1:1) = minloc(abs(x - s))"),
        [(["unit"], ["min"], [])],
    ),
    "a masked maxval is a reduction": (
        in_fortran("s = maxval(x, mask=x < s)"),
        [(["unit"], ["max"], [])],
    ),
    "any of a matrix is a nest": (in_fortran("if (any(a /= a)) stop"), [([], [], [PLAIN])]),
    "a retry at the top of a loop is a loop": (
        in_fortran("do i = 1, n\n1 r = draw(s)\nif (r < 0) goto 1\nif (draw(r) > r) goto 1\n"
                   "e(i) = r\nend do"),
        [(["unit"], [], [([], [], [])])],
    ),
    "a loop that is started again is a nest": (
        in_fortran("1 do i = 1, n\ne(i) = draw(s)\nif (e(i) < 0) goto 1\nend do"),
        [([], [], [PLAIN])],
    ),
    "a loop in an endless one is a nest": (
        in_c("for (;;) { int i;\nfor (i = 0; i < n; i++) {\ny[i] = draw();\n"
             "if (y[i] < 0) break; }\nif (i == n) break; }", "double draw(void);"),
        [([], [], [PLAIN])],
    ),
    "an extreme may start with the first element": (
        in_c("for (int i = 0; i < n; i++)\nif (i == 0 || x[i] > s) s = x[i];\n*y = s;"),
        [(["unit"], ["max"], [])],
    ),
    "a step that is 1 or -1 is a unit stride": (
        in_fortran("if (l > 0) then\nj1 = 1; j2 = n; j3 = 1\nelse\nj1 = n; j2 = 1; j3 = -1\n"
                   "end if\ncall h(s)\ndo j = j1, j2, j3\ns = s / (1 + e(j))\nend do"),
        [PLAIN],
    ),
    "a gather may allocate its result": (in_fortran("g = x(k)"), [GATHER]),
}  # fmt: skip


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("case", CASES)
def test_every_level_gives(tmp_path, case, level):
    source, expected = CASES[case]
    assert in_order(shape_at(tmp_path, *source, level)) == in_order(expected)


def compiled(folder, name, text, level):
    return normalised(build(folder, name, text, f"-g {level}"))["f"].compiled


@pytest.mark.parametrize("level", LEVELS)
def test_the_top_of_a_stack_is_no_counter(tmp_path, level):
    text = """subroutine f(root, leaves, found, child, list)
      integer :: root, leaves, found, child(900, 4), list(*), stack(100), top
      stack(1) = root
      top = 1
      do while (top > 0 .and. top <= 96)
        node = stack(top)
        top = top - 1
        if (node < leaves) then
          if (node > 0) then
            found = found + 1
            list(found) = node
          end if
        else
          if (distance(node) > 1) then
            found = found + 1
            list(found) = node
            cycle
          end if
          stack(top + 1) = child(node, 4)
          stack(top + 2) = child(node, 3)
          stack(top + 3) = child(node, 2)
          stack(top + 4) = child(node, 1)
          top = top + 4
        end if
      end do
      if (top /= 0) call overflow()
    end"""
    (loop,) = compiled(tmp_path, "a.f90", text, level).loops
    assert not loop.counted
    assert "unit" not in {access.stride for access in loop.accesses}


@pytest.mark.parametrize("level", LEVELS)
def test_a_triangle_with_a_fixed_option_is_one_nest_on_its_own_lines(tmp_path, level):
    text = """subroutine f(n, a, x, plain, unit)
      complex :: a(n, n), x(n), total
      logical, value :: plain, unit
      do j = n, 1, -1
        total = x(j)
        if (plain) then
          if (unit) total = total * a(j, j)
          do i = j - 1, 1, -1
            total = total + a(i, j) * x(i)
          end do
        else
          if (unit) total = total * conjg(a(j, j))
          do i = j - 1, 1, -1
            total = total + conjg(a(i, j)) * x(i)
          end do
        end if
        x(j) = total
      end do
    end"""
    facts = compiled(tmp_path, "a.f90", text, level)
    (outer,) = facts.loops
    assert (outer.position.line, verdicts(facts)[outer.id].kind) == (4, "serial")
    assert [len(inner.children) for inner in outer.children] == [0, 0]


@pytest.mark.parametrize("level", LEVELS)
def test_loops_of_one_length_keep_their_own_statements(tmp_path, level):
    text = """subroutine f(n, k, a, b, c, t)
      integer :: k(n)
      real :: a(n), b(n), c(n), t(n)
      t = a(k)
      a = t
      t = b(k)
      b = t
      t = c(k)
      c = t
    end"""
    loops = [loop for loop in compiled(tmp_path, "a.f90", text, level).loops if not loop.library]
    written = [{x.position.line for x in loop.accesses if x.write} for loop in loops]
    assert sorted(sorted(lines) for lines in written if lines & {4, 6, 8}) == [[4], [6], [8]]


@pytest.mark.parametrize("level", LEVELS)
def test_a_search_that_only_keeps_a_position_is_not_parallel(tmp_path, level):
    body = (
        "int at = -1;\nfor (int i = 0; i < n; i++)\nif (at < 0 || x[i] > x[at]) at = i;\n*k = at;"
    )
    found = verdicts(compiled(tmp_path, *in_c(body), level))
    assert [verdict.kind for verdict in found.values()] == ["serial"]


@pytest.mark.parametrize("level", LEVELS)
def test_two_words_that_may_have_changed_places_are_not_equal(tmp_path, level):
    text = """long f(unsigned *out, const unsigned *in, long n) { long m = 0;
        for (long i = 2; i < n; i++) {
            unsigned a = in[i - 2], b = in[i - 1], c = in[i];
            if (i & 1) { unsigned t = a; a = b; b = t; }
            if (a != b && a != c && b != c) {
                out[m] = a; out[m + 1] = b; out[m + 2] = c; m += 3; } }
        return m; }"""
    (loop,) = compiled(tmp_path, "a.c", text, level).loops
    assert any(access.write for access in loop.accesses)


@pytest.mark.parametrize("level", LEVELS)
def test_the_source_may_have_its_own_path_for_one_callee(tmp_path, level):
    text = """namespace rules { void square(int, double *); }
    void f(int n, double *x, void (*rule)(int, double *)) {
        if (rule == rules::square)
            for (int i = 0; i < n; i++) x[i] *= x[i];
        else
            rule(n, x); }"""
    assert len(compiled(tmp_path, "a.cpp", text, level).loops) == 1
