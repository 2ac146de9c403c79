"""A test for a NaN is a test, also where its outcome is kept as a value."""

import pytest
from support import build, normalised
from test_normal_forms import LEVELS, shape

from lsp_server.loops.verdicts import verdicts

FILLS_GAPS = """#include <cmath>
void f(int n, %s *x, const double *y) {
    for (int i = 1; i < n; i++)
        if (%s) x[i] = x[i - 1];
}"""


@pytest.mark.parametrize("family", ["gcc", "clang"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize(
    ("kind", "test"),
    [
        ("double", "std::isnan(x[i])"),
        ("float", "std::isnan(x[i])"),
        ("long double", "std::isnan(x[i])"),
        ("double", "std::isunordered(x[i], y[i])"),
    ],
)
def test_a_recurrence_behind_it_is_serial(tmp_path, family, level, kind, test):
    path = build(tmp_path, "a.cpp", FILLS_GAPS % (kind, test), f"-g {level}", family)
    found = normalised(path)["f"]
    assert [verdict.kind for verdict in verdicts(found.compiled).values()] == ["serial"]


BUILDS = [*(("gcc", level) for level in LEVELS), ("clang", "-O0"), ("aarch64", "-O2")]
COUNTS = """int f(int n, const double *x, const double *y, int p, int q) { int c = 0;
    for (int i = 0; i < n; i++)
        c += %s;
    return c; }"""


@pytest.mark.parametrize(("family", "level"), BUILDS)
@pytest.mark.parametrize(
    "term", ["x[i] != x[i]", "__builtin_isnan(x[i])", "__builtin_isnan(x[i]) ? p : q"]
)
def test_counting_them_is_a_sum(tmp_path, family, level, term):
    found = normalised(build(tmp_path, "a.c", COUNTS % term, f"-g {level}", family))["f"]
    assert shape(found.facts.loops) == [(["unit"], ["+"], [])]


@pytest.mark.parametrize(("family", "level"), BUILDS)
@pytest.mark.parametrize("operator", ["==", "!="])
def test_a_plain_comparison_shows_no_such_test(tmp_path, family, level, operator):
    text = COUNTS % f"x[i] {operator} y[i]"
    found = normalised(build(tmp_path, "a.c", text, f"-g {level}", family))["f"]
    assert operator in found.code
    assert "isnan" not in found.code


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("test", ["x[i] == 0", "x[i] != 0.5", "x[i] == y[i]"])
def test_nor_does_a_branch_on_one(tmp_path, level, test):
    text = f"""void g(int);
    void f(int n, const double *x, const double *y) {{
        for (int i = 0; i < n; i++) if ({test}) g(i); }}"""
    code = normalised(build(tmp_path, "a.c", text, f"-g {level}"))["f"].code
    assert (code.count("if ("), "isnan" in code) == (1, False), code


@pytest.mark.parametrize("level", LEVELS)
def test_a_test_of_its_own_before_a_comparison_stays(tmp_path, level):
    text = """void g(int);
    void f(int n, const double *x, const double *y) {
        for (int i = 0; i < n; i++) if (__builtin_isnan(x[i]) || x[i] > y[i]) g(i); }"""
    assert "isnan" in normalised(build(tmp_path, "a.c", text, f"-g {level}"))["f"].code


@pytest.mark.parametrize("level", LEVELS)
def test_the_least_number_that_is_not_zero_is_a_minimum(tmp_path, level):
    text = """subroutine f(n, p, r)
        real(8) :: p(n), r, x, least
        least = 1d300
        do i = 1, n
          x = abs(p(i))
          if (x /= 0 .and. x < least) least = x
        end do
        r = least
        end"""
    found = normalised(build(tmp_path, "a.f90", text, f"-g {level}"))["f"]
    assert shape(found.facts.loops) == [(["unit"], ["min"], [])]
