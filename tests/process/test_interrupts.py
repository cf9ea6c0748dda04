"""Ctrl-C stops every long kernel."""

import _thread
import signal
import threading
import time

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.datasets import make_swiss_roll

import manifold_fast as mf
from manifold_fast import _native
from manifold_fast._threads import use_threads


def noise(n, width):
    return np.random.default_rng(0).standard_normal((n, width), np.float32)


def roll(n):
    return make_swiss_roll(n, random_state=0)[0]


def counts(n):
    return sp.random_array((n, 2000), density=0.02, format="csr")


def fitting(estimator, X):
    return lambda: estimator.fit(X)


def placing(estimator, n_new):
    model, new = estimator.fit(noise(1500, 5)), noise(n_new, 5) + 0.1
    return lambda: model.transform(new)


def calling(function, *arguments, **keywords):
    return lambda: function(*arguments, **keywords)


def factorising(X):
    """Its first chunks are whole subtrees, which keep a helper thread busy for seconds."""
    links = mf.neighbor_graph(X, 12).to_sparse()
    parts = _native.sparse_parts(sp.csr_array(links + links.T + 1e3 * sp.eye_array(len(X))))
    factors = _native.kernels.Factorization(*parts, *parts)
    return use_threads(2)(calling(factors.factor, *parts, *parts))


def assembling(n_patches, size, n_vectors):
    patches = (np.arange(n_patches)[:, None] + np.arange(size)) % n_patches
    offsets = np.empty(n_patches + 1, np.int64)
    alignment = _native.kernels.Alignment(patches.astype(np.int32), offsets)
    vectors = np.ones((n_patches, size * n_vectors))
    columns, values = np.empty(offsets[-1], np.int32), np.empty(offsets[-1])
    return calling(alignment.assemble, vectors, False, columns, values)


# Each is made so that nearly all its time goes to the kernel that it is named for.
JOBS = {
    "tiled search": lambda: calling(mf.neighbor_graph, noise(200_000, 60), 10, exact=True),
    "approximate search": lambda: calling(mf.neighbor_graph, noise(200_000, 60), 10, exact=False),
    "tree search": lambda: calling(mf.neighbor_graph, noise(200_000, 12), 10, metric="manhattan"),
    "sparse search": lambda: calling(mf.neighbor_graph, counts(100_000), 10, metric="cosine"),
    "t-SNE mesh": lambda: fitting(mf.TSNE(max_iter=10**6, min_grad_norm=0), roll(20_000)),
    "t-SNE tree": lambda: fitting(mf.TSNE(3, max_iter=10**6, angle=0.2), roll(20_000)),
    "t-SNE exact": lambda: fitting(mf.TSNE(5, max_iter=10**6), roll(20_000)),
    "t-SNE placement": lambda: placing(mf.TSNE(), 2_000_000),
    "SNE": lambda: fitting(mf.SNE(max_iter=10**6), noise(4000, 5)),
    "sampled forces": lambda: fitting(mf.UMAP(n_epochs=10**6), roll(5000)),
    "sampled placement": lambda: placing(mf.UMAP(), 4_000_000),
    "geodesics": lambda: fitting(mf.Isomap(n_neighbors=200), noise(12_000, 8)),
    "stress": lambda: fitting(mf.MDS(max_iter=10**6, eps=0, init="random"), noise(3000, 9)),
    "unfolding": lambda: fitting(mf.MaximumVarianceUnfolding(tol=1e-9), roll(2000)),
    "alignment": lambda: fitting(mf.LTSA(n_neighbors=60), roll(100_000)),
    "wide tangents": lambda: fitting(mf.LTSA(n_neighbors=400), noise(500, 450)),
    "wide weights": lambda: fitting(mf.LocallyLinearEmbedding(n_neighbors=1500), roll(1600)),
    "wide alignment": lambda: assembling(n_patches=512, size=400, n_vectors=300),
    "eigensolver": lambda: fitting(mf.LocallyLinearEmbedding(n_neighbors=12), noise(40_000, 8)),
    "factorisation": lambda: factorising(noise(40_000, 8)),
    "rank counts": lambda: calling(mf.trustworthiness, noise(200_000, 30), noise(200_000, 2)),
    "rank sorts": lambda: calling(mf.metrics.rnx_area, noise(30_000, 5), noise(30_000, 2)),
}


@pytest.fixture(autouse=True)
def _listen_for_ctrl_c():
    """A shell starts its background jobs with the signal ignored."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.slow
@pytest.mark.parametrize("name", JOBS)
def test_ctrl_c_is_answered_within_a_second(name):
    job, pressed = JOBS[name](), []
    timer = threading.Timer(
        0.7, lambda: (pressed.append(time.monotonic()), _thread.interrupt_main())
    )
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            job()
    finally:
        timer.cancel()
    assert time.monotonic() - pressed[0] < 1
    assert mf.neighbor_graph(noise(3000, 20), 3).indices.shape == (3000, 3)  # The pool still works.
