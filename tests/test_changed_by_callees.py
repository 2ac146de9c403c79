"""What a callee may have changed is not taken for known, so the code that it guards stays."""

import pytest
from support import build, normalised
from test_normal_forms import shape_at

from lsp_server.loops.verdicts import verdicts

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


IN_C = [
    "struct s v; v.p = &f; set(&v); if (f)",
    "shared.p = &f; set(0); if (f)",
    "*p = 0; *q = 1; if (*p)",
    "errno = 0; strtod(text, 0); if (errno)",
    "frexp(x[0], &f); if (f)",
    "char t[8]; t[1] = 0; strcpy(t, text); if (t[1])",
    "r->flag = 0; *r = shared; if (r->flag)",
    "void *m = 0; posix_memalign(&m, 64, n); if (m)",
]
IN_FORTRAN = [
    "l = .false.; inquire(file='a', exist=l); if (l) then",
    "k = 0; call inner; if (k > 0) then",
    "f = 0; read(5, *) f(1:n); if (f(3) > 0) then",
    "f = 0; f(n) = 1; if (f(3) > 0) then",
    "c = ' '; write(c, '(i4)') n; if (c(2:2) == '1') then",
]


def recurrences(result):
    return [verdict.kind for verdict in verdicts(result.compiled).values()].count("serial")


@pytest.mark.parametrize("family", ["gcc", "clang"])
@pytest.mark.parametrize("start", IN_C)
def test_a_number_in_memory_may_have_been_replaced(tmp_path, family, start):
    headers = "".join(f"#include <{name}.h>\n" for name in ("errno", "math", "stdlib", "string"))
    text = f"""{headers}struct s {{ double work[100]; int flag, *p; }} shared;
    void set(void *);
    void f(int n, double *x, int *p, int *q, struct s *r, const char *text) {{ int f = 0;
        {start}
            for (int i = 1; i < n; i++) x[i] += x[i - 1];
    }}"""
    assert recurrences(normalised(build(tmp_path, "a.c", text, "-g -O0", family))["f"]) == 1


@pytest.mark.parametrize("start", IN_FORTRAN)
def test_so_may_one_in_fortran(tmp_path, start):
    text = f"""subroutine host(n, x)
    real(8) x(n); integer f(9); logical l; character(4) c
    {start}
        do i = 2, n
            x(i) = x(i) + x(i - 1)
        end do
    end if
    contains
    subroutine inner; do j = 1, n; if (x(j) > 0) k = j; end do; end subroutine
    end
    """
    assert recurrences(normalised(build(tmp_path, "a.f90", text, "-g -O0"))["host"]) == 1


def test_a_variable_that_nothing_else_reaches_still_decides(tmp_path):
    text = """void set(void *);
    void f(int n, double *x) { int trace = 0;
        set(x);
        if (trace) for (int i = 1; i < n; i++) x[i] += x[i - 1];
    }"""
    assert shape_at(tmp_path, "a.c", text, "-O0") == []


DISTANCES = {
    "a.c": [
        "int k = 0; struct s v; v.p = &k; set(&v);",
        "int k = 0; shared.p = &k; set(0);",
        "*p = 0; *q = 1; int k = *p;",
        "r->flag = 0; *r = shared; int k = r->flag;",
    ],
    "a.f90": ["k = 0; call inner", "f = 0; f(n) = 1; k = f(3)"],
}
SHIFTS = {
    "a.c": """struct s { double work[100]; int flag, *p; } shared;
    void set(void *);
    void host(int n, double *restrict x, int *p, int *q, struct s *r) { %s
        for (int i = 9; i < n; i++)
            x[i] += x[i - k];
    }""",
    "a.f90": """subroutine host(n, x)
    real(8) x(n); integer f(9)
    %s
    do i = 9, n
        x(i) = x(i) + x(i - k)
    end do
    contains
    subroutine inner; do j = 1, n; if (x(j) > 0) k = 1; end do; end subroutine
    end
    """,
}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize(("name", "start"), [(k, x) for k, v in DISTANCES.items() for x in v])
def test_a_distance_that_may_no_longer_be_zero_is_not_parallel(tmp_path, level, name, start):
    found = normalised(build(tmp_path, name, SHIFTS[name] % start, f"-g {level}"))["host"]
    assert [verdict.kind for verdict in verdicts(found.compiled).values()][-1] == "conditional"
