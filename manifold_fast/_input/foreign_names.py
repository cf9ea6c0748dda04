"""Answers another library's name for a parameter with ours."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, TypeVar, cast

Constructor = TypeVar("Constructor", bound=Callable[..., None])


def refusing(advice: Mapping[str, str]) -> Callable[[Constructor], Constructor]:
    """Decorate a constructor, so that each keyword in ``advice`` fails with what to do instead."""

    def decorate(constructor: Constructor) -> Constructor:
        @wraps(constructor)
        def construct(self: object, *args: Any, **kwargs: Any) -> None:
            if problems := [f"{name!r}: {advice[name]}" for name in kwargs if name in advice]:
                owner = type(self).__name__
                raise TypeError(" ".join(f"{owner} has no parameter {one}." for one in problems))
            constructor(self, *args, **kwargs)

        return cast(Constructor, construct)

    return decorate
