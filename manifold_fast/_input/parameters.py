"""Validation of parameters against their annotations."""

import inspect
from collections.abc import Callable, Sequence
from functools import cache, wraps
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    ParamSpec,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np

from manifold_fast._input.docstrings import plain_signature
from manifold_fast._progress import show_progress
from manifold_fast._threads import use_threads
from manifold_fast._types import Range

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_SCALARS: dict[Any, tuple[Any, str]] = {
    int: (Integral, "an int"),
    float: (Real, "a float"),
    bool: (bool | np.bool_, "a bool"),
    NoneType: (NoneType, "None"),
}


class InvalidParameterError(ValueError, TypeError):
    """A parameter has the wrong type, or lies outside its range."""


def conforms(value: object, hint: Any) -> bool:
    """Whether a value fits an annotation. An array annotation admits any array-like."""
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if origin is Any:
        return True
    if origin in (Union, UnionType):
        return any(conforms(value, option) for option in arguments)
    if origin is Annotated:
        ranges = (note for note in arguments[1:] if isinstance(note, Range))
        return conforms(value, arguments[0]) and all(value in valid for valid in ranges)  # type: ignore[operator]
    if origin is Literal:
        return any(conforms(value, type(option)) and value == option for option in arguments)
    if origin in _SCALARS:
        return isinstance(value, _SCALARS[origin][0]) and value == value
    if origin in (np.ndarray, Sequence):
        if isinstance(value, str | dict) or np.isscalar(value) or not hasattr(value, "__len__"):
            return False
        return origin is np.ndarray or all(conforms(item, arguments[0]) for item in value)  # type: ignore[attr-defined]
    return isinstance(value, origin)


def _describe(hint: Any) -> str:
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if origin in (Union, UnionType):
        return " or ".join(map(_describe, arguments))
    if origin is Annotated:
        return f"{_describe(arguments[0])} in the range {arguments[1]}"
    if origin is Literal:
        return f"one of {', '.join(map(repr, arguments))}"
    if origin is np.ndarray:
        return "an array"
    return _SCALARS[origin][1] if origin in _SCALARS else f"a {origin.__name__}"


@cache
def _parameter_hints(function: Callable[..., Any]) -> dict[str, Any]:
    hints = get_type_hints(function, include_extras=True)
    return {name: hint for name, hint in hints.items() if name != "return"}


def _check(owner: str, name: str, value: object, hint: Any) -> None:
    if not conforms(value, hint):
        raise InvalidParameterError(
            f"The {name!r} parameter of {owner} must be {_describe(hint)}. Got {value!r} instead."
        )


@cache
def _declared_parameters(kind: type) -> dict[str, Any]:
    """The parameter annotations of the nearest constructor that this package defines."""
    for ancestor in kind.__mro__:
        if ancestor.__module__.startswith("manifold_fast.") and "__init__" in vars(ancestor):
            return _parameter_hints(vars(ancestor)["__init__"])
    return {}


def check_parameters(estimator: object) -> None:
    """Refuse an estimator's parameters unless they fit their annotations."""
    kind: type = type(estimator)
    for name, hint in _declared_parameters(kind).items():
        _check(kind.__name__, name, getattr(estimator, name), hint)


def public_function(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Check a function's arguments, and honour its ``n_jobs`` and ``verbose``."""
    signature = inspect.signature(function)

    @plain_signature
    @wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        given = signature.bind(*args, **kwargs).arguments
        for name, value in given.items():
            _check(function.__name__, name, value, _parameter_hints(function)[name])
        verbose = given.get("verbose", False)
        with use_threads(given.get("n_jobs")), show_progress(verbose, function.__name__):
            return function(*args, **kwargs)

    return call


def check_count(name: str, value: float, most: float, reason: str, least: float = 1) -> None:
    """Refuse a parameter that this data makes impossible. ``reason`` reads like "n_samples=5"."""
    if not least <= value <= most:
        valid = (
            f"between {least} and {most}"
            if least <= most
            else f"at least {least} and at most {most}"
        )
        raise ValueError(f"{name}={value} is out of range: with {reason} it must be {valid}.")
