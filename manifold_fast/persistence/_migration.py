"""Brings a model that was saved in format version 1 to the current format.

A model is a tree of parts, each saved as a class name and its attributes. Parts are migrated from
the leaves up. A step rewrites the attributes of one part in place, and sees that part's own parts
as objects of the current classes. A part whose class is gone arrives as a dict of its attributes.
"""

from collections.abc import Callable
from typing import Any

from manifold_fast._search.accuracy import requested_accuracy
from manifold_fast.persistence._neighbor_steps import NEIGHBOR_STEPS
from manifold_fast.persistence._subspace_steps import SUBSPACE_STEPS

State = dict[str, Any]


def _neighbor_search(state: State) -> None:
    state["accuracy"] = requested_accuracy(state.pop("exact"))


#: The step for each class, by its name in version 1.
_STEPS: dict[str, Callable[[State], None]] = {
    **NEIGHBOR_STEPS,
    **SUBSPACE_STEPS,
    "NeighborSearch": _neighbor_search,
}


def from_version_1(name: str, state: State) -> None:
    """Rewrite the attributes of one part, of the class ``name``, in place."""
    is_unfitted = "n_jobs" in state and "n_features_in_" not in state
    if name in _STEPS and not is_unfitted:
        _STEPS[name](state)
