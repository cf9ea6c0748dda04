"""Turns a method and its peers into jobs, over the sizes and the kinds of generated data."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pkgutil import resolve_name
from typing import Any

from sklearn.utils import get_tags

from benchmarks.generated import KINDS, Generated, generate
from benchmarks.job import Job, Staged

#: Fits to the data, and returns the function that is then given new rows.
Fit = Callable[[Generated], Any]

SMALL, MEDIUM, LARGE = 200, 2000, 50_000
PLAIN = "numpy (plain)"
_KINDS_PER_SIZE = 2
_resolve = cache(resolve_name)


def estimator(name: str, apply: str = "transform", **parameters: Any) -> Fit:
    """It gets the data's metric if it takes one, and the labels if it needs them."""

    def fit(data: Generated) -> Any:
        kind = _resolve(name)
        takes_metric = data.metric != "euclidean" and _takes_metric(kind)
        model = kind(**{"metric": data.metric} if takes_metric else {}, **parameters)
        model.fit(data.X, data.y if _needs_labels(kind) else None)
        return getattr(model, apply, None)

    return fit


@cache
def _takes_metric(kind: type) -> bool:
    return "metric" in inspect.signature(kind).parameters


@cache
def _needs_labels(kind: type) -> bool:
    return hasattr(kind, "__sklearn_tags__") and get_tags(kind()).target_tags.required


@dataclass(frozen=True)
class Peer:
    fit: Fit | Staged
    #: With more rows than this it needs over a few seconds.
    most_rows: int = MEDIUM
    steps: Sequence[str] = ("fit", "apply")


@dataclass(frozen=True)
class Method:
    """An estimator, or with ``steps=("fit",)`` a function."""

    name: str
    ours: Fit | Staged
    peers: Mapping[str, Peer] = field(default_factory=dict)
    kinds: Sequence[str] = tuple(KINDS)
    #: The kind that is also run at `LARGE` rows, and at a tenth of that to show the growth.
    large_kind: str | None = None
    steps: Sequence[str] = ("fit", "apply")

    def jobs(self, turn: int) -> Iterator[Job]:
        """``turn`` rotates the kinds, so that the methods between them meet all at each size."""
        runs = [
            (self.kinds[(turn + i) % len(self.kinds)], (SMALL, MEDIUM)[i // _KINDS_PER_SIZE])
            for i in range(2 * _KINDS_PER_SIZE)
        ]
        runs += [(self.large_kind, n) for n in (LARGE // 10, LARGE) if self.large_kind]
        return (self.job(step, *run) for run in dict.fromkeys(runs) for step in self.steps)

    def job(self, step: str, kind: str, n_rows: int) -> Job:
        def side(fit: Any) -> Fit | Staged:
            return fit if step == "fit" else _applying(fit)

        peers = {
            name: side(peer.fit)
            for name, peer in self.peers.items()
            if n_rows <= peer.most_rows and step in peer.steps
        }
        name = f"sweep-{self.name}-{step}-{kind}-{n_rows}"
        return Job(name, partial(generate, kind, n_rows), side(self.ours), peers, brief=True)


def _applying(fit: Fit) -> Staged:
    return Staged(lambda data: partial(fit(data), data.new))
