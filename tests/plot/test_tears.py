import numpy as np
import pytest
from matplotlib import pyplot as plt
from scipy.spatial.distance import cdist

import manifold_fast as mf


def drawn_edges(X, Y):
    """The pairs of rows that the plot joins."""
    ax = mf.plot.tears(X, Y)
    ends = np.reshape(ax.collections[-1].get_segments(), (-1, 2))
    plt.close(ax.figure)
    return set(map(tuple, cdist(ends, Y).argmin(axis=1).reshape(-1, 2).tolist()))


def cut(X, Y):
    """The map with its right part moved away, and the neighbour edges that this cuts."""
    is_moved = Y[:, 0] > np.quantile(Y[:, 0], 0.7)
    nearest = cdist(X, X).argsort(axis=1)[:, 1:11]
    edges = {(i, j) for i, row in enumerate(nearest) for j in row if is_moved[i] != is_moved[j]}
    return Y + np.outer(is_moved, [np.ptp(Y[:, 0]) / 2, 0]), edges


def test_the_lines_are_the_edges_across_a_cut_and_a_whole_map_has_none():
    X = np.random.default_rng(0).uniform(size=(800, 2))
    torn, edges = cut(X, X)
    assert len(edges) > 100
    assert drawn_edges(X, torn) == edges
    assert drawn_edges(X, X) == set()


@pytest.mark.slow
def test_the_cut_shows_on_a_torn_map_of_the_worm_embryo(data_folder):
    X = np.load(data_folder / "worm_embryo_rna.npz")["X"]
    Y = mf.UMAP(random_state=0).fit_transform(X)
    torn, edges = cut(X, Y)
    assert edges <= drawn_edges(X, torn)
    assert len(edges & drawn_edges(X, Y)) < 0.6 * len(edges)
