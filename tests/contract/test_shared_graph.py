"""One neighbour search serves many fits."""

import numpy as np
import pytest
from support.awkward_inputs import CASES
from support.estimators import assert_same_result, each_graph_method, fit, labels_for, make, outcome

import manifold_fast as mf

X = CASES["baseline"]()[0]
y = labels_for(X)


@each_graph_method
@pytest.mark.parametrize("form", ["wide", "narrow", "sparse"])
def test_a_given_graph_gives_the_result_of_a_search(kind, form):
    graph = mf.neighbor_graph(X, 3 if form == "narrow" else 160)
    result = outcome(make(kind), X, y, graph=graph.to_sparse() if form == "sparse" else graph)
    assert_same_result(kind, result, outcome(make(kind), X, y), X)


@each_graph_method
def test_compare_can_run_it_on_a_shared_graph(kind):
    result = mf.compare(X, [make(kind)], y)
    assert_same_result(kind, result.embeddings[kind.__name__], outcome(make(kind), X, y), X)


@each_graph_method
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
