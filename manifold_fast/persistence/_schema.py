"""Holds a loaded model to the annotations of its class."""

import inspect
from dataclasses import fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

import numpy as np
import scipy.sparse as sp
from sklearn.utils.metadata_routing import MetadataRequest

import manifold_fast
from manifold_fast._input.estimator import Estimator
from manifold_fast._input.parameters import check_parameters, conforms
from manifold_fast._types import Shape
from manifold_fast.persistence._relations import check_relations
from manifold_fast.persistence._scalers import SCALERS

# Where scikit-learn keeps the settings of `set_output`, and of `set_fit_request` and its like.
_SETTINGS = {"_sklearn_output_config": dict[str, str], "_metadata_request": MetadataRequest}


def _is_model_part(kind: Any) -> bool:
    return isinstance(kind, type) and (issubclass(kind, Estimator) or is_dataclass(kind))


def public_class(name: str) -> type | None:
    """The class of this name that may be saved alone, or as a step of a pipeline."""
    kind = getattr(manifold_fast, name) if name in dir(manifold_fast) else None
    scaler = next((scaler for scaler in SCALERS if scaler.__name__ == name), None)
    return kind if _is_model_part(kind) else scaler


def state_of(part: Any) -> dict[str, Any]:
    """What is saved of an estimator or a dataclass, which leaves out the latter's caches."""
    if is_dataclass(part):
        return {field.name: getattr(part, field.name) for field in fields(part)}
    return vars(part)


@cache
def _fitted_hints(kind: type) -> dict[str, Any]:
    if kind in SCALERS:
        return _SETTINGS | SCALERS[kind]
    if not issubclass(kind, Estimator):
        return get_type_hints(kind, include_extras=True)
    hints = dict(_SETTINGS)
    for ancestor in reversed(kind.__mro__):
        hints |= {
            name: hint
            for name, hint in inspect.get_annotations(ancestor).items()
            if name in kind._fitted_attributes()
        }
    return hints


def known_classes(kind: type) -> dict[str, type]:
    """The classes that a model of this kind is declared to hold. A file can name no others."""
    if kind in SCALERS:
        return {kind.__name__: kind}
    found: dict[str, type] = {}
    pending: list[Any] = [kind]
    while pending:
        hint = pending.pop()
        pending += get_args(hint)
        if _is_model_part(hint) and hint.__name__ not in found:
            found[hint.__name__] = hint
            pending += [*_fitted_hints(hint).values(), *hint.__subclasses__()]
    return {
        name: part for name, part in found.items() if part.__module__.startswith("manifold_fast.")
    }


def check_model(model: Any) -> None:
    """Raise ValueError unless every attribute is declared, and has its type, shape and range."""
    checker = _Checker()
    checker.check_part(model, type(model).__name__)
    if isinstance(model, Estimator) and hasattr(model, "n_features_in_"):
        check_parameters(model)
    for where, indices, axis in checker.index_arrays:
        if indices.size and not 0 <= indices.min() <= indices.max() < checker.lengths.get(axis, 0):
            raise ValueError(f"{where} points outside the model's {axis}.")
    check_relations(model, checker.parts, checker.lengths)


class _Checker:
    def __init__(self) -> None:
        self.lengths: dict[str, int] = {}
        self.parts: list[Any] = []
        self.index_arrays: list[tuple[str, Any, str]] = []

    def check_part(self, part: Any, where: str) -> None:
        kind: type = type(part)
        hints = _fitted_hints(kind)
        parameters = inspect.signature(kind).parameters
        self.parts.append(part)
        if hasattr(part, "n_features_in_"):
            # The arrays of a model of hashed columns cover only the columns that it used.
            used = getattr(part, "_used_columns", None)
            self.lengths["columns"] = part.n_features_in_
            self.lengths["features"] = part.n_features_in_ if used is None else np.size(used)
        for name, value in state_of(part).items():
            if name in hints:
                self._check(value, hints[name], part, f"{where}.{name}")
            elif name not in parameters:
                raise ValueError(f"{where} has no attribute {name!r}.")

    def _check(self, value: Any, hint: Any, owner: Any, where: str) -> None:
        origin, arguments = get_origin(hint) or hint, get_args(hint)
        if not _has_type(value, hint):
            raise ValueError(
                f"{where} cannot be a {getattr(value, 'dtype', type(value).__name__)}."
            )
        if origin in (Union, UnionType):
            self._check(
                value, next(one for one in arguments if _has_type(value, one)), owner, where
            )
        elif origin is Annotated:
            self._check(value, arguments[0], owner, where)
            if isinstance(arguments[1], Shape) and value is not None:
                self._check_array(value, arguments[1], owner, where)
        elif isinstance(value, Estimator):
            check_model(value)
        elif _is_model_part(origin):
            self.check_part(value, where)
        elif origin is dict and arguments:
            self._check(list(value), list[arguments[0]], owner, where)  # type: ignore[valid-type]
        elif origin in (list, tuple) and arguments:
            is_uniform = origin is list or arguments[-1] is ...
            for item, one in zip(
                value, arguments[:1] * len(value) if is_uniform else arguments, strict=True
            ):
                self._check(item, one, owner, where)

    def _check_array(self, array: Any, shape: Shape, owner: Any, where: str) -> None:
        if array.ndim != len(shape.axes) or any(
            self.lengths.setdefault(axis, length) != length
            for axis, length in zip(shape.axes, array.shape, strict=True)
        ):
            raise ValueError(
                f"the shape {array.shape} of {where} does not fit the rest of the model."
            )
        if shape.below:
            self.index_arrays.append((where, array, shape.below))
        if (
            array.dtype.kind == "f"
            and array.dtype.itemsize not in (4, 8)
            and "search_columns" not in shape.axes
        ):
            raise ValueError(f"{where} cannot be a {array.dtype}.")  # Only rows are kept compact.
        values = array.data if sp.issparse(array) else array
        is_finite = shape.finite(owner) if callable(shape.finite) else shape.finite
        if is_finite and values.dtype.kind == "f" and not np.isfinite(values).all():
            raise ValueError(f"{where} is not finite.")


def _has_type(value: Any, hint: Any) -> bool:
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if origin in (Union, UnionType):
        return any(_has_type(value, option) for option in arguments)
    if origin is Annotated and isinstance(arguments[1], Shape):
        return _has_type(value, arguments[0])
    if origin is np.ndarray:
        [element] = get_args(arguments[1])
        element = get_origin(element) or element
        return isinstance(value, np.ndarray) and (
            element is Any or np.issubdtype(value.dtype, element)
        )
    if isinstance(value, bool) and (arguments[0] if origin is Annotated else origin) is int:
        return False
    return conforms(value, hint) or (origin is float and isinstance(value, float | np.floating))
