"""Each floor is umap-learn 0.6's figure for the same data, less 0.005."""

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier

import manifold_fast as mf

pytestmark = pytest.mark.slow


def recall(X, Y, metric="euclidean"):
    true, found = mf.neighbor_graph(X, 10, metric=metric, exact=True), mf.neighbor_graph(Y, 10)
    return (true.indices[:, :, None] == found.indices[:, None, :]).any(axis=2).mean()


@pytest.mark.parametrize(
    ("file", "key", "metric", "floors"),
    [
        ("coil20_32.npz", "X", "euclidean", {2: 0.681, 10: 0.679}),
        ("worm_neurons.npz", "X_pca", "euclidean", {2: 0.190, 10: 0.280}),
        ("banking77_minilm.npz", "X", "cosine", {2: 0.561, 10: 0.576}),
        ("mammoth_10k.npz", "X", "euclidean", {2: 0.693, 10: 0.733}),
    ],
)
def test_umap_keeps_as_many_neighbours_as_umap_learn(data_folder, file, key, metric, floors):
    X = np.load(data_folder / file)[key].astype(np.float32)
    X = X.reshape(len(X), -1)
    for n_components, floor in floors.items():
        Y = mf.UMAP(n_components=n_components, metric=metric, random_state=0).fit_transform(X)
        assert recall(X, Y, metric) > floor


@pytest.mark.parametrize("kind", [mf.UMAP, mf.LargeVis])
def test_placed_digits_are_classified_as_well_as_fitted_ones(data_folder, kind):
    mnist = np.load(data_folder / "mnist.npz")
    X = PCA(50).fit_transform(mnist["X"].reshape(-1, 784).astype(np.float32))
    y, is_new = mnist["y"], mnist["is_test"].astype(bool)

    def accuracy(old, new):
        return KNeighborsClassifier(10).fit(old, y[~is_new]).score(new, y[is_new])

    joint, model = kind(random_state=0).fit_transform(X), kind(random_state=0).fit(X[~is_new])
    placed = accuracy(model.embedding_, model.transform(X[is_new]))
    assert placed > accuracy(joint[~is_new], joint[is_new]) - 0.02 > 0.93


def test_densmap_keeps_radii_and_neighbours_as_well_as_umap_learn(data_folder):
    X = np.load(data_folder / "cord_blood_rna.npz")["X"].astype(np.float32)
    Y = mf.UMAP(densmap=True, random_state=0).fit_transform(X)
    squares = [np.mean(mf.neighbor_graph(rows, 14).distances ** 2, axis=1) for rows in (X, Y)]
    assert np.corrcoef(np.log(squares))[0, 1] > 0.784
    assert recall(X, Y) > 0.085
    assert mf.metrics.global_correlation(X, Y) > 0.855
