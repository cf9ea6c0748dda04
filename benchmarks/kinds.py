"""The sweep's kinds of real data. They differ in width, type, sparsity and metric."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from benchmarks.datasets import Dataset, mnist_784, real_or_digits, sparse_counts
from benchmarks.modern import cytometry, molecules, wordnet, wordnet_tfidf

IMAGE_SHAPE = (28, 28)
# A discriminant needs a few rows of each class, so the rarer classes are merged into one.
_MOST_CLASSES = 8


def _scan() -> Dataset:
    data = real_or_digits("mammoth_10k")
    return replace(data, X=data.X.astype(np.float64))


KINDS: dict[str, Callable[[], Dataset]] = {
    "scan": _scan,
    "cytometry": cytometry,
    "rna": partial(real_or_digits, "cord_blood_rna"),
    "images": mnist_784,
    "embeddings": wordnet,
    "counts": partial(sparse_counts, "worm_neurons", (4186, 13488)),
    "tfidf": wordnet_tfidf,
    "fingerprints": molecules,
}


@dataclass(frozen=True, eq=False)
class Sample(Dataset):
    """With a tenth as many ``new`` rows from the same source."""

    new: Any = None


@cache
def sample(kind: str, n_rows: int) -> Sample:
    """``n_rows`` random rows, or as many as there are."""
    data = KINDS[kind]()
    order = np.random.default_rng(0).permutation(data.X.shape[0])[: n_rows * 11 // 10]
    new, old = np.split(order, [len(order) // 11])
    labels = np.zeros(len(old)) if data.y is None else data.y[old]
    _, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    y = np.minimum(np.argsort(np.argsort(-counts))[codes], _MOST_CLASSES - 1)
    return Sample(data.X[old], y, f"{len(old):,} of {data.source}", data.metric, data.X[new])
