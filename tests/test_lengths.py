"""A loop keeps its whole length in every build, and so the dependences between its two ends."""

import itertools

import pytest
from support import build, normalised

from lsp_server.loops.verdicts import verdicts

BUILDS = [
    ("gcc", "-O2"),
    ("gcc", "-O3"),
    ("gcc", "-O3 -march=x86-64-v4"),
    ("clang", "-O2"),
    ("aarch64", "-O3"),
]
HEADS = ["for (int i = 0; i < {n}; i++)", "for (int i = {n} - 1; i >= 0; i--)"]
BODIES = ["y[i + {d}] = 2 * y[i] + x[i];", "y[i] = y[i + {d}] + x[i];"]
GUARDED = "if (x[i] > 0) y[i + {d}] = y[i] + 1;"
NEST = "for (int j = 0; j < m; j++) z[i + {d}][j] = z[i][j] + x[j];"


def _compiled(folder, family, level, loops):
    """The facts of each pair of an element type and a loop."""
    text = "".join(
        f"void f{number}(int m, {kind} *restrict x, {kind} *restrict y, {kind} z[restrict][600])"
        f" {{\n{loop}\n}}\n"
        for number, (kind, loop) in enumerate(loops)
    )
    found = normalised(build(folder, "a.c", text, f"-g {level}", family))
    return {case: found[f"f{number}"].compiled for number, case in enumerate(loops)}


def _loops(bodies, length, distance):
    cases = itertools.product(("float", "double"), HEADS, bodies)
    return [(kind, f"{head}\n{body}".format(n=length, d=distance)) for kind, head, body in cases]


def _kinds(facts):
    return [verdicts(facts)[loop.id].kind for loop in facts.loops]


@pytest.mark.parametrize(("family", "level"), BUILDS)
def test_the_last_iteration_may_depend_on_the_first(tmp_path, family, level):
    loops = [*_loops([*BODIES, GUARDED, NEST], 1003, 1002), *_loops(BODIES, "m", 8)]
    found = _compiled(tmp_path, family, level, loops)
    assert [case for case, facts in found.items() if _kinds(facts) != ["serial"]] == []


@pytest.mark.parametrize(("family", "level"), BUILDS)
def test_two_halves_that_only_touch_are_independent(tmp_path, family, level):
    found = _compiled(tmp_path, family, level, _loops(BODIES, 1003, 1003))
    assert {facts.loops[0].fixed_trips for facts in found.values()} == {1003}
    assert [case for case, facts in found.items() if _kinds(facts) != ["parallel"]] == []


@pytest.mark.parametrize("family", ["gcc", "clang", "aarch64"])
def test_a_loop_around_one_that_may_be_empty_keeps_its_length(tmp_path, family):
    loops = _loops(["for (int j = 0; j < m; j++) y[j] += x[i];"], 100, 0)
    found = _compiled(tmp_path, family, "-O2", loops)
    assert {facts.loops[0].fixed_trips for facts in found.values()} == {100}


def test_a_test_of_the_sign_bit_ends_a_counted_loop(tmp_path):
    found = _compiled(tmp_path, "aarch64", "-O2", _loops(["y[i] = 2 * x[i];"], "m", 0))
    assert all(facts.loops[0].trips for facts in found.values())


@pytest.mark.parametrize(("family", "level"), BUILDS)
def test_a_loop_that_was_split_for_its_vectors_keeps_both_statements(tmp_path, family, level):
    loop = """for (int i = 0; i < m; i++) {
        z[0][500 - i] = y[i + 17] * 3 + x[i];
        y[i + 3] = y[i + 1] * 3 + x[i + 17]; }"""
    [facts] = _compiled(tmp_path, family, level, [("int", loop)]).values()
    assert _kinds(facts) == ["serial"]


def test_a_counter_in_memory_is_tested_after_its_step(tmp_path):
    text = r"""asm(".intel_syntax noprefix\n.globl f\n.type f, @function\n"
        "f: mov dword ptr [rsp - 8], 100\n"
        "1: add qword ptr [rdi], rsi\n add rdi, 8\n sub dword ptr [rsp - 8], 1\n jne 1b\n ret\n"
        ".size f, . - f\n.att_syntax\n");"""
    [loop] = normalised(build(tmp_path, "a.c", text, "-O2"))["f"].compiled.loops
    assert loop.fixed_trips == 100


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize(
    ("last", "kind"), [("y[i] = 0;", "parallel"), ("y[i] = y[i - 1];", "serial")]
)
def test_the_last_arm_of_a_long_chain_of_tests_counts(tmp_path, level, last, kind):
    arms = "".join(f"if (x[i] < {k}.5) y[i] = {k}.5 * y[i] + {k}; else\n" for k in range(400))
    loop = f"for (int i = 1; i < m; i++)\n{arms}{last}"
    (facts,) = _compiled(tmp_path, "gcc", level, [("double", loop)]).values()
    assert _kinds(facts) == [kind]


@pytest.mark.parametrize(
    ("between", "after", "kind"),
    [
        ("", "", "conditional"),
        ("y++;", "y++;", "conditional"),
        ("", "for (int j = 0; j < m; j++, y++) *y = y[6 - 5 * m];", "serial"),
    ],
)
def test_inner_loops_that_move_one_pointer_may_reach_the_next_stretch(
    tmp_path, between, after, kind
):
    parts = [f"for (int j = 0; j < m - {k}; j++) *y++ = {k}.5 * x[j];\n" for k in range(4)]
    loop = f"for (int i = 0; i < m; i++) {{\n{between.join(parts)}{after} }}"
    (facts,) = _compiled(tmp_path, "gcc", "-O0", [("double", loop)]).values()
    assert _kinds(facts) == [kind]
