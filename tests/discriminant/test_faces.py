"""The defaults hold up on faces, with five training images of each person."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import FunctionTransformer
from support.estimators import ESTIMATORS, is_supervised, takes

import manifold_fast as mf

pytestmark = pytest.mark.slow
SUPERVISED = [kind for kind in ESTIMATORS if hasattr(kind, "_encode") and is_supervised(kind)]
METHODS = [kind() for kind in SUPERVISED]
METHODS += [
    kind(kernel="rbf") for kind in SUPERVISED if kind().get_params().get("kernel", 0) is None
]


def accuracy(method, path):
    with np.load(path) as faces:
        images, y = faces["X"].astype(float), faces["y"]
    X = images if takes(type(method), "shape") else images.reshape(len(y), -1)
    scores = []
    for seed in range(10):
        rng, train = np.random.default_rng(seed), np.zeros(len(y), bool)
        for person in np.unique(y):
            train[rng.permutation(np.flatnonzero(y == person))[:5]] = True
        Y = clone(method).fit(X[train], y[train]).transform(X)
        scores.append(KNeighborsClassifier(1).fit(Y[train], y[train]).score(Y[~train], y[~train]))
    return 100 * np.mean(scores)


@pytest.mark.parametrize("name", ["orl_32", "yale_32", "umist_28x23"])
def test_every_supervised_method_clearly_beats_pixels_and_pca(data_folder, name):
    path = data_folder / f"{name}.npz"
    unsupervised = max(accuracy(method, path) for method in (FunctionTransformer(), mf.PCA(40)))
    scores = {repr(method): accuracy(method, path) for method in METHODS}
    assert not {name: score for name, score in scores.items() if score < unsupervised + 3}


def test_marginal_fisher_analysis_on_full_images(data_folder):
    assert accuracy(mf.MarginalFisherAnalysis(), data_folder / "orl.npz") >= 96
