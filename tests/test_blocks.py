"""A nest of fixed size is one nest in every build, though its rows become a few vectors."""

import pytest
from support import build, normalised
from test_normal_forms import LEVELS, in_order, shape, shape_at

BODIES = {
    "average": ("d[x] = (a[x] + b[x] + 1) >> 1;", []),
    "difference": ("e[x] = a[x] - b[x];", []),
    "clipped": ("d[x] = clip(a[x] + e[x]);", []),
    "filter": ("d[x] = clip((a[x] * k + a[x + 1] * 3 + a[x + 2] * k + 32) >> 6);", []),
    "distance": ("s += abs(a[x] - b[x]);", ["+"]),
    "squares": ("s += (a[x] - b[x]) * (a[x] - b[x]);", ["+"]),
}
BLOCK = """int {name}(unsigned char *restrict d, short *restrict e, const unsigned char *a,
    const unsigned char *b, long row, int k) {{
int s = 0;
for (int y = 0; y < {height}; y++) {{
    for (int x = 0; x < {width}; x++)
        {body}
    d += row; e += row; a += row; b += row;
}}
return s;
}}
"""
HEAD = """#include <stdlib.h>
static inline int clip(int v) { return v < 0 ? 0 : v > 255 ? 255 : v; }
"""


def blocks(folder, level, width, height, bodies):
    text = HEAD + "".join(
        BLOCK.format(name=name, body=body, width=width, height=height)
        for name, (body, _) in bodies.items()
    )
    found = normalised(build(folder, "a.c", text, f"-g {level}"))
    return {name: found[name] for name in bodies}


def shapes(results):
    return {name: shape(result.facts.loops) for name, result in results.items()}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(("width", "height"), [(32, 32), (64, 32), (64, 8)])
def test_a_long_row_is_an_inner_loop(tmp_path, level, width, height):
    expected = {name: [([], sums, [(["unit"], sums, [])])] for name, (_, sums) in BODIES.items()}
    assert shapes(blocks(tmp_path, level, width, height, BODIES)) == expected


@pytest.mark.parametrize("level", LEVELS)
def test_short_rows_are_the_body_of_one_loop(tmp_path, level):
    expected = {name: [(["strided"], sums, [])] for name, (_, sums) in BODIES.items()}
    assert shapes(blocks(tmp_path, level, 16, 16, BODIES)) == expected


@pytest.mark.parametrize("level", LEVELS)
def test_a_small_block_has_no_loop(tmp_path, level):
    assert shapes(blocks(tmp_path, level, 4, 4, BODIES)) == {name: [] for name in BODIES}


@pytest.mark.parametrize("level", LEVELS)
def test_a_row_that_is_copied_or_filled_is_one_store(tmp_path, level):
    bodies = {"copy": ("d[x] = a[x];", []), "fill": ("d[x] = k;", [])}
    found = shapes(blocks(tmp_path, level, 32, 32, bodies))
    assert found == {name: [(["strided"], [], [])] for name in bodies}


@pytest.mark.parametrize("level", LEVELS)
def test_a_few_such_rows_are_no_loop(tmp_path, level):
    bodies = {"copy": ("d[x] = a[x];", []), "fill": ("d[x] = 128;", [])}
    assert shapes(blocks(tmp_path, level, 16, 16, bodies)) == {name: [] for name in bodies}


@pytest.mark.parametrize("width", [24, 32])
def test_a_vector_loop_of_few_turns_has_the_length_of_its_row(tmp_path, width):
    bodies = {name: BODIES[name] for name in ("distance", "squares")}
    found = blocks(tmp_path, "-O2", width, 40, bodies)
    assert [x.facts.loops[0].children[0].fixed_trips for x in found.values()] == [width] * 2


@pytest.mark.parametrize("level", LEVELS)
def test_rows_without_gaps_in_one_array_are_still_rows(tmp_path, level):
    bodies = {"shift": ("e[32 * y + x - y * row] = ((const short *)a)[x] << k;", [])}
    found = shapes(blocks(tmp_path, level, 32, 32, bodies))
    assert found == {"shift": [([], [], [(["unit"], [], [])])]}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("separator", [" ", "\n"])
def test_statements_that_were_packed_into_a_vector_are_no_loop(tmp_path, level, separator):
    statements = separator.join(f"d[{x}] = a[{x}] + b[{x}];" for x in range(32))
    text = f"void f(char *restrict d, const char *a, const char *b) {{\n{statements}\n}}"
    assert shape_at(tmp_path, "a.c", text, level) == []


@pytest.mark.parametrize("level", LEVELS)
def test_a_run_through_the_long_rows_of_a_fortran_array_is_a_nest(tmp_path, level):
    text = "subroutine f(z, t)\nreal(8) :: z(64, 3), t\nz = z * t\nend\n"
    assert shape_at(tmp_path, "a.f90", text, level) == [([], [], [(["unit"], [], [])])]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_sum_of_integers_is_apart_from_the_loop_that_uses_it(tmp_path, level):
    text = "subroutine f(k, m)\ninteger :: k(20), m(20)\nk = k / sum(m)\nend\n"
    assert shape_at(tmp_path, "a.f90", text, level) == [(["unit"], ["+"], []), (["unit"], [], [])]


SIZED = """static inline __attribute__((%s)) void f(short *restrict d, const short *a, int size) {
    for (int y = 0; y < size; y++)
        for (int x = 0; x < %s; x++)
            d[y * 100 + x] += a[y * 100 + x];
    %s
}
void small(short *d, const short *a) { f(d, a, %d); }
void large(short *d, const short *a) { f(d, a, %d); }
"""


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_helper_that_gets_several_sizes_is_shown_for_the_largest(tmp_path, level):
    text = SIZED % ("unused" if level == "-O0" else "always_inline", "size / 4", "", 20, 32)
    assert shape_at(tmp_path, "a.c", text, level) == [(["strided"], [], [])]


def test_it_keeps_the_loops_that_only_its_other_calls_run(tmp_path):
    rest = "if (size < 30) for (int x = 0; x < a[0]; x++) d[x] *= 3;"
    text = SIZED % ("unused", "size / 4", rest, 20, 32)
    found = in_order(shape_at(tmp_path, "a.c", text, "-O0"))
    assert found == [([], [], [(["unit"], [], [])]), (["unit"], [], [])]


def test_it_is_not_left_without_any_loop(tmp_path):
    text = SIZED % ("unused", "size", "", 2, 4)
    assert shape_at(tmp_path, "a.c", text, "-O0") == [([], [], [(["unit"], [], [])])]
