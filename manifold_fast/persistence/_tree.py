"""Turns a model into JSON and a set of arrays, and back.

Whatever JSON lacks is written as an object with one key, which names its kind.
"""

import math
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRequest

from manifold_fast._graph.fitted_map import FittedMap
from manifold_fast._threads import use_threads
from manifold_fast._types import NDArray
from manifold_fast.persistence._labels import label_from, label_parts
from manifold_fast.persistence._migration import from_version_1
from manifold_fast.persistence._scalers import SCALERS
from manifold_fast.persistence._schema import check_model, known_classes, public_class, state_of

_SPARSE_CLASSES = {"csr_array": sp.csr_array, "csr_matrix": sp.csr_matrix}
# The methods of our estimators and of the scalers that take more than X and y.
_ROUTED_METHODS = ("fit", "score", "partial_fit", "transform", "inverse_transform")
# Its `memory` is left out: that names a folder of pickles, which a refit would run.
_PIPELINE_SETTINGS = ("verbose", "transform_input")
_COVARIANCES = (
    "EllipticEnvelope",
    "EmpiricalCovariance",
    "GraphicalLasso",
    "GraphicalLassoCV",
    "LedoitWolf",
    "MinCovDet",
    "OAS",
    "ShrunkCovariance",
)


class Encoder:
    def __init__(self) -> None:
        self.arrays: dict[str, NDArray[Any]] = {}
        self._names: dict[int, str] = {}

    def model(self, model: Any) -> Any:
        if type(model) is Pipeline:
            steps = [
                [name, step if _is_skipped(step) else self.model(step)]
                for name, step in model.steps
            ]
            _check_pipeline(model)
            settings = {name: getattr(model, name) for name in _PIPELINE_SETTINGS}
            return {"pipeline": [steps, self._value(settings, "Pipeline")]}
        if public_class(type(model).__name__) is not type(model):
            raise TypeError(
                f"Cannot save a {type(model).__name__}. Only manifold_fast's estimators, "
                f"NeighborGraph, {', '.join(scaler.__name__ for scaler in SCALERS)} and a Pipeline "
                "of these can be saved."
            )
        self._classes = known_classes(type(model))
        self._n_jobs = getattr(model, "n_jobs", None)
        tree = self._value(model, type(model).__name__)
        try:
            check_model(model)
        except ValueError as error:
            raise ValueError(f"Cannot save a model that would not load again: {error}") from None
        return tree

    def _value(self, value: Any, where: str) -> Any:
        if isinstance(value, np.generic):
            return {"scalar": self._array(np.asarray(value))}
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, list):
            return [self._value(item, where) for item in value]
        if isinstance(value, tuple):
            return {"tuple": self._value(list(value), where)}
        if isinstance(value, dict):
            return {"dict": [self._value(list(entry), where) for entry in value.items()]}
        if isinstance(value, np.random.RandomState):
            return {"random_state": self._value(_twister_state(value, where), where)}
        if sp.issparse(value):
            rows = value.tocsr()
            parts = [self._array(part) for part in (rows.data, rows.indices, rows.indptr)]
            return {"sparse": [type(rows).__name__, list(map(int, rows.shape)), *parts]}
        if isinstance(value, FittedMap):
            with use_threads(self._n_jobs):
                value = value.with_query_plan()
        if self._classes.get(type(value).__name__) is type(value):
            state = {
                name: self._value(part, f"{where}.{name}") for name, part in state_of(value).items()
            }
            return {"object": [type(value).__name__, state]}
        if isinstance(value, MetadataRequest):
            requests = {name: getattr(value, name).requests for name in _ROUTED_METHODS}
            return {"requests": self._value(requests, where)}
        if type(value) is _covariance_class(type(value).__name__):
            return {"covariance": self._value([type(value).__name__, value.get_params()], where)}
        if (label := label_parts(value)) is not None:
            return {"label": self._value(label, where)}
        if hasattr(value, "__array__"):
            array = np.asarray(value)
            if array.dtype == object:
                return {"object_array": self._value(array.tolist(), where)}
            return {"array": self._array(array)}
        kind = "a callable" if callable(value) else f"a {type(value).__name__}"
        raise TypeError(
            f"Cannot save {where}: it is {kind}, and a saved model holds only data, never code. "
            "Pass a name or an array in its place, or use pickle if you trust the reader."
        )

    def _array(self, array: NDArray[Any]) -> str:
        name = self._names.setdefault(id(array), f"{len(self.arrays)}.npy")
        self.arrays[name] = array  # Which also keeps its id from being reused.
        return name


class Decoder:
    def __init__(self, read_array: Callable[[str], NDArray[Any]], version: int) -> None:
        self._array = cache(read_array)
        self._version = version

    def model(self, tree: Any) -> Any:
        if "pipeline" in tree:
            return self._pipeline(*tree["pipeline"])
        name = tree["object"][0]
        if (kind := public_class(name)) is None:
            raise ValueError(f"this release has no model named {name!r}.")
        self._classes = known_classes(kind)
        model = self._value(tree)
        check_model(model)
        return model

    def _pipeline(self, steps: list[Any], settings: Any) -> Pipeline:
        models = [(name, step if _is_skipped(step) else self.model(step)) for name, step in steps]
        known = self._value(settings)
        pipeline = Pipeline(models, **{name: known[name] for name in _PIPELINE_SETTINGS})
        _check_pipeline(pipeline)
        return pipeline

    def _value(self, tree: Any) -> Any:
        if isinstance(tree, list):
            return [self._value(item) for item in tree]
        if not isinstance(tree, dict):
            return tree
        match list(tree.items()):
            case [("array", name)]:
                return self._array(name)
            case [("scalar", name)]:
                return self._array(name).reshape(())[()]
            case [("float", text)]:
                return float(text)
            case [("tuple", items)]:
                return tuple(self._value(items))
            case [("dict", entries)]:
                return dict(self._value(entries))
            case [("object_array", items)]:
                return np.array(self._value(items), dtype=object)
            case [("label", parts)]:
                return label_from(*self._value(parts))
            case [("random_state", state)]:
                return _random_state(self._value(state))
            case [("requests", requests)]:
                return _metadata_request(self._value(requests))
            case [("covariance", [name, parameters])] if estimator := _covariance_class(name):
                return estimator(**self._value(parameters))
            case [("sparse", [kind, shape, *parts])]:
                matrix = _SPARSE_CLASSES[kind](tuple(map(self._array, parts)), shape=tuple(shape))
                return _checked_sparse(matrix)
            case [("object", [name, state])]:
                state = {key: self._value(state[key]) for key in state}
                if self._version == 1:
                    from_version_1(name, state)
                    if name not in self._classes:  # Its owner's step takes it apart.
                        return state
                return _rebuild(self._classes[name], state)
        raise ValueError(f"it holds a value of an unknown kind: {list(tree)}.")


def _is_skipped(step: Any) -> bool:
    return step is None or (isinstance(step, str) and step == "passthrough")


def _check_pipeline(pipeline: Pipeline) -> None:
    steps = [step for _, step in pipeline.steps if not _is_skipped(step)]
    if not (
        pipeline.steps
        and all(isinstance(name, str) for name, _ in pipeline.steps)
        and all(hasattr(step, "fit") for step in steps)
        and all(hasattr(step, "transform") for step in steps[:-1])
    ):
        raise ValueError("a Pipeline needs named steps, of which all but the last transform.")


def _checked_sparse(matrix: Any) -> Any:
    """Kernels trust that indices are in range, and that no entry is listed twice."""
    matrix.check_format(full_check=True)
    if not matrix.has_canonical_format and not matrix.sorted_indices().has_canonical_format:
        raise ValueError("a sparse matrix in it lists an entry twice.")
    return matrix


def _twister_state(generator: np.random.RandomState, where: str) -> Any:
    if (name := generator.get_state(legacy=False)["bit_generator"]) != "MT19937":
        raise TypeError(
            f"Cannot save {where}: it is a RandomState on {name}, and only NumPy's default, "
            "MT19937, can be saved. Pass an integer seed in its place."
        )
    return generator.get_state()


def _random_state(state: tuple[Any, ...]) -> np.random.RandomState:
    _, key, position, *_ = state
    if not 0 <= position <= len(key):  # NumPy reads there without a check.
        raise ValueError("its random state is damaged.")
    generator = np.random.RandomState()
    generator.set_state(state)
    return generator


def _metadata_request(requests: dict[str, dict[str, Any]]) -> MetadataRequest:
    request = MetadataRequest(owner="a loaded model")
    for method in _ROUTED_METHODS:
        for parameter, alias in requests.get(method, {}).items():
            getattr(request, method).add_request(param=parameter, alias=alias)
    return request


def _covariance_class(name: str) -> Any:
    """One of scikit-learn's covariance estimators, which LDA takes as a parameter."""
    return getattr(import_module("sklearn.covariance"), name) if name in _COVARIANCES else None


def _rebuild(kind: type, state: dict[str, Any]) -> Any:
    if is_dataclass(kind):
        return kind(**state)
    # Parameters that were added after the file was written take their defaults.
    estimator: Any = kind()
    vars(estimator).update(state)
    return estimator
