"""Marginal Fisher analysis (Yan et al., 2007)."""

from manifold_fast._base.graph_projector import GraphProjector, MarginalGraphMethod
from manifold_fast._base.supervised import Supervised
from manifold_fast._linalg.generalized_eigenpairs import least_ratio_directions
from manifold_fast._search.accuracy import AutoRecall
from manifold_fast._subspace.feature_spaces import Landmarks
from manifold_fast._subspace.graph_embedding import PrincipalStep, Span
from manifold_fast._subspace.kernels import KernelName
from manifold_fast._subspace.ridge import Ridge, with_ridge
from manifold_fast._types import (
    Count,
    Data,
    MetricName,
    NonNegative,
    Positive,
    Rows,
    Seed,
    Verbosity,
)


class MarginalFisherAnalysis(Supervised, MarginalGraphMethod, GraphProjector):
    """Draw neighbours within a class together, and push neighbours of other classes away.

    Unlike LDA it does not take classes to be Gaussian, and it can find more axes than there are
    classes. The axes are top(X'LpX, X'LX + ridge), and are scaled so that the edges within classes,
    with the ridge, have a mean square of 1.

    Parameters
    ----------
    n_components : int or None, default=None
        By default one fewer than the classes. It may be more.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> mf.MarginalFisherAnalysis(12).fit_transform(X[:50], y[:50]).shape
    (50, 12)
    """

    def __init__(
        self,
        n_components: Count | None = None,
        *,
        n_neighbors: Count | None = None,
        n_pairs: Count | None = None,
        metric: MetricName = "euclidean",
        ridge: Ridge = "auto",
        pca_components: PrincipalStep = None,
        kernel: KernelName | None = None,
        gamma: Positive | None = None,
        degree: NonNegative = 3,
        coef0: float = 1,
        n_landmarks: Landmarks = "auto",
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
        recall: AutoRecall = "auto",
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.n_pairs = n_pairs
        self.metric = metric
        self.ridge = ridge
        self.pca_components = pca_components
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.recall = recall

    def _fit(self, rows: Rows, y: Data, graph: Data = None) -> None:
        codes = self._encode(y, rows.shape[0])
        n_rows, n_classes = len(codes), len(self.classes_)
        count = self._count_components(n_rows, n_classes)
        space, points, neighbors = self._space_and_neighbors(rows, graph, codes)

        # 1. PCA projection.
        span = Span.of(space.features, self.pca_components)
        # 2. The intraclass compactness and interclass separability graphs.
        intrinsic, penalty = self._marginal_laplacians(points, neighbors, codes)
        compactness, separability = span.scatter(intrinsic), span.scatter(penalty)
        # 3. The marginal Fisher criterion: the least ratio of the two.
        freedom = n_rows - n_classes
        compactness = with_ridge(compactness, self.ridge, span.total, freedom, self._ridge_floor)
        directions = least_ratio_directions(compactness, separability, count)
        # 4. The final projection, back through step 1.
        axes = span.axes(directions, compactness, intrinsic.trace() / 2 or 1)
        self._set_axes(space.back_project, span.mean, axes, count)
