"""A model file, and its predictions.

The file is a zip archive: `header.json`, and one `.npy` array for each weight. It holds no pickle.
The model is an ensemble of ASTNNs, with the loop facts joined to their pooled vectors, and a linear
model on short paths in the same trees. The networks' mean logits and its are weighted and added.
"""

import json
import os
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from lsp_server.classify.astnn import Networks
from lsp_server.classify.encoding import Encoded, Floats, encode, weigh_grams
from lsp_server.classify.features import Features, loop_features
from lsp_server.classify.grams import count_grams, grams_of
from lsp_server.classify.location import FORMAT, HEADER, ModelError, ModelStamp, read_header
from lsp_server.classify.pattern import Alternative, Pattern
from lsp_server.classify.signature import signature
from lsp_server.classify.trees import Tree, statement_trees
from lsp_server.normalize.facts import VERSION, Facts

_ALTERNATIVES = 2
_OPAQUE_DOUBT = 20
_REMEMBERED = 256


@dataclass(frozen=True)
class Header:
    labels: Sequence[str]
    tokens: Sequence[str]
    features: Sequence[str]
    grams: Sequence[str]
    networks: int = 1
    mixture: Sequence[float] = (1.0, 1.0)
    """The weights of the two members. They also calibrate the confidence."""
    sure_from: float = 1.0
    format: int = FORMAT
    normaliser: int = VERSION


@dataclass(frozen=True)
class Prediction:
    pattern: Pattern
    probabilities: Mapping[str, float]
    line_weights: Mapping[int, float]
    """Each line of the C's share of the evidence for the pattern."""
    signature: str


class Model:
    def __init__(self, header: Header, weights: Mapping[str, Floats]) -> None:
        self.header = header
        self.weights = weights
        starts = [f"network{number}." for number in range(min(header.networks, len(weights)))]
        self.networks = Networks(
            [
                {name.removeprefix(s): x for name, x in weights.items() if name.startswith(s)}
                for s in starts
            ]
        )
        self._tokens = {token: number for number, token in enumerate(header.tokens)}
        self._grams = {gram: number for number, gram in enumerate(header.grams)}
        # A rebuild leaves most functions as they were, and a routine's precisions share one C.
        self._predict = lru_cache(maxsize=_REMEMBERED)(self._compute)

    def member_logits(self, trees: Sequence[Tree], features: Features) -> Floats:
        """One row for each member."""
        encoded = encode(trees, features, self._tokens, self.header.features)
        return np.stack([self.networks.run(encoded)[0], self._linear(trees, encoded)[0]])

    def _linear(self, trees: Sequence[Tree], encoded: Encoded) -> tuple[Floats, list[str], Floats]:
        """The logits, the grams that it knows, and what one occurrence of each adds to them."""
        weights, counts = self.weights, count_grams(trees)
        columns, values = weigh_grams(counts, self._grams, weights["rarity"])
        terms = weights["grams"][columns] * values[:, None]
        logits = terms.sum(axis=0) + encoded.features @ weights["features"] + weights["bias"]
        known = [gram for gram in counts if gram in self._grams]
        return logits, known, terms / np.array([counts[g] for g in known], np.float32)[:, None]

    def predict(self, code: str, facts: Facts) -> Prediction:
        opaque = len(facts.not_understood)
        doubt = 1.1 + _OPAQUE_DOUBT * opaque / max(facts.instructions, 1) if opaque else 1
        return self._predict(code, tuple(loop_features(facts).items()), doubt)

    def _compute(
        self, code: str, features: tuple[tuple[str, float], ...], doubt: float
    ) -> Prediction:
        trees, mixture = statement_trees(code), self.header.mixture
        encoded = encode(trees, dict(features), self._tokens, self.header.features)
        neural, shares = self.networks.run(encoded)
        linear, grams, terms = self._linear(trees, encoded)
        probabilities = softmax(np.array(mixture) @ np.stack([neural, linear]) / doubt)
        order = np.argsort(-probabilities)
        labels, best = self.header.labels, order[0]
        ranked = [Alternative(labels[n], round(float(probabilities[n]), 3)) for n in order]
        pattern = Pattern(
            label=ranked[0].label,
            confidence=ranked[0].confidence,
            sure=bool(probabilities[best] >= self.header.sure_from),
            alternatives=tuple(ranked[1 : 1 + _ALTERNATIVES]),
        )
        by_line = dict.fromkeys([tree.line for tree in trees], 0.0)
        for line, share in zip(encoded.lines, _margins(shares, best), strict=True):
            by_line[line] += mixture[0] * share
        by_gram = dict(zip(grams, _margins(terms, best), strict=True))
        for tree in trees:
            by_line[tree.line] += mixture[1] * sum([by_gram.get(g, 0) for g in grams_of(tree)])
        support = {line: max(share, 0) for line, share in by_line.items()}
        total = sum(support.values()) or 1
        return Prediction(
            pattern,
            dict(zip(labels, probabilities.tolist(), strict=True)),
            {line: value / total for line, value in support.items()},
            signature(trees),
        )

    def save(self, path: Path) -> None:
        partial = path.with_name(f"{path.name}.partial")
        with zipfile.ZipFile(partial, "w") as archive:
            archive.writestr(_entry(HEADER), json.dumps(asdict(self.header)))
            for name, array in self.weights.items():
                with archive.open(_entry(f"{name}.npy"), "w") as stream:
                    np.save(stream, array, allow_pickle=False)
        os.replace(partial, path)


def _margins(shares: Floats, label: int) -> list[float]:
    """What each row adds to one label's logit, over what it adds to the mean."""
    return list((shares[:, label] - shares.mean(axis=1)).tolist())


def _entry(name: str) -> zipfile.ZipInfo:
    """Without a date, so that equal models are equal files."""
    entry = zipfile.ZipInfo(name)
    entry.compress_type = zipfile.ZIP_DEFLATED
    return entry


def softmax(logits: Floats) -> Floats:
    raised = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(raised / raised.sum(axis=-1, keepdims=True))


@lru_cache(maxsize=1)
def load_model(stamp: ModelStamp) -> Model:
    fields = read_header(stamp)
    try:
        with np.load(stamp.path, allow_pickle=False) as archive:
            weights = {name: archive[name] for name in archive.files if name != HEADER}
        model = Model(Header(**fields), weights)
        if model.member_logits(statement_trees("void f() { }"), {}).shape != (
            2,
            len(model.header.labels),
        ):
            raise ValueError("its weights do not fit its labels")
    except Exception as error:  # damaged arrays fail in many ways
        raise ModelError(f"the model {stamp.path} is damaged ({error}); train it again") from error
    return model
