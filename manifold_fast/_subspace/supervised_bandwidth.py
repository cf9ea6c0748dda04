"""Chooses a kernel's bandwidth from class labels, by leave-one-out validation.

Faces want a kernel that is nearly linear, and spirals a narrow one. Each candidate is scored by
kernel ridge regression onto the class indicators, whose leave-one-out predictions have a closed
form (Allen's PRESS).
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from manifold_fast._input.labels import UNLABELLED
from manifold_fast._linalg.symmetric import plus_identity
from manifold_fast._subspace.kernels import Kernel, KernelColumns
from manifold_fast._types import FloatArray, IndexArray, Mask, Rows


class _Options(NamedTuple):
    #: Multiples of the unsupervised gamma. At the first, the kernel is as good as linear.
    factors: tuple[float, ...] = (0.01, 0.1, 0.3, 1, 3, 10, 30)
    #: A kernel is too narrow if a typical nearest neighbour gets less: new rows would map to 0.
    least_nearest: float = 0.1
    #: The rows in the sample. Each candidate costs their cube.
    n_rows: int = 400
    #: Where classes are many, the sample takes fewer of them, with this many rows each.
    least_per_class: int = 5
    #: The regression's ridge, as a share of the features' variance. It hardly sways the choice.
    ridge: float = 0.01
    #: A row counts as wrong by a sigmoid of this width, in mean margins, so that scores seldom tie.
    margin: float = 0.2


_OPTIONS = _Options()


def tuned_kernel(kernel: Kernel, rows: Rows, codes: IndexArray) -> Kernel:
    """The kernel exp(-gamma * distance), with the multiple of its gamma that classifies best."""
    sample = _sample_by_class(codes)
    labels, classes = np.unique(codes[sample], return_inverse=True)
    if len(labels) < 2:
        return kernel
    matrix = KernelColumns(kernel, rows[sample])(rows[sample])
    is_member = classes[:, None] == np.arange(len(labels))
    nearest = np.median(np.partition(matrix, -2, axis=1)[:, -2])
    factors = [f for f in _OPTIONS.factors if f <= 1 or nearest**f > _OPTIONS.least_nearest]
    errors = [_held_out_error(matrix**factor, is_member) for factor in factors]
    return replace(kernel, gamma=kernel.gamma * factors[np.argmin(errors)])


def _sample_by_class(codes: IndexArray) -> IndexArray:
    """Labelled rows, from the classes in which a row that is left out leaves another."""
    labelled = np.random.default_rng(0).permutation(np.flatnonzero(codes != UNLABELLED))
    sizes = np.bincount(codes[labelled])
    labelled = labelled[sizes[codes[labelled]] > 1]
    if len(labelled) <= _OPTIONS.n_rows:
        return labelled
    ordered = labelled[np.argsort(codes[labelled], kind="stable")]
    ranks = np.arange(len(ordered)) - np.searchsorted(codes[ordered], codes[ordered])
    per_class = max(_OPTIONS.n_rows // len(sizes), _OPTIONS.least_per_class)
    return ordered[ranks < per_class][: _OPTIONS.n_rows]


def _held_out_error(matrix: FloatArray, is_member: Mask) -> float:
    """The smoothed leave-one-out error rate of regression on this kernel and a constant."""
    ridge = _OPTIONS.ridge * float(max(1 - matrix.mean(), np.finfo(np.float32).eps))
    inverse = np.linalg.inv(plus_identity(matrix + 1, ridge))
    scores = is_member - inverse @ is_member / inverse.diagonal()[:, None]
    margins = scores[is_member] - np.where(is_member, -np.inf, scores).max(axis=1)
    return float(expit(-margins / (_OPTIONS.margin * np.abs(margins).mean() or 1)).mean())
