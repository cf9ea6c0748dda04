"""The size of the sample that a method can be fitted to on one machine, by how its cost grows."""

from typing import Any

from manifold_fast._input.estimator import Estimator
from manifold_fast._search.metric import Metric
from manifold_fast.distance._classical_mds import ClassicalMDS
from manifold_fast.distance._isomap import Isomap
from manifold_fast.distance._maximum_variance_unfolding import MaximumVarianceUnfolding
from manifold_fast.distance._mds import MDS
from manifold_fast.local._hessian import HessianEigenmaps
from manifold_fast.local._lle import LocallyLinearEmbedding
from manifold_fast.local._ltsa import LTSA
from manifold_fast.spectral._clustering import SpectralClustering
from manifold_fast.spectral._laplacian_eigenmaps import SpectralEmbedding
from manifold_fast.stochastic._sne import SNE
from manifold_fast.stochastic._tsne import TSNE

_NEAR_LINEAR, _QUADRATIC, _COSTLIER = 100_000, 10_000, 5_000


def default_sample_size(estimator: Any) -> int:
    if hasattr(estimator, "steps"):
        return min(default_sample_size(step) for _, step in estimator.steps)
    if not isinstance(estimator, Estimator):
        return _NEAR_LINEAR
    settings = estimator.get_params()
    is_exact_kernel = settings.get("kernel") is not None and settings["n_landmarks"] is None
    if is_exact_kernel or callable(estimator.metric):
        return _COSTLIER
    match estimator:
        case SNE() | MDS() | MaximumVarianceUnfolding() | TSNE(method="exact"):
            return _COSTLIER
        case TSNE() if estimator.n_components > 3 or estimator.angle == 0:
            return _COSTLIER
        case ClassicalMDS(n_landmarks=None) if estimator._metric() != Metric():
            return _QUADRATIC
        case SpectralEmbedding() | SpectralClustering():
            is_sparse = estimator.affinity in ("nearest_neighbors", "heat")
            return _NEAR_LINEAR if is_sparse else _QUADRATIC
        # The local methods' factorisation fills in on data of many dimensions.
        case Isomap(n_landmarks=None) | LocallyLinearEmbedding() | LTSA() | HessianEigenmaps():
            return _QUADRATIC
    return _NEAR_LINEAR
