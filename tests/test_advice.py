"""The unit follows from the loops and the machine, and not from the label alone."""

import re

import pytest
from support import AXPY, build, normalised, scan

from lsp_server.advise.machine import MachineError, load_machine, presets
from lsp_server.advise.target import advise
from lsp_server.loops.verdicts import verdicts

HOST = "[cpu]\nfp64_tflops = 2\nbandwidth_gbs = 100\n"
PRODUCTS = """
void large(int n, const double *restrict a, const double *restrict b, double *restrict c)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];
}
void small(const double a[3][3], const double b[3][3], double c[restrict 3][3])
{
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            for (int k = 0; k < 3; k++)
                c[i][j] += a[i][k] * b[k][j];
}
void columns(int n, const double *restrict a, const double *restrict x, double *restrict y)
{
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++)
            y[i] += a[j * n + i] * x[j];
}
void decay(int n, double *restrict x)
{
    for (int i = 1; i < n; i++)
        x[i] = 0.9 * x[i - 1] + x[i];
}
"""


def test_size_and_dependences_decide(tmp_path):
    functions, _ = scan(build(tmp_path, "products.c", PRODUCTS, "-g -O1"))
    targets = {name: function["target"] for name, function in functions.items()}
    assert {name: target["unit"] for name, target in targets.items()} == {
        "large": "gpu",
        "small": "cpu",
        "columns": "gpu",
        "decay": "cpu",
    }
    assert "copied on every call, it still wins" in targets["large"]["reasons"][1]
    assert "not worth it" in targets["small"]["reasons"][0]
    assert "line 24 is serial" in targets["decay"]["reasons"][0]


REWRITABLE = """
int pack(int n, const double *restrict a, int *restrict list)
{
    int count = 0;
    for (int i = 0; i < n; i++)
        if (a[i] * a[i] < 2) list[count++] = i;
    return count;
}
void pack_and_decay(int n, double *restrict a, int *restrict list)
{
    int count = 0;
    for (int i = 1; i < n; i++) {
        a[i] += 0.9 * a[i - 1];
        if (a[i] < 0) list[count++] = i;
    }
}
"""


def test_a_scan_is_costed_as_rewritten_unless_something_else_blocks_it(tmp_path):
    facts = normalised(build(tmp_path, "pack.c", REWRITABLE, "-g -O0"))
    targets = {
        name: advise(
            f.compiled, verdicts(f.compiled), {"map_reduce": 1}, load_machine("a100")
        ).target
        for name, f in facts.items()
    }
    assert targets["pack"].unit == "gpu"
    assert "this assumes that line 5 is rewritten as a parallel scan" in targets["pack"].reasons
    assert targets["pack_and_decay"].status == "blocked"


def test_loops_that_threads_would_not_help_are_not_recommended(tmp_path):
    text = """#include <stdlib.h>
        double draw(double *seed);
        void rows(int n, double **restrict a) {
            for (int i = 0; i < n; i++) a[i] = malloc(n); }
        void fill(int n, double *restrict a, double seed) {
            for (int i = 0; i < n; i++) a[i] = 2 * draw(&seed); }
        void halve(int n, double *restrict a) {
            for (int i = 0; i < n; i++) a[i] /= 2; }"""
    facts = normalised(build(tmp_path, "setup.c", text, "-g -O0"))
    recommended = {
        name
        for name, f in facts.items()
        if advise(f.compiled, verdicts(f.compiled), {"map_reduce": 1}, load_machine("a100")).nests
    }
    assert recommended == {"halve"}


def test_a_stream_gains_the_ratio_of_the_bandwidths_on_a_unit_that_the_machine_has(tmp_path):
    built, machine = build(tmp_path, "axpy.c", AXPY), tmp_path / "node.toml"
    machine.write_text(HOST + "[vector_engine]\nfp64_tflops = 2\nbandwidth_gbs = 800\n")
    target = scan(built, "--machine", machine)[0]["axpy"]["target"]
    assert target["unit"] == "vector_engine"
    assert target["reasons"][0].startswith("about 8x the CPU")  # 800 GB/s against 100
    assert "the CPU wins" in target["reasons"][1]  # a 12 GB/s link is slower than the host's memory
    machine.write_text(HOST)
    assert scan(built, "--machine", machine)[0]["axpy"]["target"]["unit"] == "cpu"


def test_a_loop_that_is_not_understood_is_not_modelled(tmp_path):
    text = AXPY.replace("y[i] += a * x[i];", '{ y[i] += a * x[i]; __asm__("clflush (%rsp)"); }')
    function = scan(build(tmp_path, "axpy.c", text))[0]["axpy"]
    assert function["target"]["unit"] is None
    assert function["target"]["reasons"] == [
        "cannot be modelled: the instruction CLFLUSH is not understood"
    ]
    assert "lowers the confidence" in function["notes"][0]


@pytest.mark.parametrize("name", presets())
def test_each_preset_loads(name):
    assert load_machine(name).units[0].kind == "cpu"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[gpu]\nfp64_tflops = 1\nbandwidth_gbs = 1\n", "`[cpu]` is missing"),
        ("[cpu]\nfp64_tflops = 1\n", "`cpu.bandwidth_gbs` is missing"),
        (HOST + "cache_mb = -1\n", "`cpu.cache_mb` must be a positive number"),
        (HOST + "launch_us = nan\n", "`cpu.launch_us` must be a positive number"),
        (HOST + "bandwith = 3\n", "`cpu.bandwith` is not a key"),
        (HOST + "[fpga]\n", "`fpga` is not a key"),
        ("format = 2\n" + HOST, "`format` is 2"),
        ("cpu = 3\n", "must be a table"),
        ("[cpu\n", "not valid TOML"),
    ],
)
def test_a_bad_machine_file_names_the_key(tmp_path, text, words):
    (tmp_path / "node.toml").write_text(text)
    with pytest.raises(MachineError, match=re.escape(words)):
        load_machine(str(tmp_path / "node.toml"))


def test_a_loop_without_work_stays_on_the_cpu(tmp_path):
    text = """double g;
    void f(int n, double *restrict r) { double t = 2; int k = 0;
        for (int i = 0; i < n; i++) { g = t + t; k = i; }
        r[0] = g; r[1] = k; }"""
    (source := tmp_path / "a.c").write_text(text)
    functions, problems = scan(source)
    assert problems == []
    assert functions["f"]["target"]["status"] in ("not_worth_it", "host_code")
