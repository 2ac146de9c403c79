"""A variable that only some paths change is still changed, however the optimiser lays them out."""

import pytest
from support import build, normalised
from test_normal_forms import LEVELS, in_order, shape, shape_at

from lsp_server.loops.verdicts import verdicts

CASES = {
    "a count that numbers some elements": (
        "a.c",
        """void f(int n, const double *restrict x, double *restrict y, int *restrict at) {
            int k = 0;
            for (int i = 0; i < n; i++) {
                if (x[i] == 0) at[i] = -1;
                else { y[k] = x[i]; at[i] = k++; } } }""",
        [(["irregular", "unit"], [], [])],
    ),
    "the two places of a merge": (
        "a.c",
        """void f(int *a, const int *t, int start, int stop) {
            int i = start, j = stop;
            for (int k = start; k <= stop; k++) {
                int right = t[j], left = t[i];
                if (right < left) { a[k] = right; j--; }
                else { a[k] = left; i++; } } }""",
        [(["irregular", "unit"], [], [])],
    ),
    "a minimum that is kept in the frame": (
        "a.c",
        """void next(void *); int done(void *), side(void *, int);
        void f(void *c, int *x, int *y) {
            double least = 1e30;
            for (next(c); !done(c); next(c)) {
                int a = side(c, 0), b = side(c, 1);
                double area = a * (double) b;
                if (area < least) {
                    least = area;
                    *x = a;
                    *y = b; } } }""",
        [([], ["min"], [])],
    ),
    "a minimum after several ways to skip an element": (
        "a.c",
        """double f(int n, const int *skip, const double *d, const double *up, const double *low) {
            double least = 1;
            for (int i = 0; i < n; i++) {
                double t;
                if (skip[i]) continue;
                if (d[i] > 0 && up[i] < 1e30) t = up[i] / d[i];
                else if (d[i] < 0 && low[i] > -1e30) t = low[i] / d[i];
                else continue;
                if (t < least) least = t; }
            return least; }""",
        [(["unit"], ["min"], [])],
    ),
    "a count that leaves an inner loop in two ways": (
        "a.c",
        """int f(int n, int m, double *x, double low, double high) {
            int count = 0;
            for (int i = 0; i < n; i++)
                for (int j = 0; j < m; j++) {
                    if (x[i * m + j] < low) { x[i * m + j] = low; count++; }
                    else if (x[i * m + j] > high) { x[i * m + j] = high; count++; } }
            return count; }""",
        [([], ["+"], [(["unit"], ["+"], [])])],
    ),
    "a scan for either of two characters": (
        "a.c",
        """char *f(char *s) {
            while (*s == ' ' || *s == '\\t')
                s++;
            return s; }""",
        [(["unit"], [], [])],
    ),
}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("case", CASES)
def test_every_build_agrees(tmp_path, case, level):
    name, text, expected = CASES[case]
    assert in_order(shape_at(tmp_path, name, text, level)) == expected


@pytest.mark.parametrize("level", [*LEVELS, "-O3"])
@pytest.mark.parametrize("store", ["at[i] = k++;", "{ at[i] = k++; y[i] = x[i]; }"])
def test_numbering_some_elements_is_serial(tmp_path, level, store):
    text = f"""void f(int n, const double *restrict x, double *restrict y, int *restrict at) {{
        int k = 0;
        for (int i = 0; i < n; i++) {{
            if (x[i] == 0) at[i] = -1;
            else {store} }} }}"""
    facts = normalised(build(tmp_path, "a.c", text, f"-g {level}"))["f"].compiled
    assert [verdict.kind for verdict in verdicts(facts).values()] == ["serial"]


@pytest.mark.parametrize("level", LEVELS)
def test_an_assigned_go_to_stays_in_its_routine(tmp_path, level):
    text = """
      real function f(n, x)
      real x(*)
      assign 30 to next
      f = 0
      i = 1
   20 go to next, (30, 50)
   30 if (abs(x(i)) .le. 1.) go to 60
      assign 50 to next
   50 f = f + x(i)**2
   60 i = i + 1
      if (i .le. n) go to 20
      end
"""
    found = normalised(build(tmp_path, "a.f", text, f"-g -w {level}"))["f"]
    assert shape(found.facts.loops) == [(["unit"], ["+"], [])], found.code


def test_many_inner_loops_may_move_one_pointer(tmp_path):
    """Each may be empty, so the pointer's step has 2 ** 40 paths."""
    rows = "".join(f"for (int j = 0; j < n - {k}; j++) *a++ = {k}.5 * b[j];\n" for k in range(40))
    text = f"void f(int n, double *a, double *b) {{\nfor (int i = 0; i < n; i++) {{\n{rows} }} }}"
    (loop,) = normalised(build(tmp_path, "a.c", text, "-g -O2"))["f"].facts.loops
    assert len(loop.children) == 40
