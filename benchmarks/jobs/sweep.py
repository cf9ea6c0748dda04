"""Every public estimator and function, on 300, 3,000 and 30,000 rows of real data.

A job is named sweep-METHOD-STEP-KIND-ROWS. The steps after "fit" get a tenth as many new rows.
"""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from io import BytesIO
from pkgutil import resolve_name
from typing import Any

from sklearn.metrics import pairwise_distances

import manifold_fast as mf
from benchmarks.job import Staged
from benchmarks.kinds import IMAGE_SHAPE, KINDS, Sample
from benchmarks.sweeping import LARGE, MEDIUM, SMALL, Fit, Method, Peer, estimator

_DENSE = ("scan", "cytometry", "rna", "images", "embeddings")
_EUCLIDEAN, _LABELLED = _DENSE[:-1], _DENSE[1:]
_NUMBERS = (*_DENSE, "counts", "tfidf")
_FIT, _PLACE = ("fit",), ("fit", "transform")
_INVERT = (*_PLACE, "inverse_transform")
_LIVE = (*_INVERT, "update")
_TWELVE = {"n_neighbors": 12, "random_state": 0}
# scikit-learn's ARPACK often fails on real data, whose alignment matrices are singular.
_DENSE_SOLVER = {"eigen_solver": "dense"}


def _ours(name: str, **parameters: Any) -> Fit:
    return estimator(f"manifold_fast:{name}", **parameters)


def _drop_in(
    name: str,
    path: str,
    parameters: dict[str, Any],
    peer_rows: int,
    lacks: Sequence[str] = (),
    **options: Any,
) -> Method:
    peers = {"scikit-learn": Peer(estimator(f"sklearn.{path}", **parameters), peer_rows, lacks)}
    return Method(name, _ours(path.partition(":")[2], **parameters), peers, **options)


def _alone(name: str, most_rows: int, kinds: Sequence[str], **parameters: Any) -> Method:
    """A method with no peer of that name."""
    steps = _INVERT if hasattr(getattr(mf, name)(**parameters), "inverse_transform") else _PLACE
    return Method(name.lower(), _ours(name, **parameters), {}, kinds, most_rows, steps)


def _lle(method: str) -> Method:
    parameters = {"method": method, **_TWELVE}
    peer = estimator("sklearn.manifold:LocallyLinearEmbedding", **parameters, **_DENSE_SOLVER)
    ours, peers = (
        _ours("LocallyLinearEmbedding", **parameters),
        {"scikit-learn": Peer(peer, SMALL, _INVERT[2:])},
    )
    return Method(f"lle-{method}", ours, peers, _EUCLIDEAN, MEDIUM, _INVERT)


def _function(
    name: str,
    path: str,
    argument: Callable[[Sample], Any],
    rows: int,
    peer_only: dict[str, Any] | None = None,
    **parameters: Any,
) -> Method:
    """A function that scikit-learn has too. Making its argument is not timed."""

    def side(module: str, **options: Any) -> Staged:
        return Staged(
            lambda data: partial(resolve_name(f"{module}:{path}"), argument(data), **options)
        )

    peers = {"scikit-learn": Peer(side("sklearn.manifold", **parameters, **peer_only or {}), rows)}
    return Method(name, side("manifold_fast", **parameters), peers, _DENSE, MEDIUM, _FIT)


def _judging(path: str, *, takes_metric: bool = True) -> Staged:
    def prepare(data: Sample) -> Callable[[], Any]:
        Y = mf.PCA(2).fit_transform(data.X)
        return partial(
            resolve_name(path), data.X, Y, **{"metric": data.metric} if takes_metric else {}
        )

    return Staged(prepare)


def _under_metric(function: Callable[..., Any], *leading: Any) -> Fit:
    return lambda data: function(*leading, data.X, metric=data.metric)


def _links(data: Sample) -> Any:
    directed = mf.neighbor_graph(data.X, 10).to_sparse().sign().astype(float)
    return directed + directed.T


def _their_phate(data: Sample) -> Any:
    """Its fit only builds the graph."""
    logging.getLogger("graphtools").disabled = True  # It prints even with verbose=0.
    model = estimator("phate:PHATE", verbose=0, n_jobs=-1)(data)
    model.transform()
    return model


def _save_and_load(data: Sample) -> Callable[[], Any]:
    model = _ours("UMAP")(data)

    def call() -> Any:
        mf.save(model, file := BytesIO())
        file.seek(0)
        return mf.load(file)

    return call


_SEARCH = [
    _drop_in(name, f"neighbors:{kind}", {}, MEDIUM, steps=("fit", step))
    for name, kind, step in [
        ("nearest", "NearestNeighbors", "kneighbors"),
        ("knn-transformer", "KNeighborsTransformer", "transform"),
        ("knn-classifier", "KNeighborsClassifier", "predict"),
        ("knn-regressor", "KNeighborsRegressor", "predict"),
    ]
]

_KERNEL_PCA = {"peer_rows": MEDIUM, "kinds": _NUMBERS, "most_rows": MEDIUM}
_PROJECTIONS = [
    _drop_in("pca", "decomposition:PCA", {"n_components": 2}, LARGE, kinds=_NUMBERS, steps=_INVERT),
    _drop_in("pca-all", "decomposition:PCA", {}, LARGE, kinds=_DENSE, steps=_INVERT),
    _drop_in("kernel-pca", "decomposition:KernelPCA", {"n_components": 2}, **_KERNEL_PCA),
    _drop_in(
        "cosine-pca",
        "decomposition:KernelPCA",
        {"n_components": 2, "kernel": "cosine"},
        **_KERNEL_PCA,
    ),
    _drop_in("lda", "discriminant_analysis:LinearDiscriminantAnalysis", {}, LARGE, kinds=_LABELLED),
    *(
        _alone(name, LARGE, _LABELLED)
        for name in (
            "GraphEmbedding",
            "LocalityPreservingProjection",
            "NeighborhoodPreservingEmbedding",
            "MarginalFisherAnalysis",
            "RegularizedLDA",
            "Fisherfaces",
            "NullSpaceLDA",
            "OrthogonalLDA",
            "CompleteLDA",
            "DirectLDA",
            "MaximumMarginCriterion",
            "SemiSupervisedLDA",
            "SemiSupervisedMMC",
        )
    ),
    _alone("KernelDiscriminantAnalysis", MEDIUM, _LABELLED),
    *(
        _alone(name, LARGE, ["images"], shape=IMAGE_SHAPE)
        for name in ("TwoDimensionalPCA", "DATER", "TensorMFA")
    ),
]

_QUADRATIC = {"most_rows": MEDIUM, "steps": _INVERT}
_DISTANCES = [
    _drop_in("isomap", "manifold:Isomap", {"n_neighbors": 10}, MEDIUM, _INVERT[2:], **_QUADRATIC),
    Method("landmark-isomap", _ours("Isomap", n_neighbors=10, n_landmarks=100)),
    _drop_in(
        "classical-mds",
        "manifold:ClassicalMDS",
        {},
        SMALL,
        _INVERT[1:],
        kinds=_DENSE,
        **_QUADRATIC,
    ),
    _drop_in(
        "mds",
        "manifold:MDS",
        {"init": "classical_mds"},
        SMALL,
        _INVERT[1:],
        kinds=_DENSE,
        **_QUADRATIC,
    ),
    _function("smacof", "smacof", lambda data: pairwise_distances(data.X), SMALL, random_state=0),
    _alone("Logmap", LARGE, _DENSE),
    _alone("RiemannianManifoldLearning", LARGE, _DENSE),
    _alone("MaximumVarianceUnfolding", MEDIUM, _DENSE),
]

_EIGENMAPS = [
    *(_lle(method) for method in ("standard", "modified", "ltsa", "hessian")),
    *(_alone(name, MEDIUM, _EUCLIDEAN, random_state=0) for name in ("LTSA", "HessianEigenmaps")),
    _function(
        "lle-function",
        "locally_linear_embedding",
        lambda data: data.X,
        SMALL,
        _DENSE_SOLVER,
        n_components=2,
        **_TWELVE,
    ),
    _alone("ManifoldCharting", LARGE, _EUCLIDEAN, random_state=0),
    _drop_in(
        "laplacian",
        "manifold:SpectralEmbedding",
        {"random_state": 0},
        MEDIUM,
        _INVERT[1:],
        kinds=_EUCLIDEAN,
        **_QUADRATIC,
    ),
    _function("laplacian-function", "spectral_embedding", _links, MEDIUM),
    _alone("DiffusionMap", LARGE, tuple(KINDS)),
    _drop_in(
        "clustering",
        "cluster:SpectralClustering",
        {"affinity": "nearest_neighbors", "random_state": 0},
        MEDIUM,
        kinds=_EUCLIDEAN,
        steps=_FIT,
    ),
    Method(
        "phate",
        _ours("PHATE"),
        {"phate": Peer(_their_phate, SMALL, _INVERT[2:])},
        _EUCLIDEAN,
        steps=_INVERT,
    ),
]

_STOCHASTIC = [
    _drop_in("tsne", "manifold:TSNE", {"random_state": 0}, SMALL, _LIVE[1:], steps=_LIVE),
    _alone("SNE", MEDIUM, tuple(KINDS), random_state=0),
    Method(
        "umap",
        _ours("UMAP", random_state=0),
        {"manifolds-rs": Peer(estimator("manifolds_rs:UMAP"), MEDIUM, _LIVE[1:])},
        _DENSE,
        steps=_LIVE,
    ),
    Method("densmap", _ours("UMAP", densmap=True, random_state=0), steps=_FIT),
    Method("largevis", _ours("LargeVis", random_state=0), steps=_LIVE),
    Method(
        "pacmap",
        _ours("PaCMAP", random_state=0),
        {"pacmap": Peer(estimator("pacmap:PaCMAP"), SMALL, _LIVE[1:], is_compiled_late=True)},
        _EUCLIDEAN,
        steps=_LIVE,
    ),
]

_TOOLS = [
    Method("neighbor-graph", _under_metric(partial(mf.neighbor_graph, n_neighbors=15)), steps=_FIT),
    Method("intrinsic-dimension", _under_metric(mf.intrinsic_dimension), steps=_FIT),
    Method(
        "trustworthiness",
        _judging("manifold_fast:trustworthiness"),
        {"scikit-learn": Peer(_judging("sklearn.manifold:trustworthiness"))},
        steps=_FIT,
    ),
    *(
        Method(name, _judging(f"manifold_fast.metrics:{name}"), most_rows=most_rows, steps=_FIT)
        for name, most_rows in [
            ("continuity", LARGE),
            ("neighbor_recall", LARGE),
            ("tearing", LARGE),
            ("global_correlation", LARGE),
            ("distance_rank_correlation", MEDIUM),
            ("stress", MEDIUM),
            ("rnx_curve", MEDIUM),
            ("rnx_area", MEDIUM),
        ]
    ),
    Method("explain", _judging("manifold_fast:explain", takes_metric=False), steps=_FIT),
    Method(
        "stability",
        lambda data: mf.metrics.stability(mf.UMAP(metric=data.metric), data.X),
        most_rows=MEDIUM,
        steps=_FIT,
    ),
    Method("compare", _under_metric(mf.compare), most_rows=MEDIUM, steps=_FIT),
    Method("save-and-load", Staged(_save_and_load), steps=_FIT),
]

METHODS = [*_SEARCH, *_PROJECTIONS, *_DISTANCES, *_EIGENMAPS, *_STOCHASTIC, *_TOOLS]
JOBS = [job for turn, method in enumerate(METHODS) for job in method.jobs(turn)]
