"""A cold one-worker scan against the compile, and the cost of a function against its length.

    python -m benchmarks.speed FOLDER

The folder holds Fortran sources that compile one by one. Python's bytecode is written first, as
an installation writes it.
"""

import argparse
import compileall
import json
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import lsp_server

_SCAN = (str(Path(sys.executable).parent / "dwarflens"), "scan", "--jobs", "1", "--no-cache")
_ROUNDS = 5
_NEST = """    for (int i = 1; i < n; i++)
        for (int j = 1; j < n; j++)
            if (a[i * n + j] > {0})
                a[i * n + j] += {0}.5 * b[i * n + j - {0}] + b[(i - 1) * n + j];
"""


def _timed(commands: list[list[str]], folder: str) -> tuple[float, float, bytes]:
    """Wall seconds, CPU seconds, and the last output."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    outputs = [subprocess.run(c, cwd=folder, check=True, capture_output=True) for c in commands]
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    used = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return time.perf_counter() - started, used, outputs[-1].stdout


def _against_the_compile(sources: list[Path], scratch: str) -> None:
    """The compile and the scan take turns, so that a drift in the machine's speed slows both."""
    compiles = [["gfortran", "-g", "-O2", "-c", str(source)] for source in sources]
    scan = [*_SCAN, "--format", "json", "."]
    rounds = [(_timed(compiles, scratch)[0], _timed([scan], scratch)[0]) for _ in range(_ROUNDS)]
    base, wall = map(statistics.median, zip(*rounds, strict=True))
    ratios = ", ".join(f"{scanned / compiled:.2f}" for compiled, scanned in rounds)
    print(f"gfortran -g -O2, {len(sources)} files: {base:.1f} s")
    print(f"builtin: {wall:.1f} s, {wall / base:.2f} of the compile; by round, {ratios}")
    if shutil.which("retdec-decompiler"):
        wall, _, output = _timed([[*scan, "--decompiler", "retdec"]], scratch)
        made = Counter(function["decompiler"] for function in json.loads(output)["functions"])
        print(f"retdec: {wall:.1f} s, {wall / base:.2f} of the compile; {dict(made)}")


def _against_length(scratch: str) -> None:
    start = None
    for nests in (1, 50, 500):
        body = "".join(_NEST.format(number) for number in range(nests))
        Path(scratch, "long.c").write_text(f"void f(int n, double *a, double *b) {{\n{body}}}\n")
        _timed([["gcc", "-g", "-O1", "-c", "long.c"]], scratch)
        used = min(_timed([[*_SCAN, "long.o"]], scratch)[1] for _ in range(3))
        start = start or used
        print(
            f"one function of {nests} loop nests: {used:.2f} s of CPU, "
            f"{used - start:.2f} s over the first"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    folder = parser.parse_args().folder.resolve()
    compileall.compile_dir(Path(lsp_server.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        _against_the_compile(sorted([*folder.glob("*.f"), *folder.glob("*.f90")]), scratch)
        _against_length(scratch)


if __name__ == "__main__":
    main()
