import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.covariance import OAS
from sklearn.datasets import load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from support import awkward_inputs
from support.manifolds import subspace_angle
from support.scatters import classes

import manifold_fast as mf

OPTIONS = [
    {"store_covariance": True},
    {"solver": "eigen"},
    {"solver": "lsqr"},
    {"solver": "eigen", "shrinkage": 0.3},
    {"solver": "eigen", "shrinkage": "auto"},
    {"solver": "lsqr", "covariance_estimator": OAS()},
]


def scikit_learns(X, y, **options):
    """Its fitted model. In release 1.6 "svd" divides the scatter by n - c, which is undone."""
    model = LinearDiscriminantAnalysis(**options).fit(X, y)
    ratio = len(y) / (len(y) - len(model.classes_))
    if model.solver == "svd" and np.isclose(
        ((X - model.means_[y]) @ model.scalings_).var() * ratio, 1
    ):
        log_priors = np.log(model.priors_)
        log_priors = np.diff(log_priors) if len(log_priors) == 2 else log_priors
        model.intercept_ = (model.intercept_ - log_priors) * ratio + log_priors
        model.coef_ *= ratio
        model.scalings_ *= np.sqrt(ratio)
    return model


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("priors", [None, "even"])
@pytest.mark.parametrize("sizes", [[30, 50], [30, 50, 20, 25]])
def test_agrees_with_scikit_learn(options, priors, sizes):
    X, y = classes(sizes, 6)
    options = options | {"priors": priors and [1 / len(sizes)] * len(sizes)}
    ours = mf.LinearDiscriminantAnalysis(**options).fit(X, y)
    theirs = scikit_learns(X, y, **options)
    for name in [name for name in vars(theirs) if name.endswith("_") and name != "scalings_"]:
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-9, err_msg=name)
    for method in ("decision_function", "predict_proba", "predict"):
        assert_allclose(getattr(ours, method)(X), getattr(theirs, method)(X), atol=1e-8)
    if options.get("solver") != "lsqr":
        assert_allclose(np.abs(ours.transform(X)), np.abs(theirs.transform(X)), atol=1e-8)


@pytest.mark.parametrize("options", [{}, {"solver": "lsqr", "shrinkage": "auto"}])
def test_constant_and_collinear_columns_are_not_regularised(options):
    X, y = load_digits(return_X_y=True)
    X = np.c_[X, X[:, 20] + 2 * X[:, 30]]
    ours = mf.LinearDiscriminantAnalysis(**options).fit(X, y)
    assert_allclose(ours.coef_, scikit_learns(X, y, **options).coef_, atol=1e-8)


@pytest.mark.parametrize("solver", ["svd", "eigen", "lsqr"])
@pytest.mark.parametrize("hidden", [False, True])
def test_a_perfect_feature_is_used(solver, hidden):
    X, y, _ = awkward_inputs.lda_perfect_feature()
    if hidden:  # It is then only a faint difference of two columns.
        X[:, 4] = X[:, 0] + X[:, 4] / 100
    assert mf.LinearDiscriminantAnalysis(solver).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("solver", ["svd", "eigen", "lsqr"])
def test_an_offset_changes_no_prediction(solver):
    X, y = classes([30, 50, 20], 6)
    near, far = (mf.LinearDiscriminantAnalysis(solver).fit(X + shift, y) for shift in (0, 1e9))
    assert_allclose(far.predict_proba(X + 1e9), near.predict_proba(X), atol=1e-4)


def test_wide_rows_give_what_their_covariance_would():
    X, y = classes([10, 12, 8], 90)
    wide = mf.LinearDiscriminantAnalysis().fit(X, y)
    square = mf.LinearDiscriminantAnalysis("lsqr").fit(X, y)
    assert_allclose(wide.predict_log_proba(X + 1), square.predict_log_proba(X + 1), atol=1e-6)
    sparse = mf.LinearDiscriminantAnalysis().fit(sp.csr_array(np.maximum(X, 0)), y)
    assert_allclose(sparse.coef_, wide.fit(np.maximum(X, 0), y).coef_, atol=1e-8)


@pytest.mark.parametrize(
    "kind",
    [mf.LinearDiscriminantAnalysis, mf.CompleteLDA, mf.MarginalFisherAnalysis, mf.DATER, mf.PCA],
)
@pytest.mark.parametrize("shape", [(30, 6000), (6000, 10)])
def test_the_long_side_is_never_squared(kind, shape):
    X, y = np.random.default_rng(0).normal(size=shape), np.arange(shape[0]) % 3
    tracemalloc.start()
    kind().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000**2


def test_float32_products_resolve_weak_and_null_directions():
    X, y = classes([4000] * 4, 40)
    X[:, 1] = X[:, 0] + 1e-3 * X[:, 1]
    X[:, 2], X[:, 3] = X[:, 4] - X[:, 5], 7
    X = X.astype(np.float32)
    single = mf.LinearDiscriminantAnalysis().fit(X, y)
    double = scikit_learns(X.astype(np.float64), y)
    assert subspace_angle(single.transform(X), double.transform(X)) < 1e-3
    assert_allclose(single.coef_, double.coef_, atol=1e-3 * np.abs(double.coef_).max())


def test_string_labels():
    X, y = classes([30, 50], 6)
    names = np.array(["no", "yes"])
    predicted = mf.LinearDiscriminantAnalysis().fit(X, names[y]).predict(X)
    assert_array_equal(predicted, names[mf.LinearDiscriminantAnalysis().fit(X, y).predict(X)])


def test_all_principal_scores_of_wide_data_still_tell_the_classes_apart():
    rng = np.random.default_rng(0)
    labels = np.arange(300) % 10
    hidden = 2 * rng.normal(size=(10, 8))[labels] + rng.normal(size=(300, 8))
    wide = hidden @ rng.normal(size=(8, 200)) + 0.01 * rng.normal(size=(300, 200))
    wide[40:50] = wide[:10] + 1e-4 * rng.normal(size=(10, 200))
    pca = mf.PCA().fit(wide[:50])
    model = mf.LinearDiscriminantAnalysis().fit(pca.transform(wide[:50]), labels[:50])
    assert model.score(pca.transform(wide[50:]), labels[50:]) > 0.85
