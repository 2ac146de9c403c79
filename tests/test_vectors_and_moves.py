"""Vector loops over records, block moves and library code leave the source's strides and sums."""

import pytest
from support import build, normalised
from test_lost_and_invented import UNIT
from test_normal_forms import LEVELS, every_level_gives, shape_at

PLAIN = ([], [], [])

CASES = {
    "a scalar minimum in a vector register": (
        "a.cpp",
        """#include <vector>
        struct point { int h, k, l; };
        struct range { int low, high; };
        inline const int &least(const int &a, const int &b) { return a < b ? a : b; }
        inline const int &most(const int &a, const int &b) { return a > b ? a : b; }
        void f(const std::vector<point> &p, range *r) {
            for (std::size_t i = 0; i < p.size(); i++) {
                range &own = r[p[i].h];
                own.low = least(own.low, p[i].k);
                own.high = most(own.high, p[i].k); } }""",
        [(["indirect", "strided"], [], [])],
    ),
    "pixels of three bytes": (
        "a.c",
        """static int clamp(float x) { int c = x * 255; return c > 255 ? 255 : c < 0 ? 0 : c; }
        void f(int width, int height, const float *in, unsigned char *restrict out) {
            for (int y = 0; y < height; y++)
                for (int x = 0; x < width; x++) {
                    int at = (width * y + x) * 3;
                    out[at] = clamp(in[at]);
                    out[at + 1] = clamp(in[at + 1]);
                    out[at + 2] = clamp(in[at + 2]); } }""",
        [([], [], [UNIT])],
    ),
    "three components share a factor": (
        "a.c",
        """struct number { double re, im; };
        void f(int n, struct number *restrict field, const struct number *restrict phase) {
            for (int k = 0; k < n; k++)
                for (int c = 0; c < 3; c++) {
                    double re = field[3 * k + c].re, im = field[3 * k + c].im;
                    field[3 * k + c].re = re * phase[k].re - im * phase[k].im;
                    field[3 * k + c].im = im * phase[k].re + re * phase[k].im; } }""",
        [UNIT],
    ),
    "a copy of some fields leaves its last iteration to the epilogue": (
        "a.c",
        """struct point { int id; double x, y; };
        struct triangle { void *corners[3]; double x, y; };
        void f(int n, struct point *restrict p, const struct triangle *restrict t) {
            for (int i = 0; i < n; i++, p++) {
                p->id = i;
                p->x = t[i].x;
                p->y = t[i].y; } }""",
        [(["strided", "unit"], [], [])],
    ),
    "a sum and a maximum over a short array": (
        "a.f90",
        """subroutine f(n)
        integer :: degrees(10), total
        call fill(degrees)
        total = 0
        most = 0
        do i = 1, n
          total = total + degrees(i)
          most = max(most, degrees(i))
        end do
        print *, total, most
        end""",
        [(["unit"], ["+", "max"], [])],
    ),
    "rows that are allocated and cleared": (
        "a.c",
        """#include <stdlib.h>
        void f(float **m, int rows, int columns) {
            for (int i = 0; i < rows; i++) {
                m[i] = malloc(columns * sizeof(float));
                for (int j = 0; j < columns; j++) m[i][j] = 0; } }""",
        [UNIT],
    ),
    "an array that is cleared from its second element on": (
        "a.c",
        """#include <stdlib.h>
        double *f(int n) {
            double *x = malloc((n + 1) * sizeof(double));
            for (int i = 1; i <= n; i++) x[i] = 0;
            return x; }""",
        [UNIT],
    ),
    "an element of a row that was just allocated": (
        "a.c",
        """#include <stdlib.h>
        void fail(void);
        void f(float **rows, const int *sizes, int n) {
            for (int i = 0; i < n; i++) {
                if (!(rows[i] = malloc(4 * sizes[i] + 4))) fail();
                rows[i][sizes[i]] = -1; } }""",
        [UNIT],
    ),
    "a word that is carried into the next iteration, after a branch": (
        "a.c",
        """void f(unsigned *state, int seeded) {
            static const unsigned twist[2] = {0, 0x9908b0df};
            if (!seeded) {
                state[0] = 5489;
                for (int i = 1; i < 624; i++) state[i] = 69069 * state[i - 1] + i;
            }
            for (int k = 0; k < 227; k++) {
                unsigned y = (state[k] & 0x80000000) | (state[k + 1] & 0x7fffffff);
                state[k] = state[k + 397] ^ (y >> 1) ^ twist[y & 1]; } }""",
        [UNIT, (["indirect", "unit"], [], [])],
    ),
    "the longest text": (
        "a.c",
        """#include <string.h>
        int f(char **list, int n) {
            int most = 0;
            for (int i = 0; i < n; i++)
                if (most < strlen(list[i])) most = strlen(list[i]);
            return most; }""",
        [(["unit"], ["max"], [])],
    ),
    "a count by a function": (
        "a.cpp",
        """#include <algorithm>
        static bool is_large(double x) { return x > 1; }
        long f(const double *x, int n) { return std::count_if(x, x + n, is_large); }""",
        [(["unit"], ["+"], [])],
    ),
    "a copy of a string reads no array": (
        "a.cpp",
        """#include <string>
        #include <vector>
        bool matches(size_t);
        int f(const std::vector<std::string> &names) {
            for (size_t i = 0; i < names.size(); i++) {
                std::string name = names[i];
                size_t mark = name.find('!');
                if (mark != name.npos) name = name.substr(0, mark) + name.substr(mark + 1);
                if (matches(name.size())) return i; }
            return -1; }""",
        [PLAIN],
    ),
    "a queue is no array": (
        "a.cpp",
        """#include <queue>
        #include <vector>
        struct node { std::vector<node *> children; };
        void f(std::vector<node *> &all) {
            std::queue<node *> waiting;
            std::vector<node *> order;
            for (node *root : all) waiting.push(root);
            while (!waiting.empty()) {
                node *next = waiting.front();
                waiting.pop();
                order.push_back(next);
                for (node *child : next->children) waiting.push(child); }
            all = order; }""",
        [UNIT, ([], [], [UNIT])],
    ),
    "what a callee returned is printed": (
        "a.cpp",
        """#include <iostream>
        const double *row(int);
        void f(int n) {
            for (int i = 0; i < n; i++) {
                const double *x = row(i);
                for (int j = 0; j < n; j++) std::cout << x[j] << " "; } }""",
        [([], [], [UNIT])],
    ),
}


test_every_level_gives = every_level_gives(CASES)


@pytest.mark.parametrize("level", LEVELS)
def test_a_diagonal_is_set_after_its_row_is_cleared(level, tmp_path):
    text = """void f(int n, double *a) {
    for (int j = 0; j < n; j++) { for (int i = 0; i < n; i++) a[j * n + i] = 0; a[j * n + j] = -1; }
    }"""
    assert shape_at(tmp_path, "a.c", text, level) == [([], [], [UNIT])]


def test_a_text_is_measured_again_after_a_store(tmp_path):
    text = """#include <string.h>
    int f(char *s) { s[strlen(s) - 1] = 0; return strlen(s); }"""
    assert normalised(build(tmp_path, "a.c", text, "-g"))["f"].code.count("compare(") == 2
