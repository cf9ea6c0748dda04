import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize
from scipy.spatial.distance import cdist
from scipy.special import log_softmax, xlogy
from sklearn.datasets import load_digits
from support.dense_sne import dense_probabilities
from support.manifolds import flat, rigid_error

import manifold_fast as mf
from manifold_fast._graph.perplexity import conditional_probabilities
from manifold_fast._layout.sne_cost import GaussianCost

DIGITS = load_digits().data
each_form = pytest.mark.parametrize("symmetric", [False, True])


def dense_cost(P, Y, symmetric):
    exponents = -cdist(Y, Y, "sqeuclidean")
    np.fill_diagonal(exponents, -1e300)
    if symmetric:
        P = (P + P.T) / (2 * len(P))
    return (xlogy(P, P) - P * log_softmax(exponents, axis=None if symmetric else 1)).sum()


@each_form
@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("dimension", [1, 2, 3, 5])
@pytest.mark.parametrize("last_offset", [0, 30])
def test_the_gradient_matches_finite_differences(symmetric, dimension, last_offset):
    X, Y = DIGITS[:37], np.random.default_rng(0).normal(size=(37, dimension))
    Y[-1] += last_offset  # So far out that all its similarities underflow.
    graph, P = mf.neighbor_graph(X, 36), dense_probabilities(X, 8, 36)
    cost = GaussianCost(graph.indices, conditional_probabilities(graph.distances, 8), symmetric)

    def expected(flat_layout):
        return dense_cost(P, flat_layout.reshape(Y.shape), symmetric) * (37 if symmetric else 1)

    value, gradient = cost(Y)
    slopes = approx_fprime(Y.ravel(), expected, 1e-6)
    assert value == pytest.approx(expected(Y), rel=1e-4)
    assert np.linalg.norm(gradient.ravel() - slopes) < 5e-4 * np.linalg.norm(slopes)


@each_form
def test_the_fit_ends_at_a_minimum_of_the_divergence_that_it_reports(symmetric):
    X = DIGITS[:40]
    model = mf.SNE(perplexity=10, symmetric=symmetric, random_state=0).fit(X)
    P = dense_probabilities(X, 10, 39)
    assert model.kl_divergence_ == pytest.approx(dense_cost(P, model.embedding_, symmetric), 1e-3)
    polished = minimize(
        lambda flat_layout: dense_cost(P, flat_layout.reshape(-1, 2), symmetric),
        model.embedding_.ravel(),
        options={"maxiter": 15},
    )
    assert polished.fun > 0.995 * model.kl_divergence_


@each_form
def test_a_flat_sheet_keeps_its_shape_and_takes_new_rows(symmetric):
    X, truth = flat(400)
    model = mf.SNE(symmetric=symmetric, random_state=0).fit(X[:300])
    Y = np.r_[model.embedding_, model.transform(X[300:])]
    Y *= truth.std(axis=0).sum() / np.sqrt(np.linalg.eigvalsh(np.cov(Y.T))).sum()
    assert rigid_error(Y, truth) < 0.15


def test_a_placed_row_lies_at_a_minimum_of_its_own_divergence():
    X, new = DIGITS[:200], DIGITS[200:230]
    model = mf.SNE(perplexity=10, random_state=0).fit(X)
    P = dense_probabilities(X, 10, 30, queries=new)

    def costs(places):
        return -(P * log_softmax(-cdist(places, model.embedding_, "sqeuclidean"), axis=1)).sum(
            axis=1
        )

    placed = model.transform(new)
    for move in 0.1 * np.r_[np.eye(2), -np.eye(2)]:
        assert (costs(placed + move) > costs(placed) - 5e-3).all()


def test_limits_on_the_iterations_are_obeyed():
    X = DIGITS[:100]
    assert mf.SNE(max_iter=3).fit(X).n_iter_ == 3
    assert mf.SNE(tol=1e-2, random_state=0).fit(X).n_iter_ < mf.SNE(random_state=0).fit(X).n_iter_


def test_the_default_perplexity_adapts_to_few_rows():
    X = DIGITS[:13]
    adapted, given = (mf.SNE(perplexity=p, random_state=0).fit_transform(X) for p in (None, 4))
    np.testing.assert_array_equal(adapted, given)


def test_too_many_pairs_are_refused():
    with pytest.raises(MemoryError, match=r"GB.*TSNE"):
        mf.SNE().fit(np.zeros((2_000_000, 1)))
