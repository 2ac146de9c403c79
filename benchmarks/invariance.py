"""How often different builds of a function give the same loop nests, stride classes and reductions.

    python -m benchmarks.invariance FOLDER... --builds O0 O2 avx512

Each folder holds objects named `NAME.BUILD.o`. The first build is the reference: a function
counts if it has a loop there, and is found in all builds.
"""

import argparse
import gc
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from lsp_server.binary.functions import read_program
from lsp_server.normalize.builtin import Builtin
from lsp_server.normalize.facts import LoopFacts, Normalised
from lsp_server.normalize.normalise import normalise_program


@dataclass(frozen=True, order=True)
class Shape:
    strides: tuple[str, ...]
    reductions: tuple[str, ...]
    children: tuple["Shape", ...]

    def nest(self) -> "Shape":
        return Shape((), (), tuple(sorted(child.nest() for child in self.children)))


@dataclass(frozen=True)
class Reading:
    language: str
    shape: Shape
    compiled: Shape


def _children(loops: Iterable[LoopFacts]) -> tuple[Shape, ...]:
    return tuple(sorted(map(_shape, loops)))


def _shape(loop: LoopFacts) -> Shape:
    strides = {access.stride for access in loop.accesses if access.moves_data} - {"invariant"}
    operators = {scalar.operator for scalar in loop.scalars if scalar.operator}
    return Shape(tuple(sorted(strides)), tuple(sorted(operators)), _children(loop.children))


def read(path: Path) -> dict[tuple[str, int], Reading]:
    gc.set_threshold(100_000, 20, 20)
    program = read_program(path.read_bytes())
    readings = {}
    for result in normalise_program(program, Builtin(program)):
        if isinstance(result, Normalised) and (source := result.function.source):
            readings[result.function.name, source.line] = Reading(
                result.function.language,
                Shape((), (), _children(result.facts.loops)),
                Shape((), (), _children(result.compiled.loops)),
            )
    return readings


def objects_in(folders: list[Path], builds: list[str]) -> list[list[Path]]:
    """For each source file that has them all, its object of each build."""
    ending = f".{builds[0]}.o"
    stems = [str(p)[: -len(ending)] for f in folders for p in sorted(f.glob(f"*{ending}"))]
    groups = [[Path(f"{stem}.{build}.o") for build in builds] for stem in stems]
    return [group for group in groups if all(path.exists() for path in group)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--builds", nargs="+", default=["O0", "O2", "avx512"])
    parser.add_argument("--list", action="store_true", help="name the functions that differ")
    options = parser.parse_args()
    builds = options.builds
    groups = objects_in(options.folders, builds)
    rows: dict[str, Counter[str]] = {}
    with ProcessPoolExecutor() as pool:
        results = pool.map(read, [path for group in groups for path in group])
        for group in groups:
            readings = [next(results) for _ in group]
            for key, first in readings[0].items():
                others = [reading[key] for reading in readings[1:] if key in reading]
                if first.compiled.children and len(others) == len(builds) - 1:
                    same = [other.shape == first.shape for other in others]
                    _count(rows, first, others, dict(zip(builds[1:], same, strict=True)))
                    if options.list and not all(same):
                        print(key[0], *same, group[0])
    for name, row in sorted(rows.items()):
        total = row.pop("functions")
        shares = ", ".join(
            f"{measure} {count} ({100 * count / total:.1f}%)" for measure, count in row.items()
        )
        print(f"{name} ({total} functions): {shares}")


def _count(
    rows: dict[str, Counter[str]], first: Reading, others: list[Reading], same: dict[str, bool]
) -> None:
    measures = {
        "functions": True,
        "same in all builds": all(same.values()),
        **{f"same at {build}": agrees for build, agrees in same.items()},
        "same nests": all(other.shape.nest() == first.shape.nest() for other in others),
        "same as compiled": all(other.compiled == first.compiled for other in others),
    }
    for name in ("all", first.language):
        rows.setdefault(name, Counter()).update(
            {key: int(value) for key, value in measures.items()}
        )


if __name__ == "__main__":
    main()
