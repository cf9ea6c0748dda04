"""With default settings, every eigenvector method gives a sound embedding of real images."""

from functools import cache

import numpy as np
import pytest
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


def assert_sound(Y):
    assert share_of_ten(Y) < 0.5


@pytest.mark.parametrize("name", ["mnist", "coil20_32", "frey"])
@pytest.mark.parametrize("model", MODELS)
def test_no_ten_images_hold_half_of_an_axis(data_folder, name, model):
    assert_sound(MODELS[model].fit_transform(images(data_folder / f"{name}.npz", 10_000)))


def test_laplacian_eigenmaps_of_all_of_mnist(data_folder):
    assert_sound(mf.SpectralEmbedding().fit_transform(images(data_folder / "mnist.npz", 70_000)))
