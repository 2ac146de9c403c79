"""A subscript that starts outside its array must not be taken for one of the array beside it."""

import pytest
from support import build, normalised

from lsp_server.loops.verdicts import verdicts

# Each writes `a`, and reads `{x}`. It is a recurrence if that is `a` too.
C_LOOPS = [
    "for (int i = 0; i < n; i++) if (i > 0) a[i] = {x}[i - 1] * 3;",
    "for (int i = 0; i < n; i++) if (w[i]) a[i] = {x}[i - 3] * 3;",
    "for (int i = n - 2; i >= 0; i--) a[i] = {x}[i + 1] * 3;",
    "for (int i = n - 4; i >= 0; i--) a[i] = {x}[i + 3] * 3;",
    "for (int i = 99; i >= 0; i--) if (w[i]) a[i] = {x}[i + 1] * 3;",
    "for (int i = m; i < n; i++) a[i] = {x}[i - 2] * 3;",
]
FAR = "for (int i = m; i < n; i++) a[i - 30] = {x}[i - 60] * 3;"
FORTRAN_LOOPS = [
    ("1, n", "if (w(i) > 0) a(i, m) = {x}(i - 1, m) * 3"),
    ("n - 1, 1, -1", "a(m, i) = {x}(m, i + 1) * 3"),
    ("m, n", "a(2, i) = {x}(2, i - 2) * 3"),
]


def judged(path, names):
    found = normalised(path)
    kinds = {}
    for name in names:
        facts = found[name].compiled
        kinds[name] = {verdicts(facts)[loop.id].kind for loop in facts.loops}
    return kinds


def check(path, count, level):
    kinds = judged(path, [f"{x}{number}" for x in "ab" for number in range(count)])
    assert {n: kinds[f"a{n}"] for n in range(count) if kinds[f"a{n}"] != {"serial"}} == {}
    if level == "-O0":
        assert [n for n in range(count) if kinds[f"b{n}"] != {"parallel"}] == []


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("family", ["gcc", "clang", "aarch64"])
@pytest.mark.parametrize("storage", ["static", "auto"])
@pytest.mark.parametrize("element", ["double", "unsigned char"])
def test_a_recurrence_in_a_c_array_is_serial(tmp_path, element, storage, family, level):
    loops = C_LOOPS + [FAR] * (level == "-O0" and element == "double")
    text = "void use(void *, void *, void *, void *);\n" + "".join(
        f"void {x}{number}(int m, int n) {{\n{storage} {element} b[100], a[100], w[100], c[100];\n"
        f"use(a, b, c, w);\n{loop.format(x=x)}\nuse(a, b, c, w); }}\n"
        for x in "ab"
        for number, loop in enumerate(loops)
    )
    check(build(tmp_path, "arrays.c", text, f"-g {level}", family), len(loops), level)


@pytest.mark.parametrize("element", ["double", "unsigned char"])
def test_a_recurrence_in_a_realigned_frame_is_serial(tmp_path, element):
    text = "void use(void *, void *, void *, void *);\n" + "".join(
        f"void {x}{number}(int m, int n) {{\n"
        f"_Alignas(64) {element} b[128], a[128], w[128], c[128];\n"
        f"use(a, b, c, w);\n{loop.format(x=x)}\nuse(a, b, c, w); }}\n"
        for x in "ab"
        for number, loop in enumerate(C_LOOPS)
    )
    for level in ("-O0", "-O2"):
        check(build(tmp_path, "arrays.c", text, f"-g {level}"), len(C_LOOPS), level)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("storage", ["save a, b, c, w", "common /all/ b, a, w, c", ""])
def test_a_recurrence_in_a_fortran_array_is_serial(tmp_path, storage, level):
    text = "".join(
        f"subroutine {x}{number}(m, n)\nreal(8) :: b(20, 20), a(20, 20), w(20), c(20)\n{storage}\n"
        f"call use(a, b, c, w)\ndo i = {bounds}\n{body.format(x=x)}\nend do\n"
        "call use(a, b, c, w)\nend\n"
        for x in "ab"
        for number, (bounds, body) in enumerate(FORTRAN_LOOPS)
    )
    check(build(tmp_path, "arrays.f90", text, f"-g {level}"), len(FORTRAN_LOOPS), level)


def test_a_subscript_far_outside_an_array_in_common_is_not_proved_safe(tmp_path):
    text = (
        "subroutine far(m, n)\nreal(8) :: b(100), a(100)\ncommon /all/ b, a\n"
        "do i = m, n\na(i) = a(i - 30) + b(1)\nend do\nend\n"
    )
    assert judged(build(tmp_path, "far.f90", text, "-g -O0"), ["far"])["far"] != {"parallel"}
