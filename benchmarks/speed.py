"""A cold one-worker scan against the compile.

    python -m benchmarks.speed FOLDER

The folder holds Fortran sources that compile one by one. Python's bytecode is written first, as
an installation writes it.
"""

import argparse
import compileall
import json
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


def _timed(commands: list[list[str]], folder: str) -> tuple[float, bytes]:
    """Wall seconds, and the last output."""
    started = time.perf_counter()
    outputs = [subprocess.run(c, cwd=folder, check=True, capture_output=True) for c in commands]
    return time.perf_counter() - started, outputs[-1].stdout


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
        wall, output = _timed([[*scan, "--decompiler", "retdec"]], scratch)
        made = Counter(function["decompiler"] for function in json.loads(output)["functions"])
        print(f"retdec: {wall:.1f} s, {wall / base:.2f} of the compile; {dict(made)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    folder = parser.parse_args().folder.resolve()
    compileall.compile_dir(Path(lsp_server.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        _against_the_compile(sorted([*folder.glob("*.f"), *folder.glob("*.f90")]), scratch)


if __name__ == "__main__":
    main()
