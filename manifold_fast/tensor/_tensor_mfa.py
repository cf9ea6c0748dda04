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
    shape : sequence of int or None, default=None
        The shape of a sample, for flat rows. Arrays of shape (n_samples, height, width, ...) need
        none.
    n_neighbors : int or None, default=None
        The neighbours of each sample within its class, or as many as the class has. The default is
        10, or 5 with ``n_pairs``.
    n_pairs : int or None, default=None
        Gives the paper's graphs, which push apart this many shortest pairs for each class. By
        default each sample is pushed from its 20 nearest of other classes, and both graphs are
        scaled to nearly equal degrees.
    metric : str or callable, default="euclidean"
        The distance that picks neighbours.
    ridge : float or "auto", default="auto"
        Added to the diagonal of the scatter that is minimised, as a multiple of the mean eigenvalue
        of the mode's total scatter. "auto" is 0.1, or an estimate if the samples are vectors.
    max_iter : int, default=20
        The most sweeps over the modes.
    tol : float, default=1e-6
        Stop once no mode's subspace moves further than this in a sweep.
    repair : bool, default=True
        Stop sweeps whose steps no longer shrink, and keep the one that moved least. False keeps the
        last of ``max_iter``.
    recall : float or "auto", default="auto"
        The share of true neighbours that the search must find, from 20,000 rows. "auto" is enough
        to leave the result as good, and 1 is exact.
    n_jobs : int or None, default=None
        The number of threads. None uses every available core.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    factors_ : list of arrays
        For each mode, its length by its components, with columns of unit length.
    mean_ : array of the shape of a sample
    sample_shape_ : tuple of int
    n_iter_ : int
    repairs_ : list of str
        Says so if the sweeps did not converge, and is otherwise empty.
    classes_ : array of shape (n_classes,)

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
