"""Text embeddings, word vectors, fingerprints, TF-IDF rows and cells, each with its usual metric.

Each is real where MANIFOLD_FAST_DATA has it, and is otherwise derived from the digits.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import scipy.sparse as sp
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer

from benchmarks.datasets import Dataset, data_file, mnist_50, mnist_784


def _stand_in(name: str, data: Dataset) -> Dataset:
    return replace(data, source=f"{data.source}, in place of {name}")


@cache
def wordnet() -> Dataset:
    if not (path := data_file("wordnet_minilm")):
        return _stand_in("wordnet_minilm", replace(mnist_784(), metric="cosine"))
    with np.load(path) as arrays:
        X = (arrays["X"] * arrays["scale"]).astype(np.float32)
        return Dataset(X, arrays["y"], "WordNet embeddings", "cosine")


@cache
def words() -> Dataset:
    if not (path := data_file("english_words")):
        return _stand_in("english_words", replace(mnist_784(), metric="cosine"))
    X = np.load(path)["X"]
    return Dataset(X[X.any(axis=1)], None, "English words", "cosine")


def tenth_of_words() -> Dataset:
    data = words()
    return Dataset(data.X[::10].copy(), None, f"every tenth of the {data.source}", data.metric)


@cache
def mnist_bits() -> Dataset:
    pixels = mnist_784()
    return Dataset(pixels.X > 127, pixels.y, f"{pixels.source} as bits", "jaccard")


@cache
def molecules() -> Dataset:
    if not (path := data_file("molecules_ecfp4")):
        return _stand_in("molecules_ecfp4", mnist_bits())
    return Dataset(np.load(path)["X"], None, "molecules", "jaccard")


@cache
def wordnet_tfidf() -> Dataset:
    if not (path := data_file("wordnet_minilm")):
        pixels = mnist_784()
        X = TfidfTransformer().fit_transform(sp.csr_matrix(pixels.X > 220, dtype=np.float32))
        return _stand_in("wordnet_minilm", Dataset(X, pixels.y, pixels.source, "cosine"))
    with np.load(path) as arrays:
        texts = arrays["text"].item().decode().split("\n")
        X = TfidfVectorizer(dtype=np.float32).fit_transform(texts)
        return Dataset(X, arrays["y"], "TF-IDF of the WordNet texts", "cosine")


@cache
def cytometry() -> Dataset:
    if not (path := data_file("pbmc_cytof")):
        pixels = mnist_50()
        return _stand_in("pbmc_cytof", replace(pixels, X=pixels.X[:, :8].copy()))
    with np.load(path) as arrays:
        return Dataset(arrays["X"].astype(np.float32), arrays["y"], "the cytometry")


def under(metric: str, data: Dataset) -> Dataset:
    return replace(data, metric=metric, source=f"{data.source}, {metric}")
