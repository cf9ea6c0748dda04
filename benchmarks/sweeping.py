"""Turns a method and its peers into jobs, over its steps, the sizes and the kinds of data."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from pkgutil import resolve_name
from typing import Any

from sklearn.utils import get_tags

from benchmarks.job import Job, Staged, ready
from benchmarks.kinds import KINDS, Sample, sample

#: Returns a fitted model, or a function's result.
Fit = Callable[[Sample], Any]

SMALL, MEDIUM, LARGE = 300, 3000, 30_000
# How many kinds a method meets at each size without a peer.
_TURNS = {SMALL: 4, MEDIUM: 2, LARGE: 1}
_resolve = cache(resolve_name)


def estimator(name: str, **parameters: Any) -> Fit:
    """It gets the data's metric if it takes one, and the labels if it needs them."""

    def fit(data: Sample) -> Any:
        kind = _resolve(name)
        takes_metric = data.metric != "euclidean" and _takes_metric(kind)
        model = kind(**{"metric": data.metric} if takes_metric else {}, **parameters)
        model.fit(data.X, *[data.y] if _needs_labels(kind) else [])
        return model

    return fit


@cache
def _takes_metric(kind: type) -> bool:
    return "metric" in inspect.signature(kind).parameters


@cache
def _needs_labels(kind: type) -> bool:
    return hasattr(kind, "__sklearn_tags__") and get_tags(kind()).target_tags.required


def _staged(fit: Fit | Staged, step: str, is_compiled_late: bool = False) -> Staged:
    """A step is "fit", or the name of a method that is given the new rows or their coordinates."""

    def prepare(data: Sample) -> Callable[[], Any]:
        models, run = _models_of(data), ready(fit, data)

        def call() -> Any:
            models[fit] = run()
            return models[fit]

        if step == "update":
            call = partial(_update, models.get(fit) or call(), data.new)
        elif step != "fit":
            model = models.get(fit) or call()
            given = model.transform(data.new) if step == "inverse_transform" else data.new
            call = partial(getattr(model, step), given)
        if is_compiled_late:
            call()
        return call

    return Staged(prepare)


@lru_cache(maxsize=1)
def _models_of(data: Sample) -> dict[Fit | Staged, Any]:
    """The latest model of each side, which its later steps on this data need not fit again."""
    return {}


def _update(model: Any, rows: Any) -> Any:
    return copy(model).update(rows)


@dataclass(frozen=True)
class Peer:
    fit: Fit | Staged
    #: With more rows than this it needs over a few seconds.
    most_rows: int = MEDIUM
    #: The method's steps that the peer lacks.
    lacks: Sequence[str] = ()
    is_compiled_late: bool = False


@dataclass(frozen=True)
class Method:
    """An estimator, or with ``steps=("fit",)`` a function."""

    name: str
    ours: Fit | Staged
    peers: Mapping[str, Peer] = field(default_factory=dict)
    kinds: Sequence[str] = tuple(KINDS)
    most_rows: int = LARGE
    steps: Sequence[str] = ("fit", "transform")

    def jobs(self, turn: int) -> Iterator[Job]:
        """Every kind where a peer runs, and elsewhere a few, which ``turn`` rotates."""
        peer_rows = max((peer.most_rows for peer in self.peers.values()), default=0)
        counts = {n: len(self.kinds) if n <= peer_rows else count for n, count in _TURNS.items()}
        sizes = [n for n, count in counts.items() if n <= self.most_rows for _ in range(count)]
        runs = [(self.kinds[(turn + i) % len(self.kinds)], n) for i, n in enumerate(sizes)]
        return (self.job(step, *run) for run in dict.fromkeys(runs) for step in self.steps)

    def job(self, step: str, kind: str, n_rows: int) -> Job:
        peers = {
            name: _staged(peer.fit, step, peer.is_compiled_late)
            for name, peer in self.peers.items()
            if n_rows <= peer.most_rows and step not in peer.lacks
        }
        name, data = f"sweep-{self.name}-{step}-{kind}-{n_rows}", partial(sample, kind, n_rows)
        return Job(name, data, _staged(self.ours, step), peers, brief=True)
