import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist

import manifold_fast as mf
from manifold_fast._layout.density import DensityTerm
from manifold_fast._layout.graph_layout import ForceLaw

RNG = np.random.default_rng(0)
SPREADS = np.repeat([1, 2, 4], 200)
X = SPREADS[:, None] * RNG.normal(size=(600, 5)) + 60 * np.repeat(np.eye(3, 5), 200, axis=0)


def radii(weights, rows):
    return np.log((weights * cdist(rows, rows, "sqeuclidean")).sum(axis=1) / weights.sum(axis=1))


def graph_of(rows):
    return mf.UMAP(n_epochs=0).fit(rows).graph_


@pytest.mark.parametrize(("a", "b", "error"), [(1.0, 1.0, 0.005), (1.577, 0.895, 0.06)])
@pytest.mark.parametrize("n_components", [1, 2, 5])
def test_the_gradient_is_that_of_the_correlation(instruction_set, a, b, error, n_components):
    graph, layout = graph_of(X[:40]), np.random.default_rng(0).normal(size=(40, n_components))
    wanted = radii(graph.toarray(), X[:40])

    def cost(flat):
        moved = flat.reshape(layout.shape)
        similarities = (graph.toarray() > 0) / (1 + a * cdist(moved, moved) ** (2 * b))
        covariance = np.cov(wanted, radii(similarities, moved), bias=True)
        correlation = covariance[0, 1] / np.sqrt(covariance[0, 0] * (covariance[1, 1] + 0.1))
        return -2 * graph.sum() / 2 * correlation

    expected = approx_fprime(layout.ravel(), cost, 1e-7).reshape(layout.shape)
    term = DensityTerm(graph, wanted, ForceLaw(a, b, 1, 0, 1e30, 5, 0, 1), 2, 0.1)
    found = term.gradient(layout.astype(np.float32)) * graph.sum(axis=1)[:, None]
    assert np.linalg.norm(found - expected) < error * np.linalg.norm(expected)


def test_clusters_keep_their_order_of_size():
    def sizes(**settings):
        Y = mf.UMAP(random_state=0, **settings).fit_transform(X)
        return np.log([part.var(axis=0).sum() for part in np.split(Y, 3)]) / 2

    assert np.ptp(sizes()) < np.log(1.2)
    assert np.diff(sizes(densmap=True)).min() > np.log(1.3)
    assert_array_equal(sizes(densmap=True, dens_lambda=0, n_epochs=500), sizes())


@pytest.mark.parametrize("scale", [1, 1e-20, 1e20])
def test_the_radii_follow_their_definition(scale):
    model = mf.UMAP(densmap=True, output_dens=True, random_state=0)
    Y, in_data, on_map = model.fit_transform((X * scale).astype(np.float32))
    assert_allclose(in_data, radii(graph_of(X).toarray(), X) + 2 * np.log(scale), atol=1e-3)
    assert_allclose(on_map, radii(graph_of(Y).toarray(), Y), atol=1e-3)
    assert_array_equal([in_data, on_map], [model.rad_orig_, model.rad_emb_])
    assert np.corrcoef(in_data, on_map)[0, 1] > 0.9


def test_duplicates_share_a_radius_and_isolated_rows_have_none(tmp_path):
    rows = np.r_[X[:100], X[:1], np.zeros((1, 5))]
    model = mf.UMAP(metric="cosine", densmap=True, output_dens=True, n_epochs=50).fit(rows)
    mf.save(model, tmp_path / "model")
    loaded = mf.load(tmp_path / "model")
    assert_array_equal(loaded.rad_emb_, model.rad_emb_)
    assert loaded.rad_orig_[100] == loaded.rad_orig_[0]
    assert np.flatnonzero(np.isnan(loaded.rad_orig_)).tolist() == [101]
    assert_array_equal(loaded.transform(rows), model.embedding_)
    assert not hasattr(model.set_params(output_dens=False).fit(rows), "rad_orig_")


@pytest.mark.parametrize("rows", [np.ones((5, 2)), X[:2], X[:3], np.eye(20), X[:60]])
@pytest.mark.parametrize(
    "settings", [{"dens_var_shift": 0}, {"set_op_mix_ratio": 0, "dens_frac": 1}]
)
def test_degenerate_input_gives_finite_results(rows, settings):
    model = mf.UMAP(3, densmap=True, output_dens=True, global_weight=1, n_epochs=30, **settings)
    results = model.set_params(n_neighbors=min(3, len(rows))).fit_transform(rows)
    assert all(np.isfinite(result).all() for result in results)


def test_the_map_is_the_same_on_any_number_of_threads():
    rows = RNG.normal(size=(3000, 4))
    first, second = (
        mf.UMAP(densmap=True, global_weight=1, n_epochs=20, random_state=0, n_jobs=n).fit(rows)
        for n in (1, 3)
    )
    assert_array_equal(first.embedding_, second.embedding_)
