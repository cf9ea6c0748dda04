"""Tells an embedding from an eigenvector that only singles out a handful of points."""

import numpy as np

from manifold_fast._types import FloatArray, IndexArray

_HANDFUL = 10
#: Among fewer points, ten may hold half of a sound axis, so a handful is fewer.
LEAST_POINTS = 150
# Higher eigenvectors are finer, and in the end each belongs to a few points.
_CHECKED_AXES = 3
_POINTS_PER_AXIS = 10
#: The further eigenvectors from which `sound_axes` can choose.
SPARE_AXES = 8


class CollapseError(ValueError):
    """An embedding shows a handful of points and nothing of the rest."""

    def __init__(self, remedy: str) -> None:
        super().__init__(remedy)

    def __str__(self) -> str:
        return (
            f"The embedding has collapsed: {_HANDFUL} points hold most of an axis, and the others "
            f"lie in a heap. {self.args[0]}"
        )


def is_collapsed(layout: FloatArray, radii: FloatArray | None = None) -> bool:
    """Whether a handful of points holds half the variance of a leading axis.

    With the ``radii`` of the neighbourhoods, points that far out in the data may do so.
    """
    if len(layout) < _POINTS_PER_AXIS * layout.shape[1]:
        return False
    return holders(layout[:, :_CHECKED_AXES], radii).size > 0


def sound_axes(candidates: FloatArray, count: int, radii: FloatArray | None = None) -> IndexArray:
    """The first ``count`` columns that no handful holds, made up with the others if need be.

    This is for a small clump that hangs by a thread and so earns an eigenvector.
    """
    is_held = [_handful(axis, radii).size > 0 for axis in candidates.T]
    return np.argsort(is_held, kind="stable")[:count]


def holders(candidates: FloatArray, radii: FloatArray | None = None) -> IndexArray:
    """The points of every handful that holds one of the columns."""
    return np.unique(np.concatenate([_handful(axis, radii) for axis in candidates.T]))


def _handful(axis: FloatArray, radii: FloatArray | None) -> IndexArray:
    """The points that hold the axis, or none if it is sound."""
    count, nobody = min(_HANDFUL, _HANDFUL * len(axis) // LEAST_POINTS), np.empty(0, np.intp)
    if count < 2:
        return nobody
    squares = (axis - axis.mean()) ** 2
    handful = np.argpartition(squares, -count)[-count:]
    if squares[handful].sum() <= squares.sum() / 2:
        return nobody
    extents = np.ones(len(axis)) if radii is None else (radii / (radii.max() or 1)) ** 2
    return handful if extents[handful].sum() < extents.sum() / 4 else nobody
