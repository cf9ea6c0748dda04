"""The linear methods on a graph, each due within twice the time of its search and a PCA."""

from typing import Any

import manifold_fast as mf
from benchmarks.datasets import Dataset, mnist_784
from benchmarks.job import Call, Job


def _search_and_pca(data: Dataset) -> Any:
    return mf.neighbor_graph(data.X, 10), mf.PCA(50).fit(data.X)


def _fit(name: str) -> Call:
    return lambda data: getattr(mf, name)(9).fit(data.X, data.y)


JOBS = [
    Job("search-and-pca-mnist784", mnist_784, _search_and_pca),
    Job("lpp-mnist784", mnist_784, _fit("LocalityPreservingProjection")),
    Job("npe-mnist784", mnist_784, _fit("NeighborhoodPreservingEmbedding")),
    Job("mfa-mnist784", mnist_784, _fit("MarginalFisherAnalysis")),
]
