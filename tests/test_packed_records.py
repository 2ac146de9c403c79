"""The optimiser packs a record's fields into one vector. A dependence may be in any of them."""

import itertools

import pytest
from support import build, scan

BUILDS = [
    ("gcc", "-O2"),
    ("gcc", "-O3 -march=x86-64-v3"),
    ("gcc", "-O3 -march=x86-64-v4"),
    ("clang", "-O2"),
    ("clang", "-O3 -march=x86-64-v4"),
    ("aarch64", "-O3"),
]
# What one field gets, and the statement that follows the stores.
DEPENDENT = {
    "sum": ("s", "s += x[i];"),
    "previous": ("s", "s = x[i];"),
    "maximum": ("s", "s = x[i] > s ? x[i] : s;"),
    "record": ("out[WIDTH * (i - 2)]", ""),
}
TYPES = [("float", "float"), ("double", "double"), ("double", "int"), ("short", "short")]


def kernels(cases):
    shapes = itertools.product(cases, TYPES, [(2, 1), (4, 1), (4, 2), (6, 4)], ["n", "100"])
    for case, (kind, stored), (width, lane), length in shapes:
        value, update = cases[case]
        fields = [value if k == lane else f"y[(i + {k}) * m]" for k in range(width)]
        reads = "".join(f"{kind} v{k} = {field};" for k, field in enumerate(fields))
        writes = "".join(f"out[WIDTH * i + {k}] = v{k} * c;" for k in range(width))
        yield (
            f"void {case}_{kind}_{stored}_{width}_{lane}_{length}(long n, long m, {kind} c,\n"
            f"    {kind} *restrict x, {kind} *restrict y, {stored} *restrict out) {{\n"
            f"  {kind} s = 0;\n"
            f"  for (long i = 0; i < {length}; i++) {{\n"
            f"    {reads}\n    {writes}\n    {update}\n"
            "  }\n}\n"
        ).replace("WIDTH", str(width))


def verdicts(folder, text, family, flags):
    functions, problems = scan(build(folder, "records.c", text, f"-g {flags}", family))
    assert problems == []
    return {name: {x["verdict"] for x in found["loops"]} for name, found in functions.items()}


@pytest.mark.parametrize(("family", "flags"), BUILDS)
def test_a_dependence_in_one_field_is_never_parallel(tmp_path, family, flags):
    found = verdicts(tmp_path, "".join(kernels(DEPENDENT)), family, flags)
    assert len(found) == 128
    assert [
        name for name, kinds in found.items() if not kinds or kinds - {"serial", "unknown"}
    ] == []


@pytest.mark.parametrize(("family", "flags"), BUILDS)
def test_independent_fields_stay_parallel(tmp_path, family, flags):
    found = verdicts(tmp_path, "".join(kernels({"own": ("x[i]", "")})), family, flags)
    assert sum(map(bool, found.values())) >= 30  # one may be unrolled completely
    assert [name for name, kinds in found.items() if kinds - {"parallel"}] == []


LAST_VALUES = """\
double last(long n, double c, double *restrict x, double *restrict out) {
    double s = 1;
    for (long i = 0; i < n; i++) {
        s = x[i] * c;
        out[i] += s * s;
    }
    return s;
}
double last_positive(long n, double c, double *restrict x, double *restrict out) {
    double s = 1;
    for (long i = 0; i < n; i++) {
        if (x[i] > 0) s = x[i] * c;
        out[i] += c;
    }
    return s;
}
"""


@pytest.mark.parametrize("flags", ["-O0", "-O2"])
def test_a_value_that_every_iteration_sets_is_only_left_for_later(tmp_path, flags):
    found = verdicts(tmp_path, LAST_VALUES, "gcc", flags)
    assert found == {"last": {"parallel"}, "last_positive": {"serial"}}
