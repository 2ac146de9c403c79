"""Trains a model: its members on the training split, and their mixture on the held-out one."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
from gensim.models import Word2Vec
from scipy import optimize, sparse
from sklearn.linear_model import LogisticRegression

from lsp_server.classify.encoding import Floats, Indices, encode, shortened, weigh_grams
from lsp_server.classify.model import Header, Model, softmax
from lsp_server.training.descent import Examples, Task, fit_network, log_loss
from lsp_server.training.network import EMBEDDING
from lsp_server.training.prepare import Prepared, balancing_weights, vocabulary

SEED = 2021
NETWORKS = 2
_FEATURE_SCALE = 0.1
_SURE_PRECISION = 0.95  # the aim is 90% on other projects, where it is lower


def fit(
    train: Sequence[Prepared],
    validation: Sequence[Prepared],
    epochs: int,
    jobs: int,
    networks: int = NETWORKS,
) -> Model:
    """The result does not depend on `jobs`."""
    header = Header(
        labels=sorted({item.sample.label for item in train}),
        tokens=[
            "",
            *vocabulary(train, ({t for tree in i.trees for t in tree.tokens} for i in train)),
        ],
        features=vocabulary(train, (item.features for item in train)),
        grams=vocabulary(train, (item.grams() for item in train)),
        networks=networks,
    )
    task = _task(header, train, validation, epochs)
    tasks = [replace(task, seed=SEED + number, row=number) for number in range(networks)]
    with ProcessPoolExecutor(min(jobs, networks), get_context("spawn")) as pool:
        trained = pool.map(fit_network, tasks)
        weights = {
            f"network{number}.{name}": array
            for number, network in enumerate(trained)
            for name, array in network.items()
        }
    return _calibrated(Model(header, weights | _fit_linear(header, train)), validation)


def _task(
    header: Header, train: Sequence[Prepared], validation: Sequence[Prepared], epochs: int
) -> Task:
    tokens = {token: number for number, token in enumerate(header.tokens)}
    builds = defaultdict(list)
    for number, item in enumerate(train):
        builds[item.sample.function].append(number)

    def examples(items: Sequence[Prepared], weights: Floats) -> Examples:
        inputs = [encode(item.trees, item.features, tokens, header.features) for item in items]
        return Examples(inputs, _classes(header, items), weights / weights.mean())

    # An epoch draws as many builds of each function, however many it has.
    counts = np.array([len(builds[item.sample.function]) for item in train], np.float32)
    return Task(
        train=examples(train, balancing_weights(train, as_in_real_code=True) * counts),
        validation=examples(validation, balancing_weights(validation)),
        builds=list(builds.values()),
        embeddings=_embeddings(header, train),
        classes=len(header.labels),
        epochs=epochs,
        seed=SEED,
        row=0,
    )


def _classes(header: Header, items: Sequence[Prepared]) -> Indices:
    return np.array([header.labels.index(item.sample.label) for item in items])


def _embeddings(header: Header, train: Sequence[Prepared]) -> Floats:
    sentences = [[t for tree in shortened(item.trees) for t in tree.tokens] for item in train]
    vectors = Word2Vec(
        sentences, vector_size=EMBEDDING, sg=1, min_count=1, epochs=2, workers=1, seed=SEED,
        hashfxn=lambda word: zlib.crc32(word.encode()),
    ).wv  # fmt: skip
    table = np.stack([vectors[t] if t in vectors else np.zeros(EMBEDDING) for t in header.tokens])
    table -= table.mean(axis=0)
    return np.asarray(table / (table.std() or 1) * 0.3, dtype=np.float32)


def _fit_linear(header: Header, train: Sequence[Prepared]) -> dict[str, Floats]:
    columns = {gram: number for number, gram in enumerate(header.grams)}
    users = Counter(gram for item in train for gram in item.grams())
    rarity = np.array(
        [1 + np.log((1 + len(train)) / (1 + users[g])) for g in header.grams], np.float32
    )
    rows = [weigh_grams(item.grams(), columns, rarity) for item in train]
    starts = np.cumsum([0, *(len(used) for used, _ in rows)])
    data = (
        np.concatenate([values for _, values in rows]),
        np.concatenate([used for used, _ in rows]),
        starts,
    )
    grams = sparse.csr_matrix(data, shape=(len(train), len(columns)))
    features = np.array(
        [[item.features.get(name, 0) for name in header.features] for item in train]
    )
    matrix = sparse.hstack([grams, sparse.csr_matrix(features * _FEATURE_SCALE)]).tocsr()
    weights = balancing_weights(train, as_in_real_code=True)
    linear = LogisticRegression(C=8, max_iter=400).fit(matrix, _classes(header, train), weights)
    slopes, bias = linear.coef_.T.astype(np.float32), linear.intercept_.astype(np.float32)
    if len(header.labels) == 2:  # scikit-learn then gives only the second class
        slopes, bias = np.hstack([-slopes, slopes]) / 2, np.hstack([-bias, bias]) / 2
    return {
        "rarity": rarity,
        "grams": slopes[: len(columns)],
        "features": slopes[len(columns) :] * np.float32(_FEATURE_SCALE),
        "bias": bias,
    }


def _calibrated(model: Model, validation: Sequence[Prepared]) -> Model:
    members = np.stack([model.member_logits(item.trees, item.features) for item in validation])
    classes, weights = _classes(model.header, validation), balancing_weights(validation)

    def mixed(mixture: Floats) -> Floats:
        return np.asarray(np.einsum("m,smc->sc", mixture, members))

    # The bounds keep a small validation set, on which nothing is wrong, from making all certain.
    found = optimize.minimize(
        lambda mixture: log_loss(mixed(mixture), classes, weights),
        [0.5, 0.5],
        bounds=[(0.2, 1.5)] * 2,
    )
    probabilities = softmax(mixed(found.x))
    order = np.argsort(-probabilities.max(axis=1))
    right = (probabilities.argmax(axis=1) == classes)[order]
    precision = np.cumsum(weights[order] * right) / np.cumsum(weights[order])
    enough = np.flatnonzero(precision >= _SURE_PRECISION)
    sure_from = max(float(probabilities[order[enough[-1]]].max()), 0.6) if len(enough) else 1.0
    header = replace(model.header, mixture=found.x.tolist(), sure_from=sure_from)
    return Model(header, model.weights)
