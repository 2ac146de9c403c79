"""Arrays that another file defines, as a module or with `extern`, are each their own."""

import pytest
from support import build, normalised, run

from lsp_server.loops.verdicts import verdicts

LEVELS = ["-O0", "-O2", "-O0 -fno-pie", "-O2 -fno-pie", "-O3 -fPIC", "-O3 -march=x86-64-v4"]

MODULE = """module fields
real :: x(100000), y(100000), u(300, 200, 100, 2), years(1990:9000)
real, allocatable :: p(:), q(:)
integer :: n, k, l
end module
"""

USES = {
    "two arrays": ("x(i) = 2 * y(i)", {"x", "y"}, "parallel"),
    "one that starts far from zero": (
        "x(i) = years(i + 1989) + y(i)",
        {"x", "y", "years"},
        "parallel",
    ),
    "allocatable ones": ("p(i) = 2 * q(i)", {"p", "q"}, "conditional"),
    "two planes of one": ("u(i, 1, 1, 2) = 2 * u(i, 1, 1, 1)", {"u"}, "conditional"),
    "a recurrence": ("x(i + 1) = x(i) * y(i)", {"x", "y"}, "serial"),
}


def reading(path):
    facts = normalised(path)["f"].compiled
    (loop,), (verdict,) = facts.loops, verdicts(facts).values()
    return {access.array for access in loop.accesses if access.moves_data}, verdict.kind


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("case", USES)
def test_the_arrays_of_a_module_are_told_apart(tmp_path, case, level):
    statement, names, kind = USES[case]
    build(tmp_path, "fields.f90", MODULE)
    text = f"subroutine f\nuse fields\ndo i = 1, n\n{statement}\nend do\nend\n"
    arrays, verdict = reading(build(tmp_path, "a.f90", text, f"-g {level}"))
    assert ({array.name for array in arrays}, verdict) == (names, kind)


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("name", ["a.c", "a.cpp"])
def test_an_external_array_has_the_shape_of_its_declaration(tmp_path, name, level):
    text = """extern double x[], u[2][500];
    void f(int n) { for (int i = 0; i < n; i++) x[i] = 2 * u[1][i]; }"""
    arrays, verdict = reading(build(tmp_path, name, text, f"-g {level}"))
    assert {(a.name, a.rank, a.sized) for a in arrays} == {("x", 1, False), ("u", 2, True)}
    assert verdict == "parallel"


@pytest.mark.parametrize("name", ["a.o", "a.so"])
def test_they_are_told_apart_without_debug_information(tmp_path, name):
    text = """extern double x[], y[];
    void f(int n) { for (int i = 0; i < n; i++) x[i] = 2 * y[i]; }"""
    run("gcc", "-shared", build(tmp_path, "a.c", text, "-O2 -fPIC"), "-o", tmp_path / "a.so")
    arrays, verdict = reading(tmp_path / name)
    assert ({array.name for array in arrays}, verdict) == ({"x", "y"}, "parallel")


@pytest.mark.parametrize("family", ["gcc", "clang"])
def test_an_array_of_the_file_itself_has_its_shape(tmp_path, family):
    text = """double u[2][500];
    void f(int n) { for (int i = 0; i < n; i++) u[1][i] = 2 * u[0][i]; }"""
    arrays, _ = reading(build(tmp_path, "a.c", text, "-g -O0", family))
    assert {(array.name, array.strides) for array in arrays} == {("u", (4000, 8))}


@pytest.mark.parametrize("level", ["-O0", "-O2", "-O0 -fno-pie"])
def test_the_counters_of_a_module_are_no_dependence(tmp_path, level):
    build(tmp_path, "fields.f90", MODULE)
    text = """subroutine f
    use fields
    do k = 1, n
        do l = 1, 200
            u(l, k, 1, 1) = x(l) * y(k)
        end do
    end do
    end"""
    facts = normalised(build(tmp_path, "a.f90", text, f"-g {level}"))["f"].compiled
    assert [verdict.kind for verdict in verdicts(facts).values()] == ["parallel", "parallel"]
