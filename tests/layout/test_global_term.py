import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import approx_fprime
from scipy.spatial.distance import pdist, squareform

from manifold_fast._layout.global_term import GlobalTerm
from manifold_fast._threads import use_threads

pytestmark = pytest.mark.usefixtures("instruction_set")


def problem(dimension, n_points=300, n_groups=11):
    """Groups of unequal size whose members coincide on a large map, and other distances."""
    rng = np.random.default_rng(0)
    groups = (rng.random(n_points) ** 2 * n_groups).astype(np.int32)
    centroids = 100 * rng.normal(size=(n_groups, dimension)).astype(np.float32)
    return groups, centroids, squareform(pdist(rng.normal(size=(n_groups, 5))))


def gradient_of(groups, distances, layout, *shares):
    gradient = np.zeros_like(layout)
    GlobalTerm(groups, distances, sp.csr_array(distances.shape)).add_gradient(
        layout, gradient, 1, *shares
    )
    return gradient


@pytest.mark.parametrize("dimension", [1, 2, 3, 5])
def test_the_gradient_is_that_of_the_weighted_cosine_between_the_two_sets_of_distances(dimension):
    groups, centroids, distances = problem(dimension)
    masses = np.bincount(groups) / len(groups)
    weights, wanted = squareform(np.outer(masses, masses), checks=False), squareform(distances)

    def cost(flat):
        found = pdist(flat.reshape(centroids.shape))
        return np.log(weights @ found**2) / 2 - np.log(weights @ (found * wanted))

    expected = approx_fprime(centroids.ravel().astype(float), cost, 1e-4).reshape(centroids.shape)
    found = gradient_of(groups, distances, centroids[groups])
    assert_allclose(found, (expected / masses[:, None])[groups], atol=1e-3 * np.abs(found).max())


def test_a_map_with_the_right_distances_at_any_scale_feels_nothing():
    groups, centroids, distances = problem(2)
    right = gradient_of(groups, 0.01 * squareform(pdist(centroids)), centroids[groups])
    assert (
        np.abs(right).max() < 1e-4 * np.abs(gradient_of(groups, distances, centroids[groups])).max()
    )


def test_shares_divide_a_groups_gradient_and_keep_its_sum():
    groups, centroids, distances = problem(2)
    shares = np.random.default_rng(1).random(len(groups), np.float32)
    means = (np.bincount(groups, shares) / np.bincount(groups))[groups]
    expected = gradient_of(groups, distances, centroids[groups]) * (shares / means)[:, None]
    assert_allclose(gradient_of(groups, distances, centroids[groups], shares), expected, rtol=1e-4)


def test_groups_that_the_walk_mixes_fully_differ_only_by_a_dilation():
    groups, centroids, distances = problem(2)
    sides, layout = np.arange(len(centroids)) % 3, centroids[groups]
    gradient = np.zeros_like(layout)
    affinity = sp.csr_array((sides[:, None] == sides).astype(np.float32))
    GlobalTerm(groups, distances, affinity).add_gradient(layout, gradient, 1)
    shifts = np.kron(np.eye(3)[sides[groups]], np.eye(2))
    basis = np.c_[shifts, layout.ravel()]
    fitted = basis @ np.linalg.lstsq(basis, gradient.ravel())[0]
    assert np.abs(gradient).max() > 1e-4
    assert_allclose(gradient.ravel(), fitted, atol=1e-7)
    assert np.vdot(gradient, layout) == pytest.approx(0, abs=1e-3)


def test_a_point_far_from_its_group_is_not_pushed():
    groups, centroids, distances = problem(2)
    layout, stray = centroids[groups], np.flatnonzero(groups == 0)[0]
    layout[stray] += 200
    gradient = gradient_of(groups, distances, layout)
    assert_array_equal(np.flatnonzero(~gradient.any(axis=1)), [stray])


def test_the_gradient_has_the_same_bits_on_any_number_of_threads():
    groups, centroids, distances = problem(2, n_points=100_000)
    layout = centroids[groups] + np.random.default_rng(1).random((len(groups), 2), np.float32)
    with use_threads(1):
        expected = gradient_of(groups, distances, layout)
    with use_threads(3):
        assert_array_equal(gradient_of(groups, distances, layout), expected)
