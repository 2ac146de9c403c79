"""Texts, lambdas, templates and containers give the same loops in every build."""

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
    "a field of the entry that a lookup returns moves no data": (
        "a.c",
        """static inline int *entry(int *table, int key) { int at = key & 1023;
            while (table[at] != key && table[at] >= 0) at = (at + 1) & 1023;
            return &table[at]; }
        int f(int n, int *table, const int *keys) { int fresh = 0;
            for (int i = 0; i < n; i++) {
                int *found = entry(table, keys[i]);
                fresh += *found < 0;
                *found = keys[i];
            }
            return fresh; }""",
        [(["unit"], ["+"], [])],
    ),
    "a template that was only inlined is shown for the same instance": (
        "a.cpp",
        """struct Wide { double x, rest[7]; };
        inline double &of(Wide &v) { return v.x; }
        template <class T> inline void f(int n, T *items) {
            for (int i = 0; i < n; i++)
                of(items[i]) *= 3;
        }
        struct Narrow { double x; };
        inline double &of(Narrow &v) { return v.x; }
        struct Zeds : Wide {};
        struct Ants : Narrow {};
        void g(int n, Zeds *p) { f(n, p); }
        void h(int n, Ants *p) { f(n, p); }""",
        [(["unit"], [], [])],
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


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_flag_that_is_flipped_is_a_parity(tmp_path, level):
    text = """int f(int n, const double *x) { int inside = 0;
        for (int i = 0; i < n; i++)
            if (x[i] > 0) inside = !inside;
        return inside; }"""
    assert shape_at(tmp_path, "a.c", text, level) == [(["unit"], ["^"], [])]
