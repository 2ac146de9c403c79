"""The optimiser neither hides a loop's dependence nor lends it one."""

import pytest
from support import build, normalised
from test_normal_forms import LEVELS, shape_at

from lsp_server.loops.verdicts import verdicts

BUILDS = [*(("gcc", level) for level in LEVELS), ("clang", "-O2")]
FRAME = """double f(int n, int m, int on, double q, const int *restrict c, const double *restrict x,
    const double *restrict w, double *restrict y, double *restrict z) {{ double s = 0;
for (int i = 1; i < n; i++) {{
{}
}}
return s; }}"""

FREE = {
    "a masked load": "if (x[i] > 0.5)\ny[i] = w[i - 1];",
    "a masked load in a test": "if (y[i] > 0.5 && w[i] > 0.5)\ny[i] = w[i];",
    "masked loads on both sides": "y[i] = (z[i] > 0.5 ? w[i] : w[i - 1]) * z[i];",
    "a fill that starts at an odd element": "y[i] = 2.5;",
    "a number that the last iteration converted": "y[i] = q * (double) (i - 1) * (double) i;",
    "a path into the next iteration": "y[i] = (z[i] > 0.5 ? w[i * m] : w[i - 1]) * z[i];",
    "a diagonal": "if (i != m)\ny[i] = w[n - i];\nz[i] += q * y[i];",
    "a head that is copied to the end": (
        "y[i] = w[2 * i];\nif (m > 3)\ny[i] = z[i] > 0.5 ? w[i] : 2.5;"
    ),
    "a store that is repeated at the end": (
        "y[i] = w[i];\nif (on)\nif (w[i] > 0.5)\ny[i] = x[i] * q;"
    ),
}
BOUND = {
    "a clearing that is split off": "s += z[i - 9] * x[i];\nz[i] = 0;",
    "a copy that is split off": "y[i] = z[i] + w[i * m];\ny[i + 1] = x[i];",
    "a clearing in the middle": "z[i] = 0;\ny[i] = z[i + 1] * x[i];",
    "a neighbour that one version reads": "y[i] = on ? x[0] + w[i] : y[i + 1] + y[i];",
    "a stride that one version reads": "y[i] = on ? x[i] * w[i * m] : y[2 * i] + 1;",
    "a test of the last element": (
        "z[i] = y[i] + x[i];\nif (on)\nz[i] = z[i - 1] > 0.5 ? y[i - 1] : y[i];"
    ),
    "an exit before the rest": (
        "double t = y[i + 1] + y[i];\ny[i] = 0;\nif (i == n - 1) break;\nz[i] = t;"
    ),
}
COUNTERS = {
    "saved": "integer i, j\nsave",
    "in a COMMON block": "common /counters/ i, j",
}


def kinds(folder, name, text, level, family="gcc", function="f"):
    facts = normalised(build(folder, name, text, f"-g {level}", family))[function].compiled
    return {verdicts(facts)[loop.id].kind for loop in facts.loops}


@pytest.mark.parametrize(("family", "level"), BUILDS)
@pytest.mark.parametrize("case", FREE)
def test_is_parallel(tmp_path, case, family, level):
    assert kinds(tmp_path, "a.c", FRAME.format(FREE[case]), level, family) == {"parallel"}


@pytest.mark.parametrize(("family", "level"), BUILDS)
@pytest.mark.parametrize("case", BOUND)
def test_is_not_parallel(tmp_path, case, family, level):
    found = kinds(tmp_path, "a.c", FRAME.format(BOUND[case]), level, family)
    assert found & {"serial", "unknown"}


@pytest.mark.parametrize(("family", "level"), BUILDS)
def test_an_element_that_an_epilogue_takes_over_is_no_variable(tmp_path, family, level):
    text = FRAME.format("y[i] = (x[i] + x[i - 1]) * x[i];")
    assert kinds(tmp_path, "a.c", text, level, family) <= {"parallel", "unknown"}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("head", ["i = 0; i < n; i++", "i = n - 1; i >= 0; i--"])
def test_an_element_that_is_cleared_and_then_read_is_no_dependence(tmp_path, head, level):
    text = f"""void f(int n, double *restrict x, double *restrict y) {{
        for (int {head}) {{
            y[i] = x[i] * x[i];
            x[i] = 0; }} }}"""
    assert kinds(tmp_path, "a.c", text, level) == {"parallel"}


@pytest.mark.parametrize("level", LEVELS)
def test_the_last_match_is_carried_in_a_vector_loop_too(tmp_path, level):
    text = """int f(int n, const int *c, const int *x) { int last = 0;
        for (int i = 0; i < n; i++)
            if (c[i] > 5) last = x[i];
        return last; }"""
    assert kinds(tmp_path, "a.c", text, level) <= {"serial", "unknown"}


@pytest.mark.parametrize("level", LEVELS)
def test_an_array_that_only_one_version_reads_may_overlap(tmp_path, level):
    text = """void f(int n, int on, double *y, const double *z) {
        for (int i = 0; i < n; i++)
            if (!on || z[2 * i] > 0)
                y[i] = __builtin_sqrt(y[i]); }"""
    assert kinds(tmp_path, "a.c", text, level) == {"conditional"}


@pytest.mark.parametrize("level", LEVELS)
def test_a_vector_loop_keeps_two_strides_through_one_array(tmp_path, level):
    text = FRAME.format("y[i] = w[2 * i] * (w[i] + y[i]);")
    assert shape_at(tmp_path, "a.c", text, level) == [(["strided", "unit"], [], [])]


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("case", COUNTERS)
def test_a_nest_with_static_counters_is_parallel(tmp_path, case, level):
    text = f"""subroutine f(n, a, b)
        real(8) a(n, n), b(n, n)
        {COUNTERS[case]}
        do j = 1, n
          do i = 1, n
            a(i, j) = 2 * b(i, j)
          end do
        end do
        end"""
    assert kinds(tmp_path, "a.f90", text, level) == {"parallel"}


def test_a_static_counter_that_is_read_before_its_loop_is_carried(tmp_path):
    text = """subroutine f(n, a, k)
        real(8) a(n, n)
        integer k(n)
        save
        do j = 1, n
          k(j) = i
          do i = 1, j
            a(i, j) = 2
          end do
        end do
        end"""
    assert kinds(tmp_path, "a.f90", text, "-O0") == {"serial"}


@pytest.mark.parametrize("level", LEVELS)
def test_a_fill_with_a_stride_has_no_early_exit(tmp_path, level):
    text = """subroutine f(n, q, y)
        real q, y(0:)
        do i = 1, n - 1
          y(i) = q
        end do
        end"""
    assert kinds(tmp_path, "a.f90", text, level) == {"parallel"}


@pytest.mark.parametrize("level", LEVELS)
def test_a_count_that_an_inner_loop_steps_is_no_running_sum(tmp_path, level):
    text = """void f(int n, int m, const double *restrict x, double (*restrict y)[900]) { int k = 0;
        for (int j = 0; j < n; j++)
            for (int i = 0; i < m; i++)
                y[j][i] += x[k++]; }"""
    assert kinds(tmp_path, "a.c", text, level) <= {"parallel", "conditional"}


@pytest.mark.parametrize("level", LEVELS)
def test_the_members_of_a_common_block_are_apart_in_an_inlined_procedure(tmp_path, level):
    text = """subroutine f
        real(8) p(1001), q(1001)
        common /fields/ n, p, q
        do i = 2, n
          q(i) = 3 * p(i - 1)
        end do
        end
        subroutine g
        call f
        end"""
    assert kinds(tmp_path, "a.f90", text, level) == {"parallel"}


def test_a_diagonal_is_no_one_element_where_a_callee_may_move_its_array(tmp_path):
    text = """subroutine f(n, m, u)
        real(8) u(n)
        real(8), allocatable :: a(:, :)
        interface
          subroutine solve(a)
            real(8), allocatable :: a(:, :)
          end
        end interface
        allocate(a(n, n))
        do k = 1, m
          do i = 1, n
            a(i, i) = u(i)
          end do
          call solve(a)
        end do
        end"""
    facts = normalised(build(tmp_path, "a.f90", text, "-g -O0"))["f"].compiled
    (inner,) = facts.loops[0].children
    assert verdicts(facts)[inner.id].kind in ("parallel", "conditional")


@pytest.mark.parametrize("level", LEVELS)
def test_a_loop_with_a_special_first_element_is_counted(tmp_path, level):
    text = """subroutine f(n, m, w, y)
        real(8) w(0:*), y(0:*)
        do i = 1, n - 1
          y(i) = merge(w(i), w(i * m), i == 1) + w(0)
        end do
        end"""
    assert kinds(tmp_path, "a.f90", text, level) == {"parallel"}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(("read", "free"), [("x", True), ("y", False)])
def test_an_array_that_is_read_backwards_is_not_its_neighbour(tmp_path, read, free, level):
    text = f"""double w[1000], x[1000], y[1000], z[1000];
        void f(int n) {{
            for (int i = 10; i < n; i++)
                y[i] = {read}[n - i] > 0 ? __builtin_sqrt(w[i]) : z[i]; }}"""
    (kind,) = kinds(tmp_path, "a.c", text, f"{level} -fno-math-errno")
    assert kind in (("parallel", "conditional") if free else ("serial",))


@pytest.mark.parametrize("level", LEVELS)
def test_each_version_gives_its_strides(tmp_path, level):
    text = FRAME.format("y[i] = on ? x[i * m] + w[i + 1] : w[i] + x[c[i]];")
    assert shape_at(tmp_path, "a.c", text, level) == [(["indirect", "strided", "unit"], [], [])]


@pytest.mark.parametrize("level", LEVELS)
def test_a_sum_of_every_second_float_is_strided(tmp_path, level):
    text = """function f(n, w)
        real w(0:*)
        f = 0
        do i = 1, n - 1
          f = f + w(2 * i)
        end do
        end"""
    assert shape_at(tmp_path, "a.f90", text, level) == [(["strided"], ["+"], [])]


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(("read", "kind"), [("x", "parallel"), ("y", "serial")])
def test_a_triangle_whose_first_row_is_empty(tmp_path, read, kind, level):
    rows = f"double t = 0;\nfor (int j = 1; j < i; j++)\nt += w[i * n + j] * {read}[j];\ny[i] = t;"
    assert kinds(tmp_path, "a.c", FRAME.format(rows), level) == {kind}


@pytest.mark.parametrize("level", LEVELS)
def test_a_step_of_two_is_strided_in_c(tmp_path, level):
    text = """void f(int n, const float *restrict x, float *restrict y) {
        for (int i = 0; i < n; i += 2)
            y[i] = x[i] * x[i] + 1; }"""
    assert shape_at(tmp_path, "a.c", text, level) == [(["strided"], [], [])]


@pytest.mark.parametrize("level", LEVELS)
def test_a_step_of_two_is_strided_in_fortran(tmp_path, level):
    text = """subroutine f(n, x, y)
        real x(*), y(*)
        do i = 1, n, 2
          y(i) = x(i) * x(i) + 1
        end do
        end"""
    assert shape_at(tmp_path, "a.f90", text, level) == [(["strided"], [], [])]


@pytest.mark.parametrize("level", LEVELS)
def test_a_minimum_in_a_dummy_argument_is_a_reduction(tmp_path, level):
    text = """subroutine f(n, x, y, least)
        real(8) x(*), y(*), least, t
        do i = 1, n
          t = x(i) * y(i)
          if (t < least) least = t
        end do
        end"""
    assert shape_at(tmp_path, "a.f90", text, level) == [(["unit"], ["min"], [])]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize(("test", "kind"), [("i == m", "parallel"), ("i >= m", "serial")])
def test_what_one_iteration_writes_is_no_dependence(tmp_path, test, kind, level):
    text = FRAME.format(f"y[i] = x[i] * q;\nif ({test})\nz[i] = z[i - 1] * w[i];")
    assert kinds(tmp_path, "a.c", text, level) == {kind}


@pytest.mark.parametrize("level", LEVELS)
def test_the_rows_below_a_pivot_are_parallel(tmp_path, level):
    text = """subroutine f(m, n, a, lda, b, ldb)
        real(8) a(lda, *), b(ldb, *)
        do j = 1, n
          do k = 1, m
            if (b(k, j) /= 0) then
              b(k, j) = b(k, j) / a(k, k)
              do i = k + 1, m
                b(i, j) = b(i, j) - b(k, j) * a(i, k)
              end do
            end if
          end do
        end do
        end"""
    facts = normalised(build(tmp_path, "a.f90", text, f"-g {level}"))["f"].compiled
    (rows,) = [loop for loop in facts.all_loops() if not loop.children]
    assert verdicts(facts)[rows.id].kind == "parallel"
