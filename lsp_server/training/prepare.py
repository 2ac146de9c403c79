"""Samples as the model reads them, and the vocabularies that they give."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from lsp_server.classify.encoding import Floats
from lsp_server.classify.features import Features, loop_features
from lsp_server.classify.grams import count_grams
from lsp_server.classify.trees import Tree, statement_trees
from lsp_server.training.samples import Sample, in_parallel

_MIN_PROJECTS = 3
_MAX_GRAMS = 30_000
_SUPPORT_WEIGHT = 2.0  # most of a real code is support, and calling it a kernel costs the most


@dataclass(frozen=True)
class Prepared:
    sample: Sample
    trees: list[Tree]
    features: Features

    def grams(self) -> Counter[str]:
        return count_grams(self.trees)


def prepare(samples: Sequence[Sample], jobs: int) -> list[Prepared]:
    codes = list(dict.fromkeys(sample.example.code for sample in samples))
    chunks = [codes[start : start + 50] for start in range(0, len(codes), 50)]
    parsed = [
        [tree._replace(tokens=tuple(map(sys.intern, tree.tokens))) for tree in trees]
        for chunk in in_parallel(_parse, chunks, jobs, "parsing")
        for trees in chunk
    ]
    by_code = dict(zip(codes, parsed, strict=True))
    return [Prepared(s, by_code[s.example.code], loop_features(s.example.facts)) for s in samples]


def _parse(codes: list[str]) -> list[list[Tree]]:
    return [statement_trees(code) for code in codes]


def vocabulary(items: Sequence[Prepared], words: Iterable[Iterable[str]]) -> list[str]:
    """The words that several projects use: any other would only identify a project."""
    users: dict[str, set[str]] = defaultdict(set)
    for item, used in zip(items, words, strict=True):
        for word in used:
            users[word].add(item.sample.project)
    least = min(_MIN_PROJECTS, len({item.sample.project for item in items}))
    common = sorted((w for w in users if len(users[w]) >= least), key=lambda w: (-len(users[w]), w))
    return sorted(common[:_MAX_GRAMS])


def balancing_weights(items: Sequence[Prepared], *, as_in_real_code: bool = False) -> Floats:
    """Each class counts the same, and each function within it, however many builds it has."""
    builds = Counter(item.sample.function for item in items)
    functions = Counter({item.sample.function: item.sample.label for item in items}.values())
    weights = np.array(
        [
            (_SUPPORT_WEIGHT if as_in_real_code and item.sample.label == "support" else 1)
            / (builds[item.sample.function] * functions[item.sample.label])
            for item in items
        ]
    )
    return np.asarray(weights / weights.mean(), dtype=np.float32)
