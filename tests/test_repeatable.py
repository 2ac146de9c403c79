"""A result does not depend on where in memory the analysis happens to put its objects."""

import pytest
from support import build, normalised

from lsp_server.normalize.flow.blocks import Block
from lsp_server.normalize.flow.values import Node
from lsp_server.normalize.loopnest.statements import Loop, Read, Store

SOURCE = """#include <math.h>
int factor(int m, int n, double **a, int *pivots) {
    for (int j = 0; j < (m < n ? m : n); j++) {
        int best = j;
        for (int i = j + 1; i < m; i++)
            if (fabs(a[i][j]) > fabs(a[best][j])) best = i;
        pivots[j] = best;
        if (a[best][j] == 0) return 1;
        if (best != j) { double *row = a[j]; a[j] = a[best]; a[best] = row; }
        for (int i = j + 1; i < m; i++) a[i][j] /= a[j][j];
        for (int i = j + 1; i < m; i++)
            for (int k = j + 1; k < n; k++) a[i][k] -= a[i][j] * a[j][k]; }
    return 0; }
int merge(int m, int n, const int *a, const int *b, int *out) {
    int i = 0, j = 0, k = 0;
    while (i < m && j < n) {
        if (a[i] < b[j]) out[k++] = a[i++];
        else if (a[i] > b[j]) out[k++] = b[j++];
        else { out[k++] = a[i]; out[k++] = 0; i++; j++; } }
    return k; }
void blend(int n, int m, int s, double *u, const double *v, const double *w) {
    for (int i = 1; i < n; i++)
        for (int j = 1; j < m; j++)
            u[i * s + j] = v[i * m + j] * w[(i - 1) * n + j] + v[(i + 1) * m + j * s]; }"""


def reading(path, salt, monkeypatch):
    """The results, and every value in the order in which it was made."""
    made, make, places = [], Node.__init__, {}

    def noted(node, number, op, args, data, loops):
        make(node, number, op, args, data, loops)
        made.append((number, op, [arg.id for arg in args]))

    def place(thing):
        number, _ = places.setdefault(id(thing), (len(places), thing))
        return hash((number, salt))

    with monkeypatch.context() as patch:
        patch.setattr(Node, "__init__", noted)
        for kind in (Node, Block, Loop, Read, Store):
            patch.setattr(kind, "__hash__", place)
        return [(x.code, x.facts, x.compiled) for x in normalised(path).values()], made


@pytest.mark.parametrize("level", ["-O0", "-O2", "-O3 -march=x86-64-v4"])
def test_the_order_of_sets_changes_nothing(tmp_path, monkeypatch, level):
    path = build(tmp_path, "a.c", SOURCE, f"-g {level}")
    first, *others = (reading(path, salt, monkeypatch) for salt in range(4))
    assert len(first[0]) == 3
    assert all(other == first for other in others)
