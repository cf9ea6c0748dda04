"""The quality measures."""

from pkgutil import resolve_name

from benchmarks.datasets import Dataset, mnist_50, mnist_784
from benchmarks.job import Call, Figures, Job


def _trustworthiness(module: str) -> Call:
    """Of the map that the first two principal components give."""
    return lambda data: resolve_name(f"{module}:trustworthiness")(
        data.X, mnist_50().X[: len(data.X), :2]
    )


def _value(data: Dataset, value: float) -> Figures:
    return {"value": value}


_OURS, _PEER = (
    _trustworthiness("manifold_fast"),
    {"scikit-learn": _trustworthiness("sklearn.manifold")},
)

JOBS = [
    Job("trustworthiness-mnist10k", lambda: mnist_50().head(10_000), _OURS, _PEER, 10, _value),
    Job("trustworthiness-mnist10k-784", lambda: mnist_784().head(10_000), _OURS, _PEER, 10, _value),
    Job("trustworthiness-mnist50", mnist_50, _OURS, quality=_value),
]
