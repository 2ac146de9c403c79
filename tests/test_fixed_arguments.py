"""A local function has the constants of its callers built in, as the optimiser does it."""

import pytest
from support import build, normalised
from test_normal_forms import LEVELS, shape, shape_at

UNIT = [(["unit"], [], [])]
STRIDED = [(["strided"], [], [])]
SCALE = """__attribute__((noinline)) %s void f(int n, double *x, int step) {
    for (int i = 0; i < n; i++) x[i * step] *= 3; }
"""
LOCAL = SCALE % "static"

CASES = {
    "the same at every call": (
        LOCAL + "void g(int n, double *x, double *y) { f(n, x, 1); f(n + 2, y, 1); }",
        UNIT,
    ),
    "handed on by a caller": (
        LOCAL + "static void g(int n, double *x, int step) { if (n > 1) f(n, x, step); }\n"
        "void h(int n, double *x) { g(n, x, 1); }",
        UNIT,
    ),
    "held in a variable that is set once, beside an array": (
        LOCAL + "void h(double *);\n"
        "void g(int n) { double x[99]; int step; h(x); step = 1; h(x); f(n, x, step); h(x); }",
        UNIT,
    ),
    "held in a variable that is set twice": (
        LOCAL + "void g(int n, double *x) { int step = 1; if (n > 9) step = n; f(n, x, step); }",
        STRIDED,
    ),
    "held in a variable that a callee may set": (
        LOCAL + "void h(int *);\n"
        "void g(int n, double *x) { int step = 1; h(&step); f(n, x, step); }",
        STRIDED,
    ),
    "passed on the stack": (
        """__attribute__((noinline))
        static void f(int n, double *x, int a, int b, int c, int d, int step) {
            for (int i = 0; i < n; i++) x[i * step] *= a + b + c + d; }
        void g(int n, double *x, int a) { f(n, x, a, a + 1, 2 * a, -a, 1); }""",
        UNIT,
    ),
    "another at one call": (
        LOCAL + "void g(int n, double *x, int m) { f(n, x, 1); f(n, x, m); }",
        STRIDED,
    ),
    "changed by a caller": (
        LOCAL + "void g(int n, double *x, int m) { int s = 1; if (m) s = m; f(n, x, s); }",
        STRIDED,
    ),
    "a member of a record that a callee gets": (
        LOCAL + "struct shape { int n, step; };\nvoid get(struct shape *);\n"
        "void g(double *x) { struct shape s = {0, 1}; get(&s); f(s.n, x, s.step); }",
        STRIDED,
    ),
    "set through its address": (
        LOCAL + "void get(int *);\nvoid g(int n, double *x) { int s = 1; get(&s); f(n, x, s); }",
        STRIDED,
    ),
}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("case", CASES)
def test_a_stride_that_is(case, level, tmp_path):
    text, expected = CASES[case]
    assert shape_at(tmp_path, "a.c", text, level) == expected


@pytest.mark.parametrize(
    "text",
    [
        SCALE % "",
        LOCAL + "void (*table)(int, double *, int) = f;\n",
        LOCAL + "void keep(void *);\nvoid h(void) { keep(f); }\n",
    ],
    ids=["exported", "in a table", "passed on"],
)
def test_a_function_that_others_can_call_stays_general(text, tmp_path):
    text += "void g(int n, double *x) { f(n, x, 1); }"
    assert shape_at(tmp_path, "a.c", text, "-O0") == STRIDED


def test_the_loops_that_get_verdicts_stay_as_they_were_compiled(tmp_path):
    text = """static void f(int n, double *x, int twice) {
        for (int i = 0; i < n; i++) x[i] += 1;
        if (twice) for (int i = 1; i < n; i++) x[i] += x[i - 1]; }
    void g(int n, double *x) { f(n, x, 0); }"""
    found = normalised(build(tmp_path, "a.c", text, "-g -O0"))["f"]
    assert (shape(found.facts.loops), len(found.compiled.loops)) == (UNIT, 2)


def test_a_copy_of_no_elements_is_nothing(tmp_path):
    text = """static void f(int n, int m, double *x, const double *y) {
        for (int i = 0; i < m; i++) x[i] = y[i];
        for (int i = 0; i < n; i++) x[i] *= 3; }
    void g(int n, double *x, const double *y) { f(n, 0, x, y); }"""
    assert shape_at(tmp_path, "a.c", text, "-O0") == UNIT
