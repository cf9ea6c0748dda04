"""Neighbour embedders that release 0.1.0 saved under other options than the defaults.

Each file's name says which. Beside it are some new rows, and what that release made of them.
"""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import manifold_fast as mf

FOLDER = Path(__file__).parent / "models" / "options_v1"
# These descend in single precision, and stop a little elsewhere under other rounding.
SHARES = {"TSNE": 1e-3, "SNE": 1e-3, "UMAP": 1e-4, "LargeVis": 1e-4}


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.mf")), ids=lambda path: path.stem)
def test_it_gives_its_stored_results_and_saves_again(path, tmp_path):
    stored = dict(np.load(path.with_suffix(".npz")))
    new, share = stored.pop("new"), SHARES.get(path.stem.split("-")[0], 1e-5)
    mf.save(mf.load(path), tmp_path / "again.mf")
    for model in mf.load(path), mf.load(tmp_path / "again.mf"):
        for name, expected in stored.items():
            found = getattr(model, name) if name.endswith("_") else getattr(model, name)(new)
            assert_allclose(found, expected, rtol=0, atol=share * np.ptp(expected), err_msg=name)


def test_an_unfitted_model_needs_no_migration():
    model = mf.load(FOLDER / "unfitted" / "UMAP.mf")
    assert model.get_params() == mf.UMAP(n_neighbors=7).get_params()


@pytest.mark.parametrize("name", ["LargeVis-perplexity", "TSNE-dof", "UMAP-connectivity"])
def test_it_can_be_updated(name, tmp_path):
    model, new = mf.load(FOLDER / f"{name}.mf"), np.load(FOLDER / f"{name}.npz")["new"]
    before = model.embedding_.copy()
    mf.save(model.update(new), tmp_path / "updated.mf")
    model = mf.load(tmp_path / "updated.mf")
    assert_allclose(model.embedding_, np.r_[before, model.transform(new)], rtol=0, atol=0)
