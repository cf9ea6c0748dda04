"""PCA, kernel PCA and LDA."""

from pkgutil import resolve_name

from benchmarks.calls import embed, ours
from benchmarks.datasets import mnist_50, mnist_784
from benchmarks.job import Call, Job
from benchmarks.quality import same_embedding, same_subspace

# Near the inverse of the median squared distance between images.
_RBF = {"n_components": 2, "kernel": "rbf", "gamma": 2e-7}


def _discriminate(module: str) -> Call:
    return lambda data: resolve_name(f"{module}:LinearDiscriminantAnalysis")().fit_transform(
        data.X, data.y
    )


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
    Job(
        "pca-mnist784",
        mnist_784,
        ours("PCA", n_components=50),
        {"scikit-learn": embed("sklearn.decomposition:PCA", n_components=50)},
        1,
        difference=same_subspace,
    ),
]
