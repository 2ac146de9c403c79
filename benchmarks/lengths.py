"""The cost of one function against its length, for functions that grow in different ways.

    python -m benchmarks.lengths

Each is analysed in a fresh copy of a process that has already started up.
"""

import argparse
import gc
import multiprocessing
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from lsp_server.advise.machine import load_machine
from lsp_server.classify.location import model_stamp
from lsp_server.classify.model import load_model
from lsp_server.workspace.analysis import Input, analyse
from lsp_server.workspace.jobs import Compilation, Job, Options

_ROUNDS = 3
_LEVELS = ("-O0", "-O2")


class Shape(NamedTuple):
    """A function is `frame` around so many `parts`, or ten times as many."""

    frame: str
    part: Callable[[int], str]
    parts: int
    suffix: str = ".c"


def _in_c(body: str) -> str:
    return f"double f(int n, int *c, double *a, double *b) {{\ndouble x = 0;\n{body}\nreturn x; }}"


_LOOP = "for (int i = 1; i < n; i++)"
_SHAPES = {
    "loop nests in a row": Shape(
        _in_c("@"),
        lambda k: (
            f"{_LOOP}\nfor (int j = 1; j < n; j++)\n"
            f"a[i * n + j] += {k}.5 * b[i * n + j - {k}] + b[(i - 1) * n + j];"
        ),
        50,
    ),
    "loop nests in a time loop": Shape(
        "subroutine f(n, m, a, b)\nreal(8) a(n, n), b(n, n)\ndo k = 1, m\n@\nend do\nend",
        lambda k: (
            "do j = 2, n\ndo i = 2, n\n"
            f"{'ab'[k % 2]}(i, j) = {k}.5 * {'ba'[k % 2]}(i - 1, j)\nend do\nend do"
        ),
        15,
        ".f90",
    ),
    "stores in a loop": Shape(
        _in_c(f"{_LOOP} {{\n@\n}}"), lambda k: f"a[i * 4096 + {k}] = {k}.5 * b[i + {k}];", 100
    ),
    "tests in a loop": Shape(
        _in_c(f"{_LOOP} {{\n@\n}}"), lambda k: f"if (a[i] > {k}.5) x += b[i + {k}];", 100
    ),
    "arms of an else-if chain": Shape(
        _in_c(f"{_LOOP} {{\n@\na[i] = 0; }}"),
        lambda k: f"if (b[i] < {k}.5) {{ a[i] = {k}.5 * a[i] + 1; c[i] = {7 * k}; }} else",
        100,
    ),
    "cases of a switch": Shape(
        _in_c(f"{_LOOP} switch (c[i]) {{\n@\n}}"),
        lambda k: f"case {k}: a[i] = {k}.5 * a[i] + 1; c[i] = {7 * k}; break;",
        100,
    ),
    "inner loops that move one pointer": Shape(
        _in_c(f"{_LOOP} {{\n@\n}}"),
        lambda k: f"for (int j = 0; j < n - {k}; j++) *a++ = {k}.5 * b[j];",
        15,
    ),
    "steps of one value": Shape(
        _in_c(f"{_LOOP} {{\nx = a[i];\n@\nb[i] = x; }}"), lambda k: f"x = x * x + {k}.5;", 200
    ),
}


def _compiled(shape: Shape, count: int, level: str) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, f"f{shape.suffix}")
        source.write_text(shape.frame.replace("@", "\n".join(map(shape.part, range(count)))))
        command = ["gcc", "-g", level, "-c", source.name]
        subprocess.run(command, cwd=scratch, check=True, capture_output=True)
        return Path(scratch, "f.o").read_bytes()


def _seconds(content: bytes) -> float:
    model, machine = load_model(model_stamp(None)), load_machine("generic")
    job = Job(Options(), compilation=Compilation("f", "gcc", (), from_database=False))
    started = time.process_time()
    analysis = analyse(Input(content), job, model, machine, lambda symbol: None)
    if analysis.problems:
        raise RuntimeError(analysis.problems[0].message)
    return time.process_time() - started


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    gc.set_threshold(200_000, 40, 10)
    _seconds(_compiled(_SHAPES["stores in a loop"], 1, "-O2"))
    # A worker that was forked while a compiler ran would hold that one's pipes open for ever.
    pairs = {
        (name, level): [_compiled(shape, times * shape.parts, level) for times in (1, 10)]
        for name, shape in _SHAPES.items()
        for level in _LEVELS
    }
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        for name, shape in _SHAPES.items():
            for level in _LEVELS:
                seconds = pool.map(_seconds, pairs[name, level] * _ROUNDS, chunksize=1)
                short, long = min(seconds[::2]), min(seconds[1::2])
                print(
                    f"{shape.parts} {name}, {level}: {short:.2f} s; "
                    f"ten times as many: {long:.2f} s, {long / short:.1f}x"
                )


if __name__ == "__main__":
    main()
