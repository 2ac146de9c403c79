"""A call has the arguments of its callee's prototype, whichever registers were set before it."""

import pytest
from support import build, normalised
from test_normal_forms import LEVELS, shape

from lsp_server.binary.functions import read_program

DECLARED = """struct Pair { double x, y; };
    void none(void), mixed(int, double, const char *, float, long);
    int listed(const char *, ...), old(), whole(struct Pair), wide(long double);
    struct Pair made(int);
    void f(struct Pair p) {
        none(); mixed(1, 2, "", 3, 4); listed("", 1); old(1); whole(p); wide(1); made(1); }"""


@pytest.mark.parametrize("level", LEVELS)
def test_only_plain_prototypes_are_used(tmp_path, level):
    program = read_program(build(tmp_path, "a.c", DECLARED, f"-g {level}").read_bytes())
    assert program.arities == {"none": (0, 0), "mixed": (3, 2)}


def test_a_method_also_takes_its_object(tmp_path):
    text = "struct A { double m(int, double) const; }; double f(A *a) { return a->m(1, 2) + 1; }"
    program = read_program(build(tmp_path, "a.cpp", text, "-g -O2").read_bytes())
    assert program.arities["_ZNK1A1mEid"] == (2, 1)


def test_every_build_shows_the_same_arguments(tmp_path):
    text = """double g(const double *, int);
    void f(int n, const double *x, double *y) {
        for (int i = 0; i < n; i++) y[i] = g(x + i, n); }"""
    found = {normalised(build(tmp_path, "a.c", text, f"-g {x}"))["f"].code for x in LEVELS}
    assert len(found) == 1, found


@pytest.mark.parametrize("level", LEVELS)
def test_a_maximum_beside_a_call_is_no_argument(tmp_path, level):
    text = """struct Node { unsigned long depth; } *first(void *), *next(void *, struct Node *);
    struct Node *f(void *graph) {
        struct Node *best = 0;
        unsigned long most = 0;
        for (struct Node *n = first(graph); n; n = next(graph, n))
            if (n->depth > most) { most = n->depth; best = n; }
        return best; }"""
    (loop,) = normalised(build(tmp_path, "a.c", text, f"-g {level}"))["f"].facts.loops
    assert [scalar.operator for scalar in loop.scalars if scalar.operator] == ["max"]


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("before", [0, 3, 5, 6, 7])
def test_a_sum_that_is_passed_on_is_no_reduction(tmp_path, level, before):
    text = f"""void g({"int, " * before}long);
    long f(int n, const int *x) {{
        long s = 0;
        for (int i = 0; i < n; i++) {{ s += x[i]; g({"n, " * before}s); }}
        return s; }}"""
    found = normalised(build(tmp_path, "a.c", text, f"-g {level}"))["f"]
    assert shape(found.compiled.loops) == shape(found.facts.loops) == [(["unit"], [], [])]


@pytest.mark.parametrize("level", LEVELS)
def test_the_place_of_the_next_message_is_no_sum(tmp_path, level):
    text = """int MPI_Irecv(void *, int, void *, int, int, void *, void *);
    void f(int n, double *x, const int *lengths, const int *from, void **requests) {
        for (int i = 0; i < n; i++) {
            int length = lengths[i];
            MPI_Irecv(x, length, 0, from[i], 99, 0, requests + i);
            x += length; } }"""
    found = normalised(build(tmp_path, "a.c", text, f"-g {level}"))["f"]
    assert shape(found.compiled.loops) == shape(found.facts.loops) == [(["unit"], [], [])]
