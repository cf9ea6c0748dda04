"""What the local methods, `DiffusionMap` and MVU change on hard data, and that they say so."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist, pdist
from support.manifolds import cylinder, rigid_error, share_of_ten, subspace_angle

import manifold_fast as mf

X, TRUTH = cylinder()
NOISE = np.random.default_rng(0).normal(size=(500, 20))
TANGENT = [mf.LTSA, mf.HessianEigenmaps, mf.ManifoldCharting]
REPAIRING = [*TANGENT, mf.LocallyLinearEmbedding, mf.DiffusionMap, mf.MaximumVarianceUnfolding]


def make(kind, **settings):
    seed = {"random_state": 0} if "random_state" in kind().get_params() else {}
    return kind(n_neighbors=12, **seed, **settings)


@pytest.mark.parametrize("kind", REPAIRING)
def test_clean_data_needs_no_repair(kind):
    model = make(kind).fit(X)
    assert model.repairs_ == []
    assert_array_equal(model.embedding_, make(kind, repair=False).fit_transform(X))


def test_without_repair_ltsa_solves_the_textbook_problem_even_if_that_collapses():
    matrix = np.zeros((500, 500))
    for patch in KDTree(NOISE).query(NOISE, 13)[1]:
        tangents = np.linalg.svd(NOISE[patch] - NOISE[patch].mean(axis=0))[0][:, :2]
        matrix[np.ix_(patch, patch)] += np.eye(13) - 1 / 13 - tangents @ tangents.T
    plain, repaired = mf.LTSA(repair=False).fit(NOISE), mf.LTSA().fit(NOISE)
    assert subspace_angle(plain.embedding_, np.linalg.eigh(matrix)[1][:, 1:3]) < 1e-4
    assert share_of_ten(plain.embedding_) > 0.5 > share_of_ten(repaired.embedding_)
    assert plain.repairs_ == []
    assert [change.split(":")[0] for change in repaired.repairs_] == ["localised axis"]


@pytest.mark.parametrize("kind", [*TANGENT, mf.LocallyLinearEmbedding])
@pytest.mark.parametrize("count", [1, 8, 12])
@pytest.mark.parametrize("is_nested", [False, True])
def test_a_group_of_rows_with_a_missing_value_code_moves_no_other(kind, count, is_nested):
    coded = cylinder(count, seed=1)[0]
    coded[:, 0] = -999
    coded[: is_nested * (count + 2) // 2, 1] = -999
    model = make(kind).fit(np.r_[X, coded])
    assert_allclose(model.embedding_[:500], make(kind).fit_transform(X), atol=1e-9)
    assert model.repairs_ == [f"outliers: {count} left out, and placed as new rows"]


def test_far_outliers_do_not_draw_the_base_point_to_themselves():
    far = np.random.default_rng(0).normal(1000, 100, (10, 3))
    Y = mf.RiemannianManifoldLearning().fit_transform(np.r_[X, far])
    assert rigid_error(Y[:500], TRUTH) < 0.02


@pytest.mark.parametrize("seed", range(4))
def test_rows_along_the_axes_do_not_collapse_a_hessian_map(seed):
    rng = np.random.default_rng(seed)
    rows = rng.lognormal(0, 1, (450, 10)) * (rng.random((450, 10)) < 0.18)
    Y = mf.HessianEigenmaps().fit_transform(np.unique(rows, axis=0))
    offsets = np.abs(Y - np.median(Y, axis=0))
    assert (np.quantile(offsets, 0.8, axis=0) > 1e-4 * offsets.max(axis=0)).all()


@pytest.mark.parametrize("kind", [*TANGENT, mf.DiffusionMap])
def test_heavy_tails_are_no_reason_to_refuse(kind):
    rows = np.random.default_rng(0).standard_cauchy((800, 50))
    model = make(kind).fit(rows)
    assert model.repairs_
    Y, nearest = model.embedding_, KDTree(rows).query(rows, 6)[1][:, 1:]
    assert np.median(np.linalg.norm(Y[nearest] - Y[:, None], axis=2)) < 0.8 * np.median(pdist(Y))


@pytest.mark.slow
@pytest.mark.parametrize("kind", [*TANGENT, mf.LocallyLinearEmbedding, mf.DiffusionMap])
@pytest.mark.parametrize("count", [200, 500, 1000])
def test_word_counts_are_no_reason_to_refuse(data_folder, kind, count):
    rows = np.load(data_folder / "basehock.npz")["X"][:count]
    assert np.linalg.matrix_rank(kind().fit_transform(rows)) == 2


@pytest.mark.parametrize("rows", [X, NOISE, np.random.default_rng(0).standard_t(2, (400, 10))])
def test_fitted_bandwidths_reproduce_the_fit(rows):
    first = mf.DiffusionMap().fit(rows)
    for settings in {}, {"n_neighbors": first.n_neighbors_}:
        again = mf.DiffusionMap(epsilon=first.epsilon_, **settings).fit(rows)
        assert_array_equal(again.embedding_, first.embedding_)
        assert again.repairs_ == first.repairs_
    heat = mf.SpectralEmbedding(affinity="heat").fit(rows)
    again = mf.SpectralEmbedding(affinity="heat", gamma=heat.gamma_).fit(rows)
    assert_array_equal(again.embedding_, heat.embedding_)


def test_without_repair_a_diffusion_map_has_the_eigenvalues_of_the_textbook_walk():
    rows = np.r_[X[:300], [[0, 2.8, 0]]]
    plain = mf.DiffusionMap(repair=False).fit(rows)
    kernel = np.exp(-cdist(rows, rows, "sqeuclidean") / plain.epsilon_)
    kernel /= kernel.sum(axis=0)
    values = np.sort(np.linalg.eigvals(kernel / kernel.sum(axis=1)[:, None]).real)
    assert_allclose(plain.eigenvalues_, values[-2:-4:-1], atol=1e-7)
    assert plain.repairs_ == [] != mf.DiffusionMap().fit(rows).repairs_


def test_unfolding_says_when_it_takes_the_other_objective(monkeypatch):
    module = "manifold_fast.distance._maximum_variance_unfolding"
    monkeypatch.setattr(f"{module}._MOST_CERTIFIED_POINTS", 100)
    switched, plain = (mf.MaximumVarianceUnfolding(repair=r).fit(X[:200]) for r in (True, False))
    assert "laplacian" in switched.repairs_[0]
    assert plain.repairs_ == []
    assert plain.duality_gap_ < 0.01 < switched.duality_gap_
