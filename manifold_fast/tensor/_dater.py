"""Discriminant analysis with tensor representation (Yan et al., 2005)."""

from collections.abc import Sequence
from math import prod

import numpy as np

from manifold_fast._base.embedder import Embedder
from manifold_fast._base.supervised import Supervised
from manifold_fast._base.tensor_projector import TensorProjector
from manifold_fast._input.centring import centred, means_and_unit
from manifold_fast._input.parameters import check_count
from manifold_fast._subspace.ridge import Ridge
from manifold_fast._subspace.tensor_factors import Pair
from manifold_fast._types import Count, Data, FloatArray, NonNegative, Rows, Verbosity


class DATER(Supervised, TensorProjector, Embedder):
    """LDA for images and other tensors, with one small factor for each mode.

    An image A becomes U'(A - mean)V, returned flat. Each factor in turn is the LDA of the samples
    as the other factors leave them.

    Parameters
    ----------
    n_components : int, sequence of int or None, default=None
        The length of the output along each mode. The default is 10, or as many as the classes
        allow; it is n_classes - 1 if the samples are vectors.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_digits
    >>> digits = load_digits()
    >>> mf.DATER((4, 3)).fit_transform(digits.images, digits.target).shape
    (1797, 12)
    """

    def __init__(
        self,
        n_components: Count | Sequence[Count] | None = None,
        *,
        shape: Sequence[Count] | None = None,
        ridge: Ridge = "auto",
        max_iter: Count = 20,
        tol: NonNegative = 1e-6,
        repair: bool = True,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
    ) -> None:
        self.n_components = n_components
        self.shape = shape
        self.ridge = ridge
        self.max_iter = max_iter
        self.tol = tol
        self.repair = repair
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _fit(self, rows: Rows, y: Data) -> None:
        codes, n_classes = self._encode(y, rows.shape[0]), len(self.classes_)
        counts = self._mode_counts(n_classes - 1)
        for mode, count in enumerate(counts):
            most = (n_classes - 1) * prod(counts) // count  # The rank of the mode's Sb.
            if self.n_components is not None:
                check_count("n_components", count, most, f"{n_classes} classes")
            counts[mode] = min(count, most)

        def within_and_between(samples: FloatArray) -> list[Pair]:
            means = means_and_unit(samples, codes, n_classes)[0]
            deviations = centred(samples, means, groups=codes)
            centred_means = np.sqrt(np.bincount(codes))[:, None] * means
            return [(deviations, deviations), (centred_means, centred_means)]

        solve_ratio = self._ratio_solver(len(codes) - n_classes)

        def solve(scatters: list[FloatArray], count: int) -> FloatArray:
            within, between = scatters
            return solve_ratio([within, between, within + between], count)

        self._fit_factors(rows, counts, within_and_between, solve)
