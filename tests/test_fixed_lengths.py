"""A loop of a few dozen elements is a loop in every build, though gcc leaves a run of vectors."""

import pytest
from support import build, normalised
from test_normal_forms import LEVELS, shape

PLAIN = (["unit"], [], [])
LENGTHS = (48, 64, 96)
IN_C = {
    "y[i] += a * x[i];": PLAIN,
    "y[i] = x[i] * x[i + 1];": PLAIN,
    "y[i] = a * k[i];": PLAIN,
    "k[i] = i;": PLAIN,
    "{ y[i] = a * x[i];\nx[i] += 3; }": PLAIN,
    "s += x[i] * y[i];": (["unit"], ["+"], []),
    "c += k[i];": (["unit"], ["+"], []),
    "c = k[i] > c ? k[i] : c;": (["unit"], ["max"], []),
    "y[i] = a * x[k[i]];": (["indirect", "unit"], [], []),
}
IN_FORTRAN = {
    "y = y + a * x": [PLAIN],
    "a = sum(x * y)": [(["unit"], ["+"], [])],
    "k(1) = sum(k)": [(["unit"], ["+"], [])],
    "y = a * x\nk = k + 1": [PLAIN, PLAIN],
    "do j = 1, m\nz(:, j) = a * z(:, j) + x\nend do": [([], [], [PLAIN])],
    "do j = 1, m\ny = y + z(:, j)\nend do": [([], [], [PLAIN])],
}


def _in_c(folder, level, cases):
    text = "".join(
        f"double f{number}(float a, float *restrict x, float *restrict y, int *restrict k) {{\n"
        f"float s = 0; int c = 0;\nfor (int i = 0; i < {length}; i++)\n{body}\nreturn s + c;\n}}\n"
        for number, (body, length) in enumerate(cases)
    )
    found = normalised(build(folder, "a.c", text, f"-g {level}"))
    return {case: found[f"f{number}"] for number, case in enumerate(cases)}


@pytest.mark.parametrize("level", LEVELS)
def test_in_c(tmp_path, level):
    found = _in_c(tmp_path, level, [(body, length) for body in IN_C for length in LENGTHS])
    shapes = {case: shape(result.facts.loops) for case, result in found.items()}
    assert shapes == {case: [IN_C[case[0]]] for case in found}


@pytest.mark.parametrize("level", LEVELS)
def test_in_fortran(tmp_path, level):
    cases = [(body, length) for body in IN_FORTRAN for length in LENGTHS]
    text = "".join(
        f"subroutine f{number}(m, a, x, y, z, k)\ninteger :: k({n})\n"
        f"real(8) :: a, x({n}), y({n}), z({n}, m)\n{body}\nend\n"
        for number, (body, n) in enumerate(cases)
    )
    found = normalised(build(tmp_path, "a.f90", text, f"-g {level}"))
    shapes = {case: shape(found[f"f{number}"].facts.loops) for number, case in enumerate(cases)}
    assert shapes == {case: IN_FORTRAN[case[0]] for case in cases}


@pytest.mark.parametrize("level", LEVELS)
def test_a_vector_loop_has_the_length_of_the_source(tmp_path, level):
    bodies = ["k[i] += 3;", "c += k[i];", "y[i] = a * k[i];", "k[i] *= k[i];", "k[i] = a;"]
    found = _in_c(tmp_path, level, [(body, 1024) for body in bodies])
    assert [result.compiled.loops[0].fixed_trips for result in found.values()] == [1024] * 5


@pytest.mark.parametrize("level", LEVELS)
def test_a_small_nest_and_a_copy_of_a_record_are_no_loops(tmp_path, level):
    text = """
    subroutine nest(a, x, y)
      real(8) :: a, x(5, 5), y(5, 5)
      y = y + a * x
    end
    subroutine record(x, y)
      type pair
        sequence
        real(8) :: first(20), second(20)
      end type
      type(pair) :: x, y
      y = x
    end
    """
    found = normalised(build(tmp_path, "a.f90", text, f"-g {level}"))
    assert [found[name].facts.loops for name in ("nest", "record")] == [(), ()]
