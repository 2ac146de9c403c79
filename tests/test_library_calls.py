"""What a call to code outside the object reads, sets and leaves alone."""

import pytest
from support import build, normalised
from test_normal_forms import LEVELS, in_order, shape_at

UNIT = (["unit"], [], [])

CASES = {
    "a read sets the fields after the first": (
        "a.c",
        """#include <stdio.h>
        struct head { int kind, n; };
        void f(struct head *h, FILE *in, double *x) {
            h->n = 0;
            fread(h, sizeof *h, 1, in);
            for (int i = 0; i < h->n; i++) x[i] *= 2; }""",
        [UNIT],
    ),
    "appending a counter leaves it a counter": (
        "a.cpp",
        """#include <vector>
        void f(int n, const double *x, std::vector<int> &found) {
            for (int i = 0; i < n; i++) if (x[i] > 0) found.push_back(i); }""",
        [UNIT],
    ),
    "a string is an array of characters": (
        "a.cpp",
        """#include <string>
        int f(const std::string &text) {
            for (std::size_t i = 0; i < text.length(); i++) if (text[i] == ' ') return i;
            return -1; }""",
        [UNIT],
    ),
    "a call through a table reads the table": (
        "a.c",
        """struct term { double (*at)(double, struct term *); double a, b, c, d; };
        double f(int n, struct term *terms, double x) { double s = 0;
            for (int i = 0; i < n; i++) s += terms[i].at(x, &terms[i]);
            return s; }""",
        [(["strided"], ["+"], [])],
    ),
    "a handler after a call that throws makes no loop": (
        "a.cpp",
        """#include <vector>
        struct Cell { Cell(); Cell(const Cell &); ~Cell(); long a, b; };
        void g(Cell *);
        void f(int n) { std::vector<Cell> cells(n); g(cells.data()); }""",
        [],
    ),
}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("case", CASES)
def test_every_build_agrees(tmp_path, case, level):
    name, text, expected = CASES[case]
    assert in_order(shape_at(tmp_path, name, text, level)) == expected


@pytest.mark.parametrize("level", LEVELS)
def test_a_copy_that_aligns_its_target_keeps_its_length(tmp_path, level):
    text = """void f(float *restrict y, const float *restrict x) {
        for (int i = 0; i < 640; i++) y[i] = x[i]; }"""
    (loop,) = normalised(build(tmp_path, "a.c", text, f"-g {level}"))["f"].compiled.loops
    assert loop.fixed_trips * loop.accesses[0].size == 640 * 4
