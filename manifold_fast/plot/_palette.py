"""Colours that can be told apart, as many as are asked for."""

from functools import cache

import numpy as np
from matplotlib.colors import to_hex, to_rgba_array

from manifold_fast._types import FloatArray

# Paul Tol's muted scheme, which stays distinct under each kind of colour blindness, and black.
PALETTE = (
    "#332288",
    "#cc6677",
    "#44aa99",
    "#ddcc77",
    "#88ccee",
    "#882255",
    "#117733",
    "#aa4499",
    "#999933",
    "#222222",
)
GREY = "#d9d9d9"
VALUE_COLOURS = "viridis"

_N_GLASBEY = 256
# The R3 sequence, whose points fill a cube evenly: powers of the root of x⁴ = x + 1, in 64 bits.
_STEPS = [int(2**64 / 1.2207440846057595**power) for power in (1, 2, 3)]
_DARKEST, _SHADES = 15, 195


def class_colour(number: int) -> str:
    """The colour of a class, which depends on its number alone."""
    if 0 <= number < len(PALETTE):
        return PALETTE[number]
    if 0 <= number < _N_GLASBEY:
        return _glasbey()[number]
    channels = (_DARKEST + (number * step % 2**64 * _SHADES >> 64) for step in _STEPS)
    return "#" + bytes(channels).hex()


@cache
def _glasbey() -> list[str]:
    """`PALETTE`, continued by whichever of Glasbey's colours is least like all before it."""
    import colorcet  # It is slow to import, and ten classes do without it.

    candidates = [*colorcet.b_glasbey_bw_minc_20, *colorcet.b_glasbey_category10]
    places, chosen = _oklab(candidates), list(PALETTE)
    gaps = np.linalg.norm(places[:, None] - _oklab([*chosen, GREY, "white"]), axis=2).min(axis=1)
    gaps[places[:, 0] > 0.87] = 0  # Too pale for small dots on white.
    while len(chosen) < _N_GLASBEY:
        chosen.append(to_hex(candidates[best := int(gaps.argmax())]))
        gaps = np.minimum(gaps, np.linalg.norm(places - places[best], axis=1))
    return chosen


def _oklab(colours: list[str]) -> FloatArray:
    """Coordinates in Ottosson's Oklab, where distance follows the perceived difference."""
    to_cones = [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.63]]
    to_lab = [[0.2105, 0.7936, -0.0041], [1.978, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]]
    light = to_rgba_array(colours)[:, :3] ** 2.2
    return np.cbrt(light @ np.transpose(to_cones)) @ np.transpose(to_lab)
