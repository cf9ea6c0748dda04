"""PCA, kernel PCA, LDA and the linear methods on a graph."""

from pkgutil import resolve_name
from typing import Any

import manifold_fast as mf
from benchmarks.calls import embed, ours
from benchmarks.datasets import Dataset, mnist_50, mnist_784
from benchmarks.job import Call, Job
from benchmarks.modern import wordnet_tfidf
from benchmarks.quality import same_embedding, same_subspace

# Near the inverse of the median squared distance between images.
_RBF = {"n_components": 2, "kernel": "rbf", "gamma": 2e-7}


def _discriminate(module: str) -> Call:
    return lambda data: resolve_name(f"{module}:LinearDiscriminantAnalysis")().fit_transform(
        data.X, data.y
    )


def _fit_on_graph(name: str) -> Call:
    return lambda data: getattr(mf, name)(9).fit(data.X, data.y)


def _search_and_pca(data: Dataset) -> Any:
    """The yardstick of the methods on a graph, which are due within twice its time."""
    return mf.neighbor_graph(data.X, 10), mf.PCA(50).fit(data.X)


JOBS = [
    Job(
        "kernel-pca",
        lambda: mnist_50().head(10_000),
        ours("KernelPCA", **_RBF),
        {"scikit-learn": embed("sklearn.decomposition:KernelPCA", **_RBF)},
        2,
        difference=same_embedding,
    ),
    Job(
        "lda-mnist784",
        mnist_784,
        _discriminate("manifold_fast"),
        {"scikit-learn": _discriminate("sklearn.discriminant_analysis")},
        8,
        difference=same_subspace,
    ),
    *(
        Job(
            name,
            data,
            ours("PCA", n_components=50),
            {"scikit-learn": embed("sklearn.decomposition:PCA", n_components=50)},
            1,
            difference=same_subspace,
        )
        for name, data in {"pca-mnist784": mnist_784, "pca-tfidf": wordnet_tfidf}.items()
    ),
    Job("search-and-pca-mnist784", mnist_784, _search_and_pca),
    Job("lpp-mnist784", mnist_784, _fit_on_graph("LocalityPreservingProjection")),
    Job("npe-mnist784", mnist_784, _fit_on_graph("NeighborhoodPreservingEmbedding")),
    Job("mfa-mnist784", mnist_784, _fit_on_graph("MarginalFisherAnalysis")),
]
