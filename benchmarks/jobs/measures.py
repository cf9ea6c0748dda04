"""The quality measures."""

from pkgutil import resolve_name

from benchmarks.datasets import mnist_50, mnist_784
from benchmarks.job import Call, Job
from benchmarks.quality import returned


def _trustworthiness(module: str) -> Call:
    """Of the map that the first two principal components give."""
    return lambda data: resolve_name(f"{module}:trustworthiness")(
        data.X, mnist_50().X[: len(data.X), :2]
    )


_OURS = _trustworthiness("manifold_fast")
_PEER = {"scikit-learn": _trustworthiness("sklearn.manifold")}
_VALUE = returned("value")

JOBS = [
    Job("trustworthiness-mnist10k", lambda: mnist_50().head(10_000), _OURS, _PEER, 10, _VALUE),
    Job("trustworthiness-mnist10k-784", lambda: mnist_784().head(10_000), _OURS, _PEER, 10, _VALUE),
    Job("trustworthiness-mnist50", mnist_50, _OURS, quality=_VALUE),
]
