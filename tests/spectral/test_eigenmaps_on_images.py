"""With default settings, every eigenvector method gives a sound embedding of real images."""

from functools import cache

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness
from support.manifolds import share_of_ten

import manifold_fast as mf

pytestmark = pytest.mark.slow

MODELS = {
    "lle": mf.LocallyLinearEmbedding(),
    "lle-12": mf.LocallyLinearEmbedding(n_neighbors=12),
    "modified": mf.LocallyLinearEmbedding(n_neighbors=12, method="modified"),
    "ltsa": mf.LTSA(),
    "hessian": mf.HessianEigenmaps(),
    "hessian-30": mf.HessianEigenmaps(n_neighbors=30),
    "charting": mf.ManifoldCharting(random_state=0),
    "laplacian": mf.SpectralEmbedding(),
    "diffusion": mf.DiffusionMap(),
}


@cache
def images(path, count):
    pixels = np.load(path)["X"][:count]
    return pixels.reshape(len(pixels), -1).astype(np.float32)


def assert_sound(X, Y):
    """Noise has a trustworthiness of 0.5, and PCA of 0.74 to 0.89 on these sets."""
    assert share_of_ten(Y) < 0.5
    X, Y = X[:: len(X) // 1000], Y[:: len(X) // 1000]
    score, linear = (trustworthiness(X, each) for each in (Y, PCA(2).fit_transform(X)))
    assert score > linear - 0.05


@pytest.mark.parametrize("name", ["mnist", "coil20_32", "frey"])
@pytest.mark.parametrize("model", MODELS)
def test_images_keep_their_neighbours(data_folder, name, model):
    X = images(data_folder / f"{name}.npz", 10_000)
    assert_sound(X, MODELS[model].fit_transform(X))


def test_laplacian_eigenmaps_of_all_of_mnist(data_folder):
    X = images(data_folder / "mnist.npz", 70_000)
    assert_sound(X, mf.SpectralEmbedding().fit_transform(X))
