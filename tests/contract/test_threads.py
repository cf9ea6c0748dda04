"""Results do not depend on threads, and models work in threads and in forked children."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.awkward_inputs import _sheet as sheet
from support.estimators import (
    ITERATIVE,
    STOCHASTIC,
    apply,
    assert_same_result,
    each,
    each_estimator,
    fit,
    labels_for,
    make,
    outcome,
)

from manifold_fast._base.neighbor_embedder import NeighborEmbedder

#: The sides of the sheet for the methods whose cost grows faster than the number of rows.
SIDES = {
    **dict.fromkeys(["SNE", "MDS", "MaximumVarianceUnfolding"], (30, 14)),
    **dict.fromkeys(["KernelPCA", "KernelDiscriminantAnalysis", "SpectralClustering"], (40, 25)),
}


@cache
def rows_for(kind):
    """Rows and labels, enough for threads: a loop is split only from some 10^5 operations up."""
    sides = (50, 24) if issubclass(kind, NeighborEmbedder) else (120, 60)
    X = sheet(*SIDES.get(kind.__name__, sides), d=48)
    return X, labels_for(X)


@each(lambda kind: kind.__name__ in STOCHASTIC)
def test_stochastic_embedders_give_the_same_bits_on_any_number_of_threads(kind):
    # Enough rows for every loop to be cut into several chunks.
    rows = np.random.default_rng(0).normal(size=(600 if kind.__name__ == "SNE" else 3000, 12))
    models = [make(kind, n_jobs=n_jobs).fit(rows) for n_jobs in (1, 2, 5)]
    for model in models[1:]:
        assert_array_equal(model.embedding_, models[0].embedding_)
        assert_array_equal(model.transform(rows[:300] + 0.3), models[0].transform(rows[:300] + 0.3))


@each(lambda kind: kind.__name__ not in STOCHASTIC)
def test_other_methods_agree_to_rounding_on_any_number_of_threads(kind):
    X, y = rows_for(kind)
    serial, parallel = (outcome(make(kind).set_params(n_jobs=n), X, y) for n in (1, 5))
    if kind.__name__ in ITERATIVE:
        assert_same_result(kind, parallel, serial, X)
    else:
        assert_allclose(parallel, serial, atol=1e-5 * np.abs(serial).max())


@each_estimator
def test_eight_threads_can_use_one_model_at_once(kind):
    X, y = rows_for(kind)
    estimator = fit(make(kind, n_jobs=2), X, y)
    batches = [X + 0.01 * shift for shift in range(1, 9)]
    with ThreadPoolExecutor(8) as threads:
        results = list(threads.map(lambda batch: apply(estimator, batch), batches))
    for batch, result in zip(batches, results, strict=True):
        assert_allclose(result, apply(estimator, batch), atol=1e-9 * np.abs(result).max())


@each_estimator
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
def test_a_forked_child_can_fit_and_transform(kind):
    X, y = rows_for(kind)
    estimator = fit(make(kind, n_jobs=2), X, y)
    expected = apply(estimator, X + 0.01)

    def work():
        assert_allclose(apply(estimator, X + 0.01), expected, atol=1e-6)
        assert_allclose(apply(fit(estimator, X, y), X + 0.01), expected, atol=1e-6)

    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join(30)
    child.kill()
    assert child.exitcode == 0
