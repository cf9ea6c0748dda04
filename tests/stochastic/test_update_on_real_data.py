"""A held-out class is added to a map, at once and in ten batches, and compared with a refit."""

from copy import copy

import numpy as np
import pytest

import manifold_fast as mf

pytestmark = pytest.mark.slow


def held_out_last(path, name, n_rows):
    """The rows, with those of one class shuffled at the end, and the number of the others."""
    with np.load(path) as arrays:
        X, y = arrays["X"], arrays["y"]
        label = next(i for i, text in enumerate(arrays["label_names"]) if name in text)
    if n_rows:
        chosen = np.random.default_rng(0).choice(len(X), n_rows, replace=False)
        X, y = X[chosen], y[chosen]
    held = np.random.default_rng(0).permutation(X[y == label])
    return np.r_[X[y != label], held].astype(np.float32), len(X) - len(held)


@pytest.mark.parametrize("kind", [mf.TSNE, mf.UMAP, mf.LargeVis, mf.PaCMAP])
@pytest.mark.parametrize(
    ("file", "name", "n_rows", "metric"),
    [
        ("cord_blood_rna.npz", "NK", None, "euclidean"),
        ("wordnet_minilm.npz", "animal", 10_000, "cosine"),
    ],
)
def test_a_new_class_keeps_most_of_a_refits_recall(data_folder, kind, file, name, n_rows, metric):
    X, n_earlier = held_out_last(data_folder / file, name, n_rows)
    true, new = mf.neighbor_graph(X, 10, metric=metric).indices[n_earlier:], X[n_earlier:]

    def recall(Y):
        found = mf.neighbor_graph(Y, 10).indices[n_earlier:]
        return (found[:, :, None] == true[:, None]).any(axis=2).mean()

    model = kind(metric=metric, random_state=0).fit(X[:n_earlier])
    placed = recall(np.r_[model.embedding_, model.transform(new)])
    at_once = recall(copy(model).update(new).embedding_)
    for batch in np.array_split(new, 10):
        model.update(batch)
    in_batches, refit = recall(model.embedding_), recall(model.fit_transform(X))
    print(f"{kind.__name__} {name}: {placed=:.3f} {at_once=:.3f} {in_batches=:.3f} {refit=:.3f}")
    assert min(at_once, in_batches) > 0.85 * refit
