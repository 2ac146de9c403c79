"""What a loop reads of rows, records and texts is the same in every build."""

import pytest
from support import build, normalised
from test_normal_forms import LEVELS, in_order, shape

UNIT = (["unit"], [], [])

CASES = {
    "an element at a curved subscript, which an inner loop reads again": (
        "a.c",
        """void f(int n, int m, double *y, const double *p, const double *x) {
            for (int i = 0; i < n; i++) {
                int at = i * (i - 1) / 2;
                for (int j = 0; j < m; j++)
                    y[j] += p[at] * x[j]; } }""",
        [(["irregular"], [], [UNIT])],
    ),
    "the diagonal of rows that a table points to": (
        "a.c",
        """void f(int n, float **a, float *b) {
            for (int k = n - 1; k >= 0; k--) {
                b[k] /= a[k][k];
                for (int i = 0; i < k; i++)
                    b[i] -= a[k][i] * b[k]; } }""",
        [(["unit"], [], [UNIT])],
    ),
    "a record that is copied for two of its fields": (
        "a.c",
        """typedef struct { double size, weight, rest[4]; } Cell; double g(double);
        void f(int n, const Cell *cells, double *y) {
            for (int i = 0; i < n; i++) {
                Cell own = cells[i];
                y[i] = g(own.size) * own.weight; } }""",
        [(["strided", "unit"], [], [])],
    ),
    "three coordinates, each in a statement": (
        "a.c",
        """struct Atoms { double *v, *force, dt; int n; };
        void f(struct Atoms *s) {
            for (int i = 0; i < s->n; i++) {
                s->v[3 * i] += s->dt * s->force[3 * i];
                s->v[3 * i + 1] += s->dt * s->force[3 * i + 1];
                s->v[3 * i + 2] += s->dt * s->force[3 * i + 2]; } }""",
        [UNIT],
    ),
    "four sums in one register": (
        "a.c",
        """typedef struct { float x, y, z, w; } Point;
        void f(int n, const Point *p, Point *c) {
            c->x = c->y = c->z = c->w = 0;
            for (int i = 0; i < n; i++) {
                c->x += p[i].x;
                c->y += p[i].y;
                c->z += p[i].z;
                c->w += p[i].w; } }""",
        [(["unit"], ["+"], [])],
    ),
    "the best element so far, behind an index": (
        "a.c",
        """int f(int n, const double *e, const unsigned *at) {
            unsigned best = 0;
            for (unsigned i = 1; i < n; i++)
                if (e[at[i]] < e[at[best]]) best = i;
            return best; }""",
        [(["indirect", "unit"], ["min"], [])],
    ),
    "the lower triangle of a packed symmetric matrix": (
        "a.c",
        """#define AT(i, j) (j <= i ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i)
        double g(int, int);
        void f(int n, double *a) {
            for (int i = 0; i < n; i++)
                for (int j = 0; j <= i; j++)
                    a[AT(i, j)] = g(i, j); }""",
        [([], [], [UNIT])],
    ),
    "a subscript that a test found equal to a count": (
        "a.f90",
        """subroutine f(n, owner, total, w)
        integer :: owner(n), total(*), w(n)
        last = 0
        do i = 1, n
          if (owner(i) == last) then
            total(owner(i)) = total(owner(i)) + w(i)
          else
            last = last + 1
          end if
        end do
        end""",
        [(["indirect", "unit"], [], [])],
    ),
    "a key that is found in a list or else appended": (
        "a.f90",
        """subroutine f(n, key, list, counts, used)
        integer :: key(n), list(*), counts(*), used, at
        used = 0
        do i = 1, n
          do k = 1, used
            if (list(k) == key(i)) then
              at = k
              go to 20
            end if
          end do
          used = used + 1
          at = used
          list(used) = key(i)
        20 counts(at) = counts(at) + 1
        end do
        end""",
        [(["unit"], [], [UNIT])],
    ),
    "flags that collect bit fields": (
        "a.cpp",
        """struct Edge { bool open : 1, sharp : 1, flat : 1; };
        void f(int n, const Edge *e, bool *out) {
            bool sharp = false, flat = false;
            for (int i = 0; i < n; i++)
                if (e[i].open) { sharp |= e[i].sharp; flat |= e[i].flat; }
            out[0] = sharp; out[1] = flat; }""",
        [UNIT],
    ),
    "new pairs that are cleared": (
        "a.c",
        """#include <stdlib.h>
        void g(void *);
        void f(int n, double (*out)[2]) {
            double (*own)[2] = malloc(sizeof *own * n);
            for (int i = 0; i < n; i++) {
                out[i][0] = out[i][1] = 0;
                own[i][0] = own[i][1] = 0; }
            g(own); }""",
        [UNIT],
    ),
    "a text that is appended": (
        "a.c",
        """#include <stdio.h>
        #include <string.h>
        void f(int n, char **names, char *log) {
            char path[200];
            for (int i = 0; i < n; i++) {
                strcpy(path, names[i]);
                strcat(path, ".txt");
                puts(path); }
            if (strlen(log) + strlen(path) < 200) strcat(log, path); }""",
        [UNIT],
    ),
    "the minimum of three numbers": (
        "a.f90",
        """subroutine f(n, sides, y)
        real(8) :: sides(3), y(n)
        if (minval(sides) > 0) y = 2 * y
        end""",
        [UNIT],
    ),
    "a sum beside a maximum in one statement": (
        "a.f90",
        """subroutine f(n, x, y, r)
        real(8) :: x(n), y(n), r
        r = maxval(x) + sum(y)
        end""",
        [(["unit"], ["+"], []), (["unit"], ["max"], [])],
    ),
    "a loop over what a callee has appended": (
        "a.c",
        """struct List { long count; double *items; }; void grow(struct List *);
        void f(int n, struct List *list) {
            for (int i = 0; i < n; i++) {
                long before = list->count;
                grow(list);
                for (long j = before; j < list->count; j++)
                    list->items[j] *= 2; } }""",
        [([], [], [UNIT])],
    ),
}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("case", CASES)
def test_every_build_agrees(tmp_path, case, level):
    name, text, expected = CASES[case]
    found = normalised(build(tmp_path, name, text, f"-g {level}"))["f"]
    loops = [(strides, sorted({*sums}), inner) for strides, sums, inner in shape(found.facts.loops)]
    assert in_order(loops) == expected, found.code


def test_an_unsigned_number_is_converted_alike(tmp_path):
    text = """void f(int n, const unsigned long *k, double *restrict y) {
        for (int i = 0; i < n; i++) y[i] = k[i]; }"""
    found = {normalised(build(tmp_path, "a.c", text, f"-g {x}"))["f"].code for x in LEVELS[:2]}
    assert [code.count("(double)") for code in found] == [1]
