"""Marginal Fisher analysis in tensor form (Yan et al., 2007)."""

from collections.abc import Sequence

from manifold_fast._base.graph_projector import MarginalGraphMethod, refuse_precomputed_metric
from manifold_fast._base.supervised import Supervised
from manifold_fast._base.tensor_projector import TensorProjector
from manifold_fast._search.accuracy import AutoRecall
from manifold_fast._subspace.ridge import Ridge
from manifold_fast._subspace.tensor_factors import Pair, graph_pair
from manifold_fast._types import Count, Data, FloatArray, MetricName, NonNegative, Rows, Verbosity


class TensorMFA(Supervised, TensorProjector, MarginalGraphMethod):
    """Marginal Fisher analysis for images and other tensors, with one factor for each mode.

    An image A becomes U'(A - mean)V, returned flat. The two graphs are built once, from the
    distances between whole samples.

    Parameters
    ----------
    n_components : int, sequence of int or None, default=None
        The length of the output along each mode. The default is 10, or n_classes - 1 if the samples
        are vectors.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_digits
    >>> digits = load_digits()
    >>> mf.TensorMFA((4, 3)).fit_transform(digits.images, digits.target).shape
    (1797, 12)
    """

    def __init__(
        self,
        n_components: Count | Sequence[Count] | None = None,
        *,
        shape: Sequence[Count] | None = None,
        n_neighbors: Count | None = None,
        n_pairs: Count | None = None,
        metric: MetricName = "euclidean",
        ridge: Ridge = "auto",
        max_iter: Count = 20,
        tol: NonNegative = 1e-6,
        repair: bool = True,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
        recall: AutoRecall = "auto",
    ) -> None:
        self.n_components = n_components
        self.shape = shape
        self.n_neighbors = n_neighbors
        self.n_pairs = n_pairs
        self.metric = metric
        self.ridge = ridge
        self.max_iter = max_iter
        self.tol = tol
        self.repair = repair
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.recall = recall

    def _fit(self, rows: Rows, y: Data, graph: Data = None) -> None:
        codes, n_classes = self._encode(y, rows.shape[0]), len(self.classes_)
        counts = self._mode_counts(n_classes - 1)
        refuse_precomputed_metric(self)
        laplacians = self._marginal_laplacians(*self._find_points(rows, graph), codes)

        def compactness_separation_and_total(samples: FloatArray) -> list[Pair]:
            return [*(graph_pair(matrix, samples) for matrix in laplacians), (samples, samples)]

        solve = self._ratio_solver(len(codes) - n_classes)
        self._fit_factors(rows, counts, compactness_separation_and_total, solve)
