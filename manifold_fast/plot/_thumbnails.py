"""Images at their places on a map."""

import numpy as np
from matplotlib.axes import Axes

from manifold_fast._input.docstrings import plain_signature
from manifold_fast._types import Data, FloatArray
from manifold_fast.plot._inputs import map_coordinates
from manifold_fast.plot._scatter import scatter

_MOST_CANDIDATES = 20_000
_GAP = 1.15


@plain_signature
def thumbnails(
    Y: Data, images: Data, labels: Data = None, *, size: float = 0.07, ax: Axes | None = None
) -> Axes:
    """Draw a map with as many of its images as fit without overlapping.

    Parameters
    ----------
    Y : array-like of shape (n_samples, n_components)
    images : array-like of shape (n_samples, height, width) or (n_samples, height, width, 3)
    labels : array-like of shape (n_samples,), optional
        Colours the points, as in `scatter`.
    size : float, default=0.07
        The longer side of an image, as a share of the longer side of the map.
    ax : matplotlib Axes, optional

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_digits
    >>> digits = load_digits()
    >>> ax = mf.plot.thumbnails(mf.PCA(2).fit_transform(digits.data), digits.images)
    >>> len(ax.images) > 50
    True
    """
    points, images = map_coordinates(Y), np.asarray(images)
    if images.ndim not in (3, 4) or len(images) != len(points):
        raise ValueError(
            f"images must have the shape ({len(points)}, height, width), or that with colour "
            f"channels last; got {images.shape}. Reshape flat rows first."
        )
    ax = scatter(points, labels, ax=ax)
    sides = np.array(images.shape[2:0:-1]) / max(images.shape[1:3])
    sides *= size * (np.ptp(points, axis=0).max() or 1)
    chosen = _spread_out(points, sides * _GAP)
    shown = np.ma.masked_invalid(images[chosen].astype(np.float64))
    shown = (shown - shown.min()) / (shown.max() - shown.min() or 1)
    for centre, image in zip(points[chosen], shown, strict=True):
        (left, bottom), (right, top) = centre - sides / 2, centre + sides / 2
        ax.imshow(image, cmap="gray", vmin=0, vmax=1, extent=(left, right, bottom, top), zorder=2)
    ax.use_sticky_edges = False
    ax.autoscale()
    return ax


def _spread_out(points: FloatArray, spacing: FloatArray) -> list[int]:
    """A random set of points that are ``spacing`` apart (Poisson-disc sampling)."""
    candidates = np.random.default_rng(0).permutation(len(points))[:_MOST_CANDIDATES]
    chosen = []
    while candidates.size:
        chosen.append(int(candidates[0]))
        is_clear = (np.abs(points[candidates[1:]] - points[candidates[0]]) > spacing).any(axis=1)
        candidates = candidates[1:][is_clear]
    return chosen
