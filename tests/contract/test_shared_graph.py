"""One neighbour search serves many fits."""

import numpy as np
import pytest
from support.awkward_inputs import CASES
from support.estimators import assert_same_result, each_graph_method, fit, labels_for, make, outcome

import manifold_fast as mf

X = CASES["baseline"]()[0]
y = labels_for(X)


@each_graph_method
@pytest.mark.parametrize("form", ["wide", "sparse"])
def test_a_given_graph_gives_the_result_of_a_search(kind, form):
    graph = mf.neighbor_graph(X, 160)
    result = outcome(make(kind), X, y, graph=graph.to_sparse() if form == "sparse" else graph)
    assert_same_result(kind, result, outcome(make(kind), X, y), X)


@each_graph_method
def test_a_short_graph_is_completed_with_a_warning(kind):
    with pytest.warns(UserWarning, match=r"needs \d+ neighbours.*only 3\b"):
        result = outcome(make(kind), X, y, graph=mf.neighbor_graph(X, 3))
    assert_same_result(kind, result, outcome(make(kind), X, y), X)


@each_graph_method
def test_a_graph_in_the_form_of_an_approximate_index_is_read(kind):
    """Each row lists itself first, a little below zero, and some are padded with -1."""
    full = mf.neighbor_graph(X, 160)
    indices = np.c_[np.arange(len(X)), full.indices]
    distances = np.c_[np.full(len(X), -1e-7), full.distances].astype(np.float32)
    indices[::9, 3:], distances[::9, 3:] = -1, np.finfo(np.float32).max
    result = outcome(make(kind), X, y, graph=mf.NeighborGraph(indices, distances))
    assert_same_result(kind, result, outcome(make(kind), X, y), X)


@each_graph_method
def test_compare_can_run_it_on_a_shared_graph(kind):
    result = mf.compare(X, [make(kind)], y)
    assert_same_result(kind, result.embeddings[kind.__name__], outcome(make(kind), X, y), X)


@each_graph_method
@pytest.mark.filterwarnings("ignore:This fit needs")
def test_a_given_graph_is_widened_after_copies_merge(kind):
    copies = CASES["duplicates_one_clump"]()[0]
    labels = np.r_[y, np.full(86, y[0])]
    result = outcome(make(kind), copies, labels, graph=mf.neighbor_graph(copies, 10))
    assert_same_result(kind, result[:200], outcome(make(kind), copies, labels)[:200], X)


@each_graph_method
@pytest.mark.parametrize("rows", [slice(150), slice(None, None, -1)], ids=["fold", "shuffled"])
def test_a_graph_of_other_rows_is_refused(kind, rows):
    with pytest.raises(ValueError, match="graph"):
        fit(make(kind), X[rows], y[rows], graph=mf.neighbor_graph(X, 20))
