"""What UMAP and LargeVis share: the way from a graph and a force law to a map."""

from abc import abstractmethod

import numpy as np
import scipy.sparse as sp
from sklearn.utils import check_random_state

from manifold_fast._base.neighbor_embedder import NeighborEmbedder
from manifold_fast._layout.initialization import Start, given_start, rescaled_start, starting_layout
from manifold_fast._layout.negative_sampling import ForceLaw, default_epochs, sampled_layout
from manifold_fast._search.accuracy import FOR_NEGATIVE_SAMPLING
from manifold_fast._search.points import Points
from manifold_fast._types import Data, FloatArray, Rows

# A start that is wider than its map tears, as the pull fades with distance. One that is much
# narrower loses its arrangement, which matters the less the less of the true shape it holds.
_SHARE_OF_START = {"pca": 1.0, "spectral": 0.5, "given": 0.5, "random": 0.1}
# Maps widen slowly up to this many points, and narrow along each axis as axes are added.
_FULL_SIZE = 10_000
_GROWTH_WITH_POINTS = 1 / 8
_SHRINKAGE_WITH_AXES = 1 / 4
# A point that starts more spreads out than this would never come in.
_START_REACH = 4


class SampledEmbedder(NeighborEmbedder):
    """A method implements `_force_law`, and its `_embed` hands a graph to `_lay_out`."""

    _auto_accuracy = FOR_NEGATIVE_SAMPLING

    n_epochs_: int
    _law: ForceLaw

    @abstractmethod
    def _force_law(self) -> ForceLaw: ...

    def _start(self) -> Start:
        return self.init

    def _fit(self, rows: Rows, y: Data, graph: Data = None) -> FloatArray:
        self._law = self._force_law()
        if not isinstance(self.init, str):
            given_start(self.init, rows.shape[0], self.n_components)
        self.n_epochs_ = default_epochs(rows.shape[0]) if self.n_epochs is None else self.n_epochs
        return super()._fit(rows, y, graph)

    def _lay_out(
        self, points: Points, affinity: sp.csr_array, skeleton: sp.csr_array | None = None
    ) -> FloatArray:
        init, law, random = self._start(), self._law, check_random_state(self.random_state)
        sparsest = affinity if skeleton is None else skeleton
        spread = law.extent * _start_share(init, len(points), self.n_components)
        start = starting_layout(init, points, sparsest, self.n_components, random, spread=spread)
        if self.n_epochs_ == 0:
            return start
        if not isinstance(init, str):
            start = rescaled_start(start, random, spread=spread)
        reach = _START_REACH * spread
        return sampled_layout(
            affinity,
            reach * np.tanh(start / reach),
            law,
            n_epochs=self.n_epochs_,
            learning_rate=self.learning_rate,
            seed=random.randint(2**31 - 1),
            coarse_first=isinstance(init, str),
            skeleton=skeleton,
        )


def _start_share(init: Start, n_points: int, n_components: int) -> float:
    """The spread of a start, as a share of the extent of a large map in two dimensions."""
    share = _SHARE_OF_START[init if isinstance(init, str) else "given"]
    share *= min(n_points / _FULL_SIZE, 1) ** _GROWTH_WITH_POINTS
    return share * (2 / n_components) ** _SHRINKAGE_WITH_AXES
