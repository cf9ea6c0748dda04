"""The vocabulary of annotations. Parameters and saved models are checked against them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Protocol, TypeAlias, TypeVar, runtime_checkable

import numpy as np
import scipy.sparse as sp

Element = TypeVar("Element", bound=np.generic)
# NumPy's own alias is opaque at run time in its newer releases, and annotations are read then.
NDArray: TypeAlias = np.ndarray[tuple[Any, ...], np.dtype[Element]]
FloatArray: TypeAlias = NDArray[np.floating[Any]]
IndexArray: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
#: Checked input: a C-contiguous float32 or float64 array, or a canonical CSR array of the same.
Rows: TypeAlias = FloatArray | sp.csr_array
#: Dense rows in a narrower type. The search and the methods that only search keep them so.
CompactRows: TypeAlias = NDArray[np.int8] | NDArray[np.uint8] | Mask
#: Whatever the user passes as data, before it is checked.
Data: TypeAlias = Any


@dataclass(frozen=True)
class Range:
    """The valid values of a number. The ends are included unless they are marked as open."""

    low: float = -np.inf
    high: float = np.inf
    open_low: bool = False
    open_high: bool = False

    def __contains__(self, value: float) -> bool:
        above = value > self.low if self.open_low else value >= self.low
        below = value < self.high if self.open_high else value <= self.high
        return above and below

    def __str__(self) -> str:
        return f"{'[('[self.open_low]}{self.low:g}, {self.high:g}{'])'[self.open_high]}"


class Shape:
    """The shape of a fitted array. Axes with the same name have the same length in one model.

    ``below`` marks an array of indices, and names the axis that they point into. ``finite`` is
    turned off for an array in which NaN or infinity has a meaning, or is a function of the array's
    owner where that depends on the owner.
    """

    def __init__(
        self, *axes: str, below: str | None = None, finite: bool | Callable[[Any], bool] = True
    ) -> None:
        self.axes = axes
        self.below = below
        self.finite = finite


@runtime_checkable
class DistanceMetric(Protocol):
    """What ``sklearn.metrics.DistanceMetric.get_metric`` returns. That module is slow to import."""

    def pairwise(self, X: Any, Y: Any) -> FloatArray: ...


Count: TypeAlias = Annotated[int, Range(1, open_high=True)]
NonNegativeInt: TypeAlias = Annotated[int, Range(0, open_high=True)]
Positive: TypeAlias = Annotated[float, Range(0, open_low=True, open_high=True)]
NonNegative: TypeAlias = Annotated[float, Range(0, open_high=True)]
Fraction: TypeAlias = Annotated[float, Range(0, 1)]
Share: TypeAlias = Annotated[float, Range(0, 1, open_low=True, open_high=True)]
#: An infinite weight is a constraint.
Weight: TypeAlias = Annotated[float, Range(0)]
Seed: TypeAlias = Annotated[int, Range(0, 2**32 - 1)] | np.random.RandomState | None
Verbosity: TypeAlias = bool | NonNegativeInt
MetricName: TypeAlias = str | Callable[..., float] | DistanceMetric
