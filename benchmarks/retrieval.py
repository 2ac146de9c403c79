"""How often a BLAS routine in one library finds the same operation in another.

    python -m benchmarks.retrieval QUERIES TARGETS

Both are folders of objects. A routine's operation is its name without `cblas_` and its precision.
It is found if one of the five nearest targets has that operation.
"""

import argparse
import re
from pathlib import Path

import numpy as np

from lsp_server.binary.functions import read_program
from lsp_server.classify.encoding import Floats, encode
from lsp_server.classify.location import model_stamp
from lsp_server.classify.model import load_model
from lsp_server.classify.signature import signature, vectors
from lsp_server.classify.trees import Tree, statement_trees
from lsp_server.normalize.builtin import Builtin
from lsp_server.normalize.facts import Normalised
from lsp_server.normalize.normalise import normalise_program

_NEAREST = 5
_NAME = re.compile(
    r"(?:cblas_)?(i?)(?:sc(?=asum|nrm2)|dz|cs(?=scal|rot)|zd(?=scal|rot)|sds|ds(?=dot)|[sdcz])(\w+?)(?:_sub)?"
)


def _routines(folder: Path) -> list[tuple[str, list[Tree]]]:
    found = []
    for path in sorted(folder.glob("*.o")):
        program = read_program(path.read_bytes())
        for result in normalise_program(program, Builtin(program)):
            name = _NAME.fullmatch(result.function.name)
            if name and isinstance(result, Normalised) and not result.function.inlined_into:
                found.append((name[1] + name[2], statement_trees(result.code)))
    return found


def _by_kernel(functions: list[list[Tree]]) -> Floats:
    return vectors(list(map(signature, functions)))


def _by_network(functions: list[list[Tree]]) -> Floats:
    model = load_model(model_stamp(None))
    tokens = {token: number for number, token in enumerate(model.header.tokens)}
    encoded = [encode(trees, {}, tokens, ()) for trees in functions]
    rows = np.stack([model.networks.states(one)[0].max(axis=0) for one in encoded])
    rows -= rows.mean(axis=0)
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("queries", type=Path, metavar="QUERIES")
    parser.add_argument("targets", type=Path, metavar="TARGETS")
    options = parser.parse_args()
    targets = _routines(options.targets)
    operations = [operation for operation, _ in targets]
    queries = [query for query in _routines(options.queries) if query[0] in operations]
    for name, embed in (("Weisfeiler-Lehman", _by_kernel), ("ASTNN vectors", _by_network)):
        rows = embed([trees for _, trees in queries + targets])
        nearest = np.argsort(-rows[: len(queries)] @ rows[len(queries) :].T)[:, :_NEAREST]
        missed = [
            operation
            for (operation, _), row in zip(queries, nearest, strict=True)
            if operation not in {operations[number] for number in row}
        ]
        found = len(queries) - len(missed)
        print(f"{name}: {found} of {len(queries)}, among {len(targets)} targets")
        print("  missed:", " ".join(sorted(missed)))


if __name__ == "__main__":
    main()
