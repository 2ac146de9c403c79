"""A function as a short vector, such that similar functions have a large dot product.

It holds the counts of a Weisfeiler-Lehman subtree kernel, hashed to a fixed length. The graph is
that of the loops' statement trees, with each statement joined to the loop that it is in.
"""

import base64
import math
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from lsp_server.classify.encoding import Floats
from lsp_server.classify.trees import Tree

LENGTH = 512
_ROUNDS = 2
_NONE = frozenset[int]()


def signature(trees: Sequence[Tree]) -> str:
    labels, children = _graph(trees)
    counts = Counter(labels)
    for _ in range(_ROUNDS):
        labels = [
            _relabel(label, frozenset([labels[n] for n in below]) if below else _NONE)
            for label, below in zip(labels, children, strict=True)
        ]
        counts.update(label for label, below in zip(labels, children, strict=True) if below)
    vector = np.zeros(LENGTH)
    for label, count in counts.items():
        vector[label % LENGTH] += (1 + math.log(count)) * (1 if label & 1 << 20 else -1)
    scaled = np.round(vector * 127 / (np.abs(vector).max() or 1)).astype(np.int8)
    return base64.b64encode(scaled.tobytes()).decode()


@lru_cache(maxsize=4096)
def _relabel(label: int, below: frozenset[int]) -> int:
    return zlib.crc32(repr((label, sorted(below))).encode())


def vectors(signatures: Sequence[str]) -> Floats:
    """One row of length 1 for each."""
    packed = b"".join(map(base64.b64decode, signatures))
    rows = np.frombuffer(packed, np.int8).reshape(-1, LENGTH).astype(np.float32)
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1))


def _graph(trees: Sequence[Tree]) -> tuple[list[int], list[list[int]]]:
    labels: list[int] = []
    children: list[list[int]] = []
    loops: list[int] = []
    for tree in trees:
        is_loop = tree.tokens[0].startswith(("for", "while"))
        if tree.tokens[0].startswith("end") or not (tree.depth or is_loop):
            continue
        start = len(labels)
        ancestors: list[int] = []
        for position, token in enumerate(tree.tokens):
            while ancestors and tree.ends[ancestors[-1]] <= position:
                ancestors.pop()
            labels.append(zlib.crc32(token.encode()))
            children.append([])
            if ancestors:
                children[start + ancestors[-1]].append(start + position)
            ancestors.append(position)
        del loops[tree.depth :]
        if loops:
            children[loops[-1]].append(start)
        loops += [start] * is_loop
    return labels, children
