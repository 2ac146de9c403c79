"""Functions, their lines and their callees, in the forms that real builds give them."""

import random
import shutil

import pytest
from support import AXPY, build, need, normalised, run

from lsp_server.binary.containers import members
from lsp_server.binary.errors import UnreadableError
from lsp_server.binary.functions import NO_DEBUG_INFO, read_program

TWO = """\
#include <math.h>
__thread int calls;
static inline double half(double x) { return x / 2; }

double norm(int n, const double *x)
{
    double sum = 0;
    calls++;
    for (int i = 0; i < n; i++)
        sum += half(x[i]) * x[i];
    return sum;
}

void wave(int n, double *x)
{
    for (int i = 0; i < n; i++)
        x[i] = sin(x[i]);
}
"""


def functions(path):
    return {function.name: function for function in read_program(path.read_bytes()).functions}


@pytest.mark.parametrize(
    ("family", "flags"),
    [
        ("gcc", "-g -O2"),
        ("gcc", "-gdwarf-4 -O2"),
        ("gcc", "-g -O2 -ffunction-sections"),
        ("gcc", "-g -gz -O2"),
        ("gcc", "-g -gz=zlib-gnu -O2"),
        ("gcc", "-g -O2 -Wa,--compress-debug-sections=zstd"),
        ("gcc", "-g -O2 -fPIC -fno-plt"),
        ("gcc", "-g -O2 -fno-pie"),
        ("gcc", "-g -O2 -flto -ffat-lto-objects"),
        ("clang", "-g -O2 -ffunction-sections"),
        ("clang", "-gdwarf-4 -O1"),
        ("aarch64", "-g -O2"),
    ],
)
def test_each_function_has_its_own_lines_and_callees(tmp_path, family, flags):
    found = normalised(build(tmp_path, "two.c", TWO, flags, family))
    assert set(found) == {"norm", "wave"}
    norm, wave = found["norm"].function.source, found["wave"].function.source
    assert (norm.file, norm.line, wave.line) == (str(tmp_path / "two.c"), 5, 14)
    assert 11 <= norm.end_line <= 12
    assert [loop.position.line for loop in found["norm"].facts.loops] == [9]
    assert "sin(a0[i])" in found["wave"].code


@pytest.mark.parametrize("flags", ["-g1 -O2", "-g -gsplit-dwarf -O2"])
def test_a_line_table_alone_places_the_functions(tmp_path, flags):
    found = functions(build(tmp_path, "two.c", TWO, flags))
    assert 5 <= found["norm"].source.line <= 6
    assert 14 <= found["wave"].source.line <= 15


@pytest.mark.parametrize("link", ["-shared", "-shared -fcf-protection -Wl,-z,ibtplt", "-no-pie"])
def test_a_linked_file_names_callees_through_its_stubs(tmp_path, link):
    (tmp_path / "two.c").write_text(TWO + "int main(void) { return 0; }\n")
    run("gcc", "-g", "-O2", "-fPIC", *link.split(), "two.c", "-o", "linked", "-lm", cwd=tmp_path)
    found = normalised(tmp_path / "linked")
    assert set(found) == {"norm", "wave", "main"}
    assert "sin(a0[i])" in found["wave"].code


@pytest.mark.parametrize("family", ["gcc", "clang"])
def test_cxx_names_are_plain_and_the_standard_library_is_hidden(tmp_path, family):
    (tmp_path / "scale.hpp").write_text(
        "namespace num {\ntemplate <class T>\nvoid scale(T *x, int n)\n"
        "{ for (int i = 0; i < n; i++) x[i] *= 2; }\n}\n"
    )
    text = """\
#include <vector>
#include "scale.hpp"
struct Grid { Grid(int n); double &operator[](int i); std::vector<double> cells; };
Grid::Grid(int n) : cells(n) {}
double &Grid::operator[](int i) { return cells[i]; }
template void num::scale(float *, int);
template void num::scale(double *, int);
"""
    found = functions(build(tmp_path, "grid.cpp", text, "-g -O0", family))
    names = {function.qualified_name for function in found.values()}
    assert names == {"Grid::Grid", "Grid::operator[]", "num::scale"}
    assert len(found["scale"].symbols) == 2
    assert (found["scale"].source.file, found["scale"].source.line) == (
        str(tmp_path / "scale.hpp"),
        3,
    )


def test_fortran_names_lose_their_decoration_and_generated_code_is_hidden(tmp_path):
    text = """\
module Sea
  type wave
    real, allocatable :: h(:)
  end type
contains
  subroutine Tide(w)
    class(wave) :: w
    w%h = 0
  end subroutine
end module
subroutine ebb(x)
  x = 1
end subroutine
program coast
  call ebb(y)
end program
"""
    found = functions(build(tmp_path, "sea.f90", text, "-g -O0"))
    lines = {function.qualified_name: function.source.line for function in found.values()}
    assert lines == {"sea::tide": 6, "ebb": 11, "coast": 14}


def test_without_debug_information_functions_have_no_source(tmp_path):
    program = read_program(build(tmp_path, "axpy.c", AXPY, "-O2").read_bytes())
    assert [(function.name, function.source) for function in program.functions] == [("axpy", None)]
    assert program.problems == (NO_DEBUG_INFO,)


def test_archive_members_of_one_name_are_both_read(tmp_path):
    first = build(tmp_path, "a/a_rather_long_member_name.c", AXPY)
    second = build(tmp_path, "b/a_rather_long_member_name.c", TWO)
    for mode, name in (("qc", "full.a"), ("qcT", "thin.a")):
        run("ar", mode, tmp_path / name, first, second)
        programs = [read_program(member.read()) for member in members(tmp_path / name)]
        assert [len(program.functions) for program in programs] == [1, 2]


@pytest.mark.parametrize(
    ("family", "flags", "words"),
    [("gcc", "-flto", "-flto"), ("clang", "-flto", "-flto"), ("gcc", "-m32", "32-bit")],
)
def test_code_that_cannot_be_read_says_why(tmp_path, family, flags, words):
    with pytest.raises(UnreadableError, match=words):
        read_program(build(tmp_path, "axpy.c", AXPY, flags, family).read_bytes())


def test_another_architecture_is_named(tmp_path):
    with pytest.raises(UnreadableError, match="RISCV, is not supported"):
        read_program(build(tmp_path, "axpy.c", AXPY, "--target=riscv64", "clang").read_bytes())


def test_a_stripped_program_says_so(tmp_path):
    (tmp_path / "main.c").write_text("int main(void) { return 0; }\n")
    run("gcc", "-s", "main.c", "-o", "main", cwd=tmp_path)
    with pytest.raises(UnreadableError, match="stripped"):
        read_program((tmp_path / "main").read_bytes())


def test_every_prefix_of_an_object_is_called_truncated(tmp_path):
    content = build(tmp_path, "two.c", TWO).read_bytes()
    for length in range(0, len(content), 97):
        with pytest.raises(UnreadableError, match="truncated"):
            read_program(content[:length])


def test_a_damaged_object_gives_results_or_one_error(tmp_path):
    need("gcc")
    original = build(tmp_path, "two.c", TWO)
    generator, outcomes = random.Random(7), set()
    for _ in range(200):
        content = bytearray(original.read_bytes())
        for _ in range(6):
            content[generator.randrange(len(content))] = generator.randrange(256)
        damaged = shutil.copy(original, tmp_path / "damaged.o")
        damaged.write_bytes(content)
        try:
            outcomes.add(bool(normalised(damaged)))
        except UnreadableError:
            outcomes.add("refused")
    assert {True, "refused"} <= outcomes


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_function_declared_in_a_system_header_lies_in_its_own_file(tmp_path, level):
    (tmp_path / "include").mkdir()
    (tmp_path / "include/api.h").write_text("\n" * 20 + "void f(int n, double *x);\n")
    text = """#include <api.h>
    void f(int n, double *x) { if (!x) return;
        for (int i = 0; i < n; i++) x[i] = x[i] * x[i + 1] + x[i + 2] / x[i + 3] - x[i + 4]; }
    void g(int n, double *x) { f(n, x); f(2 * n, x); }"""
    found = normalised(build(tmp_path, "a.c", text, f"-g {level} -isystem include"))["f"]
    assert (found.function.source.file, found.function.source.line) == (str(tmp_path / "a.c"), 2)
    assert len(found.facts.loops) == 1
