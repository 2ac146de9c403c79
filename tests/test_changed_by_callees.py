"""What a callee may have changed is not taken for known, so the code that it guards stays."""

import pytest
from support import build, normalised
from test_normal_forms import shape_at

STACK = """struct stack { int items[%d], count; };
struct node { int left; double weight; };
void push(struct stack *, int);
double f(const struct node *nodes, int root) { struct stack s; double total = 0;
    s.items[0] = root; s.count = 1;
    while (s.count > 0) {
        int at = s.items[--s.count];
        if (nodes[at].left < 0) total += nodes[at].weight;
        else push(&s, nodes[at].left);
    }
    return total; }"""


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("room", [8, 300])
def test_a_search_with_a_stack_has_no_counter(tmp_path, level, room):
    ((strides, sums, inner),) = shape_at(tmp_path, "a.c", STACK % room, level)
    assert ("irregular" in strides, sums, inner) == (True, ["+"], [])


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("test", ["> before", "== before + 2"])
def test_a_field_may_differ_from_what_it_was_before_a_call(tmp_path, level, test):
    text = f"""struct mesh {{ int faces; }};
    void split(struct mesh *);
    void f(struct mesh *m, int n, double *x) {{
        int before = m->faces;
        split(m);
        if (m->faces {test})
            for (int i = 1; i < n; i++) x[i] += x[i - 1];
    }}"""
    found = normalised(build(tmp_path, "a.c", text, f"-g {level}"))["f"]
    assert len(found.compiled.loops) == 1
