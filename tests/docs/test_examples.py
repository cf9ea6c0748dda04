"""The examples that hand our results to other libraries."""

import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from sklearn.metrics import adjusted_mutual_info_score

pytestmark = pytest.mark.slow


@pytest.fixture
def run(tmp_path, monkeypatch):
    def variables_of(name, *packages):
        for package in packages:
            pytest.importorskip(package)
        return runpy.run_path(Path(__file__).parents[2] / "examples" / name)

    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    yield variables_of
    plt.close("all")


def test_hdbscan_and_leiden_find_the_digits(run):
    found = run("clustering.py", "igraph")
    for clusters in found["by_density"], found["by_graph"]:
        assert adjusted_mutual_info_score(found["digits"], clusters) > 0.85


def test_harmony_mixes_the_batches(run):
    mixing = run("batch_correction.py", "scanpy", "harmonypy")["mixing"]
    assert mixing["X_pca"] < 0.15
    assert mixing["X_harmony"] > 0.4
