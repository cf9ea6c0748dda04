"""Keeps what can be rebuilt out of pickles."""

from functools import cached_property
from typing import Any


class Caching:
    """The base of a fitted part whose cached properties are left out when it is pickled."""

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }
