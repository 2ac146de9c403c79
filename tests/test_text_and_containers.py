"""Texts, lambdas and arrays that grow give the same loops in every build."""

import pytest
from test_normal_forms import LEVELS, shape_at

CASES = {
    "copying a text whose length is known is no loop": (
        "a.c",
        """#include <stdlib.h>
        #include <string.h>
        char *f(const char *text) { char *copy = malloc(strlen(text) + 2);
            strcpy(copy, text);
            return copy; }""",
        [],
    ),
    "a range over a string reads the string itself": (
        "a.cpp",
        """#include <string>
        void f(int n, const std::string *texts, int *counts) {
            for (int i = 0; i < n; i++)
                for (char c : texts[i])
                    counts[c]++;
        }""",
        [(["strided"], [], [(["indirect", "unit"], [], [])])],
    ),
    "a kernel with a lambda of its own is not its caller's": (
        "a.cpp",
        """static void kernel(int n, double *x, double a) {
            auto scaled = [a](double v) { return a * v; };
            for (int i = 0; i < n; i++)
                x[i] = scaled(x[i]);
        }
        void f(int n, double *x) {
            kernel(n, x, x[0]);
        }""",
        [],
    ),
    "a row that may just have grown is still found through its record": (
        "a.c",
        """struct row { int *items, size, room; };
        int *larger(void);
        void f(int n, struct row *rows, const int *at) {
            for (int i = 0; i < n; i++) {
                struct row *row = &rows[at[i]];
                if (row->size == row->room) row->items = larger();
                row->items[row->size] = i;
            }
        }""",
        [(["indirect", "unit"], [], [])],
    ),
    "waiting for what nothing changes is no loop": (
        "a.c",
        "int f(const int *done, int least) { while (*done < least); return *done; }",
        [],
    ),
}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("case", CASES)
def test_the_same_loops(tmp_path, case, level):
    name, text, expected = CASES[case]
    assert shape_at(tmp_path, name, text, level) == expected
