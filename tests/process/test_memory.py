"""A job is refused only if it cannot fit, and then with its estimate. The rest works in blocks."""

import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from support.estimators import each_estimator, fit, make
from support.processes import only_on_linux, output_of

import manifold_fast as mf
from manifold_fast import _system

MB = 2**20


def peak_bytes(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.fixture
def room_in(tmp_path, monkeypatch):
    """The available megabytes, given the process's line of /proc/self/cgroup and those groups."""

    def room(membership, file_system, groups, root="/"):
        (tmp_path / "cgroup").write_text(f"3:cpu:/other\n{membership}\n")
        mount = f"36 27 0:32 {root} {tmp_path / 'fs'} rw shared:9 - {file_system} cgroup rw\n"
        (tmp_path / "mountinfo").write_text(mount)
        limit_file = "memory.max" if file_system == "cgroup2" else "memory.limit_in_bytes"
        for group, (limit, usage) in groups.items():
            (folder := tmp_path / "fs" / group).mkdir(parents=True, exist_ok=True)
            (folder / limit_file).write_text(f"{limit * MB if limit else 'max'}\n")
            lines = (f"{name} {size * MB}\n" for name, size in usage.items())
            (folder / "memory.stat").write_text("".join(lines))
        monkeypatch.setattr(_system, "_PROCESS", tmp_path)
        return _system.available_memory() / MB

    return room


@only_on_linux
def test_a_limit_on_a_group_above_the_process_is_found(room_in):
    groups = {
        "slurm": (500, {"anon": 100}),
        "slurm/job": (200, {"anon": 50, "shmem": 10}),
        "slurm/job/step": (None, {"anon": 5}),
    }
    assert room_in("0::/slurm/job/step", "cgroup2", groups) == 140


@only_on_linux
def test_mapped_and_cached_files_are_not_counted_as_used(room_in):
    usage = {"anon": 20, "file": 170, "file_mapped": 170}
    assert room_in("0::/", "cgroup2", {"": (200, usage)}) == 180


@only_on_linux
def test_a_container_finds_its_group_of_version_1_at_the_mount_point(room_in):
    groups = {"": (300, {"total_rss": 100, "total_cache": 150}), "unit": (250, {"total_rss": 90})}
    assert room_in("4:memory:/docker/abc/unit", "cgroup", groups, root="/docker/abc") == 160


@only_on_linux
def test_what_follows_the_neighbour_lists_is_in_the_estimate():
    program = """
        rows = np.random.default_rng(0).random((30_000, 3))
        names = "UMAP", "SpectralEmbedding", "DiffusionMap", "LTSA", "LocalityPreservingProjection"
        models = [getattr(mf, name)(n_neighbors=500) for name in names] + [
            mf.SpectralClustering(affinity="nearest_neighbors", n_neighbors=500),
            mf.Isomap(n_neighbors=500, n_landmarks=10),
            mf.Logmap(patch_size=2000),
        ]
        mf.LTSA().fit(rows[:200])
        cap_address_space(350)  # The lists alone take 180 MB.
        for model in models:
            try:
                model.fit(rows)
            except MemoryError as error:
                print("needs about" in str(error))
    """
    assert output_of(program).split() == ["True"] * 8


@pytest.mark.parametrize(
    "model",
    [mf.DiffusionMap(n_neighbors=399), mf.SpectralEmbedding(60, n_neighbors=30)],
    ids=["many neighbours", "many components"],
)
def test_transform_works_in_blocks_of_bounded_size(model):
    rows = np.random.default_rng(0).random((1_000_000 // model.n_neighbors * 3, 3), np.float32)
    model.fit(rows[:400])
    placed = []
    assert peak_bytes(lambda: placed.append(model.transform(rows))) < 200 * MB
    assert_array_equal(placed[0][-3:], model.transform(rows[-3:]))


def show(model):
    return dir(model), model._repr_html_()


@each_estimator
def test_showing_a_model_builds_no_square_matrix_and_no_index(kind, monkeypatch):
    rows = np.random.default_rng(0).random((40, 4))
    rows[1] = rows[0]
    model = fit(make(kind, perplexity=5), rows, np.arange(40) % 3)
    monkeypatch.setattr(mf._native, "kernels", None)
    read = [getattr(model, name) for name in show(model)[0] if name not in vars(model)]
    assert not any(getattr(value, "shape", ()) == (40, 40) for value in read)
    assert not any(isinstance(value, mf.NearestNeighbors) for value in read)
    assert {"fit", "n_features_in_"} <= set(dir(model))


def test_showing_a_model_of_hashed_columns_does_not_widen_its_axes():
    entries = np.arange(1.0, 61), np.arange(60) % 20 * 10**5, np.arange(0, 61, 2)
    model = mf.PCA(2).fit(sp.csr_array(entries, shape=(30, 2**22)))
    show(model)
    assert peak_bytes(lambda: show(model)) < 5 * MB
    assert model.components_.shape == (2, 2**22)
