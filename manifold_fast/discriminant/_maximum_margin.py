"""The maximum margin criterion (Li, Jiang and Zhang, 2003)."""

from manifold_fast._base.discriminant import Discriminant
from manifold_fast._subspace.class_scatters import ClassScatters
from manifold_fast._subspace.feature_spaces import Landmarks
from manifold_fast._subspace.kernels import KernelName
from manifold_fast._types import Count, FloatArray, NonNegative, Positive, Seed, Verbosity


class MaximumMarginCriterion(Discriminant):
    """The orthonormal axes that maximise the scatter between classes less that within them.

    The axes are top(Sb - beta Sw). Nothing is inverted, so nothing can be singular, but the result
    depends on the scales of the features.

    Parameters
    ----------
    n_components : int or None, default=None
        By default one fewer than the classes. It may be more.
    beta : float, default=1.0
        The weight of the scatter within classes.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> mf.MaximumMarginCriterion(12).fit_transform(X[:50], y[:50]).shape
    (50, 12)
    """

    def __init__(
        self,
        n_components: Count | None = None,
        *,
        beta: float = 1.0,
        kernel: KernelName | None = None,
        gamma: Positive | None = None,
        degree: NonNegative = 3,
        coef0: float = 1,
        n_landmarks: Landmarks = "auto",
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
    ) -> None:
        self.n_components = n_components
        self.beta = beta
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _component_count(self, n_rows: int) -> int:
        return self._count_components(n_rows, len(self.classes_))

    def _axes(self, scatters: ClassScatters, count: int) -> FloatArray:
        return scatters.top_axes(scatters.between - self.beta * scatters.within, count)
