"""A loop has one reading, whichever instructions a compiler picks for it."""

import pytest
from support import build, normalised

from lsp_server.loops.verdicts import verdicts

BUILDS = [
    ("gcc", "-O0"),
    ("gcc", "-O3 -march=x86-64-v2"),
    ("gcc", "-O3 -march=x86-64-v4"),
    ("gcc", "-Ofast -march=x86-64-v4"),
    ("clang", "-O2"),
    ("clang", "-Ofast -march=x86-64-v3"),
    ("aarch64", "-O2"),
    ("aarch64", "-O3"),
]
# The type of the arrays, that of `s`, the loop's body, and the operator of its reduction.
LOOPS = {
    "least": ("double", "double", "s = fmin(s, x[i])", "min"),
    "most": ("float", "float", "s = fmaxf(s, x[i])", "max"),
    "least_integer": ("int", "int", "if (x[i] < s) s = x[i]", "min"),
    "distance": ("uint8_t", "int", "s += abs(x[i] - y[i])", "+"),
    "count": ("char", "int", "s += x[i] == 10", "+"),
    "clamp": ("int", "int", "x[i] = x[i] > 255 ? 255 : x[i]", None),
    "magnitude": ("int", "int", "x[i] = abs(x[i])", None),
    "convert": ("int", "int", "x[i] = 0.3f * y[i]", None),
    "to_unsigned": ("double", "int", "x[i] = (unsigned) y[i]", None),
    "divide": ("float", "int", "x[i] /= y[i]", None),
    "swap_words": ("uint32_t", "int", "x[i] = __builtin_bswap32(x[i])", None),
    "swap_halves": ("uint16_t", "int", "x[i] = x[i] << 8 | x[i] >> 8", None),
    "shift": ("int", "int", "x[i] >>= s", None),
    "average": ("uint8_t", "int", "x[i] = (x[i] + y[i] + 1) >> 1", None),
    "fixed_point": ("short", "int", "x[i] = ((x[i] * y[i] >> 14) + 1) >> 1", None),
}
SOURCE = "#include <math.h>\n#include <stdint.h>\n#include <stdlib.h>\n" + "".join(
    f"{total} {name}(int n, {total} s, {element} *restrict x, const {element} *restrict y) {{\n"
    f"  for (int i = 0; i < n; i++)\n    {body};\n  return s;\n}}\n"
    for name, (element, total, body, _) in LOOPS.items()
)


def reading(result):
    operators = [{s.operator for s in loop.scalars} for loop in result.facts.loops]
    kinds = [verdict.kind for verdict in verdicts(result.compiled).values()]
    return operators, kinds, result.facts.not_understood


@pytest.mark.parametrize(("family", "level"), BUILDS)
def test_each_is_one_parallel_loop_with_its_reduction(tmp_path, family, level):
    found = normalised(build(tmp_path, "a.c", SOURCE, f"-g {level}", family))
    assert {name: reading(result) for name, result in found.items()} == {
        name: ([{operator} - {None}], ["parallel"], ()) for name, (*_, operator) in LOOPS.items()
    }
