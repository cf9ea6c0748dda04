"""The relations among a model's attributes that their annotations cannot state."""

from math import prod
from typing import Any

import numpy as np

from manifold_fast._base.tensor_projector import TensorInput
from manifold_fast._base.used_columns import ByFeature
from manifold_fast._input.mixed_table import MixedTable
from manifold_fast._search.lazy_rows import QuantizedRows
from manifold_fast._search.metric import Metric
from manifold_fast._search.quantization import space_for_codes
from manifold_fast._search.query_plan import QueryPlan
from manifold_fast._search.search import NeighborSearch
from manifold_fast._subspace.projections import TensorProjection
from manifold_fast.neighbors._classifier import KNeighborsClassifier
from manifold_fast.persistence._scalers import SCALERS
from manifold_fast.tensor._two_dimensional_pca import TwoDimensionalPCA


def check_relations(model: Any, parts: list[Any], lengths: dict[str, int]) -> None:
    """Raise ValueError unless the ``parts`` of a model agree, given the ``lengths`` of its axes."""
    if type(model) in SCALERS:
        missing = SCALERS[type(model)].keys() - vars(model).keys()
        is_whole = missing <= {"feature_names_in_"} or missing == SCALERS[type(model)].keys()
        _require(is_whole, f"the fitted attributes of its {type(model).__name__}")
    if "features" not in lengths or not hasattr(model, "n_features_in_"):
        return
    n_features = lengths["features"]
    _require(lengths.get("outputs") != 0, "the targets")
    for name in "mean_", "components_":
        is_stored = isinstance(_class_attribute(model, name), ByFeature)
        _require(not is_stored or name in vars(model), name)
    for part in parts:
        if isinstance(part, NeighborSearch) and isinstance(stored := part.rows, QuantizedRows):
            fits = np.count_nonzero(stored.steps == 0) == len(stored.exact_values)
            limit = 1 if part.metric.is_angular else np.inf
            fits &= ((stored.errors >= 0) & (stored.errors < limit)).all()
            _require(fits and space_for_codes(part.metric) is not None, "the codes of its rows")
        match part:
            case QueryPlan():
                sizes = len(part.sample_lists), part.n_reranked
                _require(0 < min(sizes) <= max(sizes) <= len(part.row_lists), "its saved index")
            case NeighborSearch() if part.metric.is_precomputed:
                n_points, width = part.rows.shape
                fits = n_points == width and lengths.get("rows", n_points) == n_features
                _require(fits, "n_features_in_ or the distances")
            # A model of given affinities or of a kernel searches something else than its input.
            case NeighborSearch() if not model.__sklearn_tags__().input_tags.pairwise:
                _require(part.rows.shape[1] == n_features, "n_features_in_")
            case Metric() if part.parameters:
                Metric.of(part.name, part.parameters)
                arrays = [np.asarray(value, float) for value in part.parameters.values()]
                fits = all({*array.shape} <= {n_features} for array in arrays)
                _require(fits, "the arguments of the metric")
            case MixedTable():
                _require(len(part.kinds) == len(part.labels) == n_features, "the table's columns")
            case TensorProjection():
                fits = all(factor.ndim == 2 and factor.size for factor in part.factors)
                _require(fits and prod(map(len, part.factors)) == n_features, "the factors")
            case TensorInput():
                _require(prod(part.sample_shape_) == part.n_features_in_, "sample_shape_")
                if isinstance(part, TwoDimensionalPCA):
                    mean, width = vars(part)["mean_"], lengths["width"]
                    fits = mean.size == n_features and width > 0 and n_features % width == 0
                    _require(fits and mean.dtype.itemsize in (4, 8), "mean_ or components_")
            case KNeighborsClassifier():
                outputs: Any = part.classes_ if part.outputs_2d_ else [part.classes_]
                for classes, codes in zip(outputs, part._codes, strict=True):
                    _require(classes.ndim == 1 and codes.max() < len(classes), "classes_")


def _class_attribute(model: Any, name: str) -> Any:
    return next((vars(kind)[name] for kind in type(model).__mro__ if name in vars(kind)), None)


def _require(holds: bool, subject: str) -> None:
    if not holds:
        raise ValueError(f"the rest of the model disagrees with {subject}.")
