"""Detects localised eigenvectors: those whose variance sits on a few weakly connected points."""

from dataclasses import dataclass, field

import numpy as np

from manifold_fast._types import FloatArray, IndexArray

# An axis is localised if this many points hold half of its variance.
_SUPPORT = 10
#: Among fewer points, ten may hold half of a good axis, so the number is scaled down.
LEAST_POINTS = 150
# Higher eigenvectors are finer, and in the end all are localised.
_CHECKED_AXES = 3
_POINTS_PER_AXIS = 10
#: The further eigenvectors from which `delocalized_axes` can choose.
SPARE_AXES = 8
# An axis is localised too if this share of the points is this much more crowded than in the data.
_BULK_SHARE, _MOST_CROWDING = 0.8, 1000


@dataclass
class Repairs:
    """Whether a fit may depart from the textbook problem, and how it has."""

    are_allowed: bool
    made: list[str] = field(default_factory=list)

    def note(self, change: str) -> None:
        if change not in self.made:
            self.made.append(change)


class CollapseError(ValueError):
    """An embedding shows a few points and nothing of the rest."""

    def __str__(self) -> str:
        return (
            f"The embedding has collapsed: {_SUPPORT} points hold most of an axis, and the others "
            f"lie in a heap. {self.args[0]}"
        )


def is_localized(layout: FloatArray, radii: FloatArray | None = None) -> bool:
    """Whether a few points hold half the variance of a leading axis.

    With the ``radii`` of the neighbourhoods, points that are as far out in the data may do so.
    """
    if len(layout) < _POINTS_PER_AXIS * layout.shape[1]:
        return False
    return localized_points(layout[:, :_CHECKED_AXES], radii).size > 0


def delocalized_axes(axes: FloatArray, count: int, radii: FloatArray | None = None) -> IndexArray:
    """The first ``count`` columns that are not localised, made up with the others if need be."""
    return np.argsort([_support(axis, radii).size > 0 for axis in axes.T], kind="stable")[:count]


def localized_points(axes: FloatArray, radii: FloatArray | None = None) -> IndexArray:
    """The points on which any of the columns is localised."""
    return np.unique(np.concatenate([_support(axis, radii) for axis in axes.T]))


def _support(axis: FloatArray, radii: FloatArray | None) -> IndexArray:
    """The points on which the axis is localised, or none."""
    count, none = min(_SUPPORT, _SUPPORT * len(axis) // LEAST_POINTS), np.empty(0, np.intp)
    if count < 2:
        return none
    squares = (axis - axis.mean()) ** 2
    largest = np.argpartition(squares, -count)[-count:]
    if radii is not None and _crowding(axis) > _MOST_CROWDING * _crowding(radii, 0):
        return largest
    if squares[largest].sum() <= squares.sum() / 2:
        return none
    extents = np.ones(len(axis)) if radii is None else (radii / (radii.max() or 1)) ** 2
    return largest if extents[largest].sum() < extents.sum() / 4 else none


def _crowding(values: FloatArray, centre: float | None = None) -> float:
    """How much further the extreme value lies from the centre, or median, than the bulk does."""
    centre = np.sort(values)[len(values) // 2] if centre is None else centre
    sizes = np.abs(values - centre, dtype=np.float64)
    sizes.sort()
    bulk = sizes[round(_BULK_SHARE * (len(sizes) - 1))]
    return sizes[-1] / (max(bulk, 1e-16 * sizes[-1]) or 1)
