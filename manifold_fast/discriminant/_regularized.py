"""Regularised LDA (Friedman, 1989), and its kernel form (Mika et al., 1999)."""

from manifold_fast._base.discriminant import Discriminant
from manifold_fast._subspace.class_scatters import ClassScatters
from manifold_fast._subspace.feature_spaces import Landmarks
from manifold_fast._subspace.kernels import KernelName
from manifold_fast._subspace.ridge import Ridge
from manifold_fast._types import Count, FloatArray, NonNegative, Positive, Seed, Verbosity


class RegularizedLDA(Discriminant):
    """Fisher's discriminant with a ridge on the scatter within classes.

    The axes are top(Sb, Sw + ridge). They are scaled so that the classes, with the ridge, have unit
    variance.

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> mf.RegularizedLDA().fit_transform(X[:50], y[:50]).shape
    (50, 9)
    """

    def __init__(
        self,
        n_components: Count | None = None,
        *,
        ridge: Ridge = "auto",
        n_jobs: int | None = None,
        verbose: Verbosity = False,
    ) -> None:
        self.n_components = n_components
        self.ridge = ridge
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _axes(self, scatters: ClassScatters, count: int) -> FloatArray:
        return scatters.fisher_axes(scatters.within_plus(self.ridge), count)


class KernelDiscriminantAnalysis(Discriminant):
    """Regularised LDA on the features of a kernel, which separates classes along curves.

    Without the ridge, the features would fit any labels perfectly.

    Parameters
    ----------
    kernel : str or callable, default="rbf"
        The choices are those of `KernelPCA`.

    Attributes
    ----------
    n_features_in_ : int

    Examples
    --------
    >>> import manifold_fast as mf
    >>> from sklearn.datasets import make_circles
    >>> X, y = make_circles(200, factor=0.3, noise=0.05, random_state=0)
    >>> side = mf.KernelDiscriminantAnalysis().fit_transform(X, y)[:, 0] > 0
    >>> len(set(zip(side, y)))
    2
    """

    def __init__(
        self,
        n_components: Count | None = None,
        *,
        ridge: Ridge = "auto",
        kernel: KernelName = "rbf",
        gamma: Positive | None = None,
        degree: NonNegative = 3,
        coef0: float = 1,
        n_landmarks: Landmarks = "auto",
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: Verbosity = False,
    ) -> None:
        self.n_components = n_components
        self.ridge = ridge
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _axes(self, scatters: ClassScatters, count: int) -> FloatArray:
        noise = scatters.within_plus(self.ridge, floor=self._ridge_floor)
        return scatters.fisher_axes(noise, count)
