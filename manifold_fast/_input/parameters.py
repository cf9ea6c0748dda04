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
#: Takes the name of a function or class, and the value of one of its parameters.
Check = Callable[[str, object], None]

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
    return _test_of(hint)(value)


def _test_of(hint: Any) -> Callable[[Any], bool]:
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if origin is Any:
        return lambda value: True
    if origin in (Union, UnionType):
        options = [_test_of(option) for option in arguments]
        return lambda value: any(fits(value) for fits in options)
    if origin is Annotated:
        fits, ranges = _test_of(arguments[0]), [one for one in arguments if isinstance(one, Range)]
        return lambda value: fits(value) and all(value in valid for valid in ranges)
    if origin is Literal:
        choices = [(_test_of(type(option)), option) for option in arguments]
        return lambda value: any(fits(value) and value == option for fits, option in choices)
    if origin in _SCALARS:
        return lambda value: isinstance(value, _SCALARS[origin][0]) and value == value
    if origin is np.ndarray:
        return _is_array_like
    if origin is Sequence:
        fits = _test_of(arguments[0])
        return lambda value: _is_array_like(value) and all(map(fits, value))
    return lambda value: isinstance(value, origin)


def _is_array_like(value: object) -> bool:
    return hasattr(value, "__len__") and not (isinstance(value, str | dict) or np.isscalar(value))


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


def _check_of(name: str, hint: Any) -> Check:
    fits = _test_of(hint)

    def check(owner: str, value: object) -> None:
        if not fits(value):
            raise InvalidParameterError(
                f"The {name!r} parameter of {owner} must be {_describe(hint)}. "
                f"Got {value!r} instead."
            )

    return check


@cache
def _parameter_checks(function: Callable[..., Any]) -> dict[str, Check]:
    hints = get_type_hints(function, include_extras=True)
    return {name: _check_of(name, hint) for name, hint in hints.items() if name != "return"}


@cache
def _constructor_checks(kind: type) -> list[tuple[str, object, Check]]:
    """The names, defaults and checks of the nearest constructor that this package defines."""
    for ancestor in kind.__mro__:
        if ancestor.__module__.startswith("manifold_fast.") and "__init__" in vars(ancestor):
            constructor = vars(ancestor)["__init__"]
            declared, checks = (
                inspect.signature(constructor).parameters,
                _parameter_checks(constructor),
            )
            return [(name, declared[name].default, check) for name, check in checks.items()]
    return []


def check_parameters(estimator: object) -> None:
    """Refuse an estimator's parameters unless they fit their annotations."""
    kind: type = type(estimator)
    for name, default, check in _constructor_checks(kind):
        if (value := getattr(estimator, name)) is not default:
            check(kind.__name__, value)


def public_function(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Check a function's arguments, and honour its ``n_jobs`` and ``verbose``."""
    signature = inspect.signature(function)

    @plain_signature
    @wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        given = signature.bind(*args, **kwargs).arguments
        for name, value in given.items():
            _parameter_checks(function)[name](function.__name__, value)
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
