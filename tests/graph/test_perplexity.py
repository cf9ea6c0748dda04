import numpy as np
import pytest
from scipy.special import entr

from manifold_fast._graph.perplexity import (
    conditional_probabilities,
    perplexity_neighbor_count,
)

pytestmark = pytest.mark.usefixtures("instruction_set")


def sorted_distances(n_neighbors=90, dimension=10):
    offsets = np.random.default_rng(0).normal(size=(200, n_neighbors, dimension))
    return np.sort(np.linalg.norm(offsets, axis=2), axis=1)


def perplexities(probabilities):
    return np.exp(entr(probabilities.astype(np.float64)).sum(axis=1))


@pytest.mark.parametrize("perplexity", [1.5, 5, 30, 89])
@pytest.mark.parametrize("dimension", [1, 300])
def test_rows_are_gaussian_with_the_perplexity_asked_for(perplexity, dimension):
    distances = sorted_distances(dimension=dimension)
    probabilities = conditional_probabilities(distances, perplexity)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-5)
    np.testing.assert_allclose(perplexities(probabilities), perplexity, rtol=1e-4)
    for row, weights in zip(distances[:20], probabilities, strict=False):
        held = weights > 0
        assert np.corrcoef(row[held] ** 2, np.log(weights[held]))[0, 1] < -1 + 1e-6


@pytest.mark.parametrize(("dtype", "unit"), [("f4", 1e-30), ("f4", 1e30), ("f8", 1e200)])
def test_the_unit_does_not_matter(dtype, unit):
    distances = sorted_distances()
    scaled = conditional_probabilities((distances * unit).astype(dtype), 30)
    np.testing.assert_allclose(scaled, conditional_probabilities(distances, 30), atol=1e-5)


def test_a_remote_neighbour_gets_no_weight_and_changes_no_other():
    distances = sorted_distances(40)
    widened = conditional_probabilities(np.c_[distances, np.full(200, 1e30)], 10)
    assert not widened[:, -1].any()
    np.testing.assert_allclose(widened[:, :-1], conditional_probabilities(distances, 10), atol=1e-6)


def test_a_perplexity_out_of_reach_is_approached():
    distances = np.array([[0.0, 0, 0, 0], [2, 2, 2, 3], [1, 2, 3, 4]])
    np.testing.assert_allclose(conditional_probabilities(distances, 9), 0.25, atol=1e-6)
    sharpest = [[0.25] * 4, [1 / 3] * 3 + [0], [1, 0, 0, 0]]
    np.testing.assert_allclose(conditional_probabilities(distances, 0.5), sharpest, atol=1e-6)


def test_several_perplexities_are_averaged():
    distances = sorted_distances()
    mean = np.mean([conditional_probabilities(distances, each) for each in (5, 30)], axis=0)
    np.testing.assert_allclose(conditional_probabilities(distances, [5, 30]), mean, atol=1e-7)


def test_neighbor_count():
    assert perplexity_neighbor_count([5, 30], 1000) == 90
    assert perplexity_neighbor_count(30, 31) == 30
    with pytest.raises(ValueError, match=r"perplexity \(30\) must be less than n_samples \(30\)"):
        perplexity_neighbor_count(30, 30)
