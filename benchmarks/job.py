"""A benchmark job: one public call, its peers, and how to judge what they return."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from benchmarks.datasets import Dataset

Call = Callable[[Dataset], Any]
Figures = dict[str, float]


@dataclass(frozen=True)
class Staged:
    """A call with a part that is not timed: ``prepare(data)`` returns what is."""

    prepare: Callable[[Dataset], Callable[[], Any]]


def warmed_up(call: Call) -> Staged:
    """For a peer that compiles at run time: one run that is not timed comes first."""

    def prepare(data: Dataset) -> Callable[[], Any]:
        call(data)
        return lambda: call(data)

    return Staged(prepare)


def ready(side: Call | Staged, data: Dataset) -> Callable[[], Any]:
    return side.prepare(data) if isinstance(side, Staged) else lambda: side(data)


@dataclass(frozen=True)
class Job:
    name: str
    data: Callable[[], Dataset]
    ours: Call | Staged
    #: Peers import their libraries when they are called, so that a missing one is only skipped.
    peers: Mapping[str, Call | Staged] = field(default_factory=dict)
    #: The least ratio of the fastest peer's time to ours.
    target: float | None = None
    #: Judges any side's result, by the same routine.
    quality: Callable[[Dataset, Any], Figures] | None = None
    #: Compares a peer's result with ours.
    difference: Callable[[Any, Any], Figures] | None = None
    #: Large jobs run once, and only when they are named.
    large: bool = False
    #: Brief jobs are many and mostly take milliseconds. They also run only when they are named.
    brief: bool = False
    #: A run changes what was prepared, so each is prepared anew. These too must be named.
    consumes: bool = False

    @property
    def is_routine(self) -> bool:
        return not (self.large or self.brief or self.consumes)
