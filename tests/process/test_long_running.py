"""A process that fits again and again, or in workers, stays sound."""

import gc

import numpy as np
import psutil
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV
from support.awkward_inputs import process_behaviour
from support.estimators import ESTIMATORS, apply, fit, labels_for, make

import manifold_fast as mf

X = process_behaviour()[0]
y = labels_for(X)


def test_a_grid_search_in_worker_processes_equals_one_in_this_process():
    grid = {"n_neighbors": [8, 16]}
    scores = [
        GridSearchCV(mf.UMAP(random_state=0), grid, cv=2, n_jobs=n_jobs)
        .fit(X)
        .cv_results_["mean_test_score"]
        for n_jobs in (1, 2)
    ]
    assert_allclose(*scores, rtol=0)
    assert np.min(scores) > 0.5


@pytest.mark.slow
def test_a_thousand_fits_leak_nothing():
    def held_after(n_fits):
        for number in range(n_fits):
            apply(fit(make(ESTIMATORS[number % len(ESTIMATORS)]), X, y), X[:20] + 0.01)
        gc.collect()
        return psutil.Process().memory_info().rss, psutil.Process().num_threads()

    memory, threads = held_after(3 * len(ESTIMATORS))
    memory_after, threads_after = held_after(1000)
    # One lost copy of the data in each fit would be 48 MB.
    assert memory_after - memory < 4e6
    assert threads_after <= threads
