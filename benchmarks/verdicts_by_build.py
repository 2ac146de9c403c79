"""What optimised builds say of a loop, against the verdict on its unoptimised code.

    python -m benchmarks.verdicts_by_build FOLDER... --builds O0 O2 avx512

Each folder holds objects named `NAME.BUILD.o`. The first build is the reference. A loop counts once
for each other build, if it is the only one on its line there and in the reference.
"""

import argparse
import gc
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import get_args

from benchmarks.invariance import objects_in
from lsp_server.binary.functions import read_program
from lsp_server.loops.findings import Kind
from lsp_server.loops.verdicts import verdicts
from lsp_server.normalize.builtin import Builtin
from lsp_server.normalize.facts import Normalised
from lsp_server.normalize.normalise import normalise_program

_Place = tuple[str, int]


def read(path: Path) -> dict[_Place, Kind]:
    gc.set_threshold(100_000, 20, 20)
    program = read_program(path.read_bytes())
    found: dict[_Place, list[Kind]] = {}
    for result in normalise_program(program, Builtin(program)):
        if isinstance(result, Normalised):
            by_id = verdicts(result.compiled)
            for loop in result.compiled.all_loops():
                if loop.position:
                    place = result.function.name, loop.position.line
                    found.setdefault(place, []).append(by_id[loop.id].kind)
    return {place: kinds[0] for place, kinds in found.items() if len(kinds) == 1}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--builds", nargs="+", default=["O0", "O2", "avx512"])
    options = parser.parse_args()
    groups = objects_in(options.folders, options.builds)
    rows: dict[Kind, Counter[Kind]] = {kind: Counter() for kind in get_args(Kind)}
    with ProcessPoolExecutor() as pool:
        results = pool.map(read, [path for group in groups for path in group])
        for group in groups:
            reference, *others = [next(results) for _ in group]
            for place, kind in reference.items():
                rows[kind].update(other[place] for other in others if place in other)
    for kind, row in rows.items():
        counts = ", ".join(f"{other} {row[other]}" for other in rows)
        print(f"{kind} at {options.builds[0]} ({row.total()}): {counts}")


if __name__ == "__main__":
    main()
