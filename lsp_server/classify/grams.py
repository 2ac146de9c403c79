"""Statement trees as a bag of short paths, for the linear member of the ensemble."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from lsp_server.classify.trees import Tree


def grams_of(tree: Tree) -> tuple[str, ...]:
    """Tokens, and chains of two and three down the tree. Those outside loops are kept apart."""
    return _grams("" if tree.depth else "^", tree.tokens, tree.ends)


def count_grams(trees: Iterable[Tree]) -> Counter[str]:
    return Counter([gram for tree in trees for gram in grams_of(tree)])


@lru_cache(maxsize=2048)
def _grams(mark: str, tokens: tuple[str, ...], ends: tuple[int, ...]) -> tuple[str, ...]:
    grams = []
    ancestors: list[int] = []
    for position, token in enumerate(tokens):
        while ancestors and ends[ancestors[-1]] <= position:
            ancestors.pop()
        gram = token
        grams.append(mark + gram)
        for ancestor in ancestors[:-3:-1]:
            gram = f"{tokens[ancestor]}|{gram}"
            grams.append(mark + gram)
        ancestors.append(position)
    return tuple(grams)
