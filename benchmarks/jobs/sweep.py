"""Every public estimator and function, at 200, 2,000 and 50,000 rows of generated data.

A job is named sweep-METHOD-STEP-KIND-ROWS. The step is "fit", or "apply" for `transform`,
`predict` or `kneighbors` on as many new rows.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import Any

from sklearn.metrics import pairwise_distances

import manifold_fast as mf
from benchmarks.generated import IMAGE_SHAPE, N_CLASSES, Generated
from benchmarks.job import Staged
from benchmarks.plain import discriminant, distance, linear, measures, spectral, stochastic, tensor
from benchmarks.plain.shared import links, search
from benchmarks.sweeping import LARGE, MEDIUM, PLAIN, SMALL, Fit, Method, Peer, estimator

_DENSE = ("sheet", "blobs", "waves", "vectors", "images")
_CONNECTED = ("sheet", "waves", "vectors", "images")
_EUCLIDEAN = ("sheet", "blobs", "waves", "images")
_FIT, _APPLY = ("fit",), ("apply",)
_LLE = "manifold:LocallyLinearEmbedding"
_TWELVE = {"n_neighbors": 12, "random_state": 0}


def _ours(name: str, **parameters: Any) -> Fit:
    return estimator(f"manifold_fast:{name}", **parameters)


def _drop_in(
    name: str,
    path: str,
    parameters: dict[str, Any],
    peer_rows: int,
    placing: Fit | None = None,
    **options: Any,
) -> Method:
    """``placing`` is a plain stand-in for the `transform` that scikit-learn's class lacks."""
    theirs = estimator(f"sklearn.{path}", **parameters)
    peers = {"scikit-learn": Peer(theirs, peer_rows)}
    if placing:
        peers = {"scikit-learn": Peer(theirs, peer_rows, _FIT), PLAIN: Peer(placing, steps=_APPLY)}
    return Method(name, _ours(path.partition(":")[2], **parameters), peers, **options)


def _beside_plain(name: str, ours: Fit, plain: Fit, rows: int = MEDIUM, **options: Any) -> Method:
    return Method(name, ours, {PLAIN: Peer(plain, rows)}, **options)


def _function(
    name: str, path: str, argument: Callable[[Generated], Any], rows: int, **parameters: Any
) -> Method:
    """A function that scikit-learn has too. Making its argument is not timed."""

    def side(module: str) -> Staged:
        return Staged(
            lambda data: partial(resolve_name(f"{module}:{path}"), argument(data), **parameters)
        )

    peers = {"scikit-learn": Peer(side("sklearn.manifold"), rows)}
    return Method(name, side("manifold_fast"), peers, _DENSE, steps=_FIT)


def _judging(measure: Callable[[Generated, Any], Any]) -> Staged:
    return Staged(lambda data: partial(measure, data, mf.PCA(2).fit_transform(data.X)))


def _library_measure(path: str) -> Staged:
    return _judging(lambda data, Y: resolve_name(path)(data.X, Y, metric=data.metric))


def _save_and_load(data: Generated) -> Callable[[], Any]:
    model, folder = mf.UMAP(random_state=0).fit(data.X), TemporaryDirectory()

    def call() -> Any:
        mf.save(model, path := Path(folder.name, "model"))
        return mf.load(path)

    return call


_SEARCH = [
    _drop_in(name, f"neighbors:{kind}", {"apply": apply}, LARGE // 10, large_kind=large)
    for name, kind, apply, large in [
        ("nearest", "NearestNeighbors", "kneighbors", "counts"),
        ("knn-transformer", "KNeighborsTransformer", "transform", "blobs"),
        ("knn-classifier", "KNeighborsClassifier", "predict", "waves"),
        ("knn-regressor", "KNeighborsRegressor", "predict", "sheet"),
    ]
]

_PROJECTIONS = [
    _drop_in("pca", "decomposition:PCA", {"n_components": 2}, LARGE, large_kind="counts"),
    _drop_in("pca-all", "decomposition:PCA", {}, LARGE, kinds=_DENSE, large_kind="waves"),
    _drop_in("kernel-pca", "decomposition:KernelPCA", {"n_components": 2}, MEDIUM),
    _drop_in(
        "rbf-pca",
        "decomposition:KernelPCA",
        {"n_components": 2, "kernel": "rbf", "gamma": 0.01},
        MEDIUM,
        large_kind="blobs",
    ),
    _drop_in(
        "lda",
        "discriminant_analysis:LinearDiscriminantAnalysis",
        {},
        LARGE,
        kinds=_DENSE,
        large_kind="waves",
    ),
    *(
        _beside_plain(name, _ours(kind), plain, rows, large_kind=large)
        for name, kind, plain, rows, large in [
            ("graph-embedding", "GraphEmbedding", linear.graph_embedding, LARGE, "sheet"),
            ("lpp", "LocalityPreservingProjection", linear.lpp, MEDIUM, "waves"),
            ("npe", "NeighborhoodPreservingEmbedding", linear.npe, MEDIUM, "blobs"),
            ("mfa", "MarginalFisherAnalysis", linear.mfa, MEDIUM, "waves"),
            ("regularized-lda", "RegularizedLDA", discriminant.regularized, LARGE, "vectors"),
            ("fisherfaces", "Fisherfaces", discriminant.fisherfaces, LARGE, "waves"),
            ("null-space-lda", "NullSpaceLDA", discriminant.null_space, LARGE, "blobs"),
            ("orthogonal-lda", "OrthogonalLDA", discriminant.orthogonal, LARGE, "sheet"),
            ("complete-lda", "CompleteLDA", discriminant.complete, LARGE, "waves"),
            ("direct-lda", "DirectLDA", discriminant.direct, LARGE, "blobs"),
            ("mmc", "MaximumMarginCriterion", discriminant.maximum_margin, LARGE, "vectors"),
            (
                "kda",
                "KernelDiscriminantAnalysis",
                discriminant.kernel_discriminant,
                MEDIUM,
                "sheet",
            ),
            ("semi-lda", "SemiSupervisedLDA", discriminant.semi_supervised_lda, MEDIUM, "waves"),
            ("semi-mmc", "SemiSupervisedMMC", discriminant.semi_supervised_mmc, LARGE, "sheet"),
        ]
    ),
    *(
        _beside_plain(
            name, _ours(kind, shape=IMAGE_SHAPE), plain, kinds=["images"], large_kind="images"
        )
        for name, kind, plain in [
            ("2d-pca", "TwoDimensionalPCA", tensor.two_dimensional_pca),
            ("dater", "DATER", tensor.dater),
            ("tensor-mfa", "TensorMFA", tensor.tensor_mfa),
        ]
    ),
]

_DISTANCES = [
    _drop_in("isomap", "manifold:Isomap", {"n_neighbors": 10}, MEDIUM),
    Method("landmark-isomap", _ours("Isomap", n_neighbors=10, n_landmarks=100), large_kind="blobs"),
    _drop_in(
        "classical-mds",
        "manifold:ClassicalMDS",
        {},
        MEDIUM,
        distance.classical_mds,
        kinds=_DENSE,
        large_kind="waves",
    ),
    _drop_in(
        "mds",
        "manifold:MDS",
        {"init": "classical_mds"},
        SMALL,
        distance.placing_by_stress,
        kinds=_DENSE,
    ),
    _function("smacof", "smacof", lambda data: pairwise_distances(data.X), SMALL, random_state=0),
    *(
        _beside_plain(name, _ours(kind), plain, rows, kinds=_CONNECTED, large_kind=large)
        for name, kind, plain, rows, large in [
            ("logmap", "Logmap", distance.logmap, LARGE, "sheet"),
            ("rml", "RiemannianManifoldLearning", distance.riemannian, MEDIUM, "waves"),
            ("mvu", "MaximumVarianceUnfolding", distance.unfolding, SMALL, None),
        ]
    ),
]

_EIGENMAPS = [
    _drop_in("lle", _LLE, _TWELVE, MEDIUM, kinds=_CONNECTED, large_kind="sheet"),
    _drop_in("modified-lle", _LLE, {"method": "modified", **_TWELVE}, SMALL, kinds=_DENSE),
    *(
        Method(
            method,
            _ours(kind, **_TWELVE),
            {"scikit-learn": Peer(estimator(f"sklearn.{_LLE}", method=method, **_TWELVE), SMALL)},
            _DENSE,
            large,
        )
        for method, kind, large in [
            ("ltsa", "LTSA", "waves"),
            ("hessian", "HessianEigenmaps", "sheet"),
        ]
    ),
    _function(
        "lle-function",
        "locally_linear_embedding",
        lambda data: data.X,
        SMALL,
        n_components=2,
        **_TWELVE,
    ),
    _beside_plain(
        "charting",
        _ours("ManifoldCharting", random_state=0),
        spectral.charting,
        SMALL,
        kinds=_DENSE[:3],
        large_kind="sheet",
    ),
    _drop_in(
        "laplacian",
        "manifold:SpectralEmbedding",
        {"random_state": 0},
        MEDIUM,
        spectral.placing_by_mean,
        large_kind="blobs",
    ),
    _function(
        "laplacian-function", "spectral_embedding", lambda data: links(search(data, 10)), MEDIUM
    ),
    _beside_plain("diffusion", _ours("DiffusionMap"), spectral.diffusion_map, large_kind="waves"),
    *(
        _drop_in(
            name,
            "cluster:SpectralClustering",
            {"n_clusters": N_CLASSES, "random_state": 0, **graph},
            MEDIUM,
            kinds=kinds,
            large_kind=large,
            steps=_FIT,
        )
        for name, graph, kinds, large in [
            ("rbf-clustering", {"gamma": 0.01}, _EUCLIDEAN, None),
            ("knn-clustering", {"affinity": "nearest_neighbors"}, _EUCLIDEAN, "waves"),
        ]
    ),
]

_SAMPLED_PEERS = {"manifolds-rs": Peer(estimator("manifolds_rs:UMAP"), steps=_FIT)}
_STOCHASTIC = [
    _drop_in(
        "tsne",
        "manifold:TSNE",
        {"random_state": 0},
        SMALL,
        kinds=_DENSE,
        large_kind="blobs",
        placing=spectral.placing_by_mean,
    ),
    _beside_plain("sne", _ours("SNE", random_state=0), stochastic.sne, SMALL),
    Method("umap", _ours("UMAP", random_state=0), _SAMPLED_PEERS, _DENSE, "vectors"),
    Method("largevis", _ours("LargeVis", random_state=0), _SAMPLED_PEERS, _DENSE, "sheet"),
]

_TOOLS = [
    _beside_plain(
        "neighbor-graph",
        lambda data: mf.neighbor_graph(data.X, 15, metric=data.metric),
        lambda data: search(data, 15).kneighbors(),
        large_kind="vectors",
        steps=_FIT,
    ),
    _beside_plain(
        "intrinsic-dimension",
        lambda data: mf.intrinsic_dimension(data.X, metric=data.metric),
        measures.intrinsic_dimension,
        large_kind="waves",
        steps=_FIT,
    ),
    Method(
        "trustworthiness",
        _library_measure("manifold_fast:trustworthiness"),
        {"scikit-learn": Peer(_library_measure("sklearn.manifold:trustworthiness"))},
        large_kind="blobs",
        steps=_FIT,
    ),
    *(
        _beside_plain(
            name.replace("_", "-"),
            _library_measure(f"manifold_fast.metrics:{name}"),
            _judging(getattr(measures, name)),
            steps=_FIT,
        )
        for name in (
            "continuity",
            "neighbor_recall",
            "stress",
            "distance_rank_correlation",
            "rnx_curve",
            "rnx_area",
        )
    ),
    Method("compare", lambda data: mf.compare(data.X, metric=data.metric), steps=_FIT),
    Method("save-and-load", Staged(_save_and_load), large_kind="sheet", steps=_FIT),
]

METHODS = [*_SEARCH, *_PROJECTIONS, *_DISTANCES, *_EIGENMAPS, *_STOCHASTIC, *_TOOLS]
JOBS = [job for turn, method in enumerate(METHODS) for job in method.jobs(turn)]
