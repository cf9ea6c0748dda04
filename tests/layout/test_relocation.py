"""The local search for added points, and the neighbour lists that it reads."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from manifold_fast import _native
from manifold_fast._graph.added_lists import AddedLists
from manifold_fast._search.added_rows import add_rows
from manifold_fast._search.metric import Metric
from manifold_fast._search.points import find_points


def others_by_distance(rows):
    distances = cdist(rows, rows)
    return np.argsort(distances)[:, 1:].astype(np.int32), np.sort(distances)[:, 1:]


def test_each_point_takes_the_place_of_the_best_overlap(instruction_set):
    random = np.random.default_rng(0)
    layout, offsets = random.normal(size=(40, 3)).astype("f4"), random.normal(size=(90, 3))
    in_data = others_by_distance(layout + random.normal(size=(40, 3)))[0][10:, :8].copy()
    in_data[::2, 6:] = -1
    by_data, by_map = np.linspace(1, 0.1, 8, dtype="f4"), np.linspace(2, 0.3, 5, dtype="f4")
    movers, hosts = np.arange(25, 40, dtype=np.int32), in_data[15:, 1:7].copy()
    offsets, radii = 0.3 * offsets.astype("f4"), random.uniform(0.5, 1.5, 15).astype("f4")

    def objective(point, place, room):
        moved = layout.copy()
        moved[point] = place
        on_map, distances = others_by_distance(moved)
        is_kept = in_data[:, :, None] == on_map[10:, None, :5]
        crowding = min(np.log(distances[point, 4] / room), 0)
        return (is_kept * np.outer(by_data, by_map)).sum() + 2 * crowding

    on_map, distances = others_by_distance(layout)
    places = np.empty((15, 3), "f4")
    lists = in_data, by_data, on_map, distances.astype("f4"), by_map
    _native.kernels.best_places(layout, *lists, movers, hosts, offsets, radii, 2, places)
    tried = (layout[hosts.ravel()] + offsets).reshape(15, 6, 3)
    for m, point in enumerate(movers):
        options = [layout[point], *tried[m, hosts[m] >= 0]]
        best = max(objective(point, place, radii[m]) for place in options)
        assert_allclose(objective(point, places[m], radii[m]), best, rtol=1e-6)
    assert 3 < (places != layout[movers]).any(axis=1).sum() < 15


def test_later_points_enter_the_lists_of_earlier_added_ones():
    rows = np.random.default_rng(0).normal(size=(60, 4))
    points, lists = find_points(rows[:8], Metric(), 3)[0], AddedLists.empty()
    for batch in np.split(rows[8:], [3, 4, 30]):
        points, neighbors, _ = add_rows(points, batch, len(points) + len(batch) - 1)
        lists = lists.extended(points, neighbors)
    indices, distances = (part[8:, :20] for part in others_by_distance(rows))
    assert_array_equal(lists.indices, indices)
    assert_allclose(lists.distances, distances)
