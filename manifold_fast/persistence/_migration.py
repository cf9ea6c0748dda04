"""Brings the parts of a model that was saved in format version 1 to the current format."""

from typing import Any

from manifold_fast._search.accuracy import requested_accuracy

State = dict[str, Any]


def from_version_1(name: str, state: State) -> tuple[str, State]:
    """The current class name and attributes of one part, whose own parts are already migrated."""
    if name == "NeighborSearch":
        state["accuracy"] = requested_accuracy(state.pop("exact"))
    return name, state
