"""What a distance is."""

from dataclasses import dataclass, field
from typing import Any

from manifold_fast._types import MetricName

_ALIASES = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan", "p": "minkowski"}
_MINKOWSKI_NAMES = {1: "manhattan", 2: "euclidean", float("inf"): "chebyshev"}


@dataclass(frozen=True)
class Metric:
    """A metric under its one canonical name, with its parameters."""

    name: MetricName = "euclidean"
    parameters: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls, name: MetricName, parameters: dict[str, Any] | None = None, p: float | None = None
    ) -> "Metric":
        """Resolve the ``metric``, ``metric_params`` and ``p`` of scikit-learn's interface."""
        parameters = dict(parameters or {})
        name = _ALIASES.get(name, name) if isinstance(name, str) else name
        if name == "minkowski":
            power = parameters.setdefault("p", 2 if p is None else p)
            if power in _MINKOWSKI_NAMES and parameters.get("w") is None:
                return cls(_MINKOWSKI_NAMES[power])
        return cls(name, parameters)

    @property
    def is_precomputed(self) -> bool:
        return self.name == "precomputed"
