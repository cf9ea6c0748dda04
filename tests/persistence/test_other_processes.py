"""Models open in another process, on another instruction set, and in every later release.

``models/`` holds one small model of each class in each format, with what it made of `NEW`. Never
rewrite those files. Running this file, with `tests` on PYTHONPATH, adds the missing ones.
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.estimators import ESTIMATORS, apply, fit, make

import manifold_fast as mf
from manifold_fast import _native
from manifold_fast.persistence._archive import FORMAT_VERSION

HERE = Path(__file__).parent
steps = np.arange(48.0)
ROWS = np.c_[np.cos(steps / 20), np.sin(steps / 20), steps * 0.618 % 1, np.sin(steps) / 50]
LABELS = np.arange(48) // 16
NEW = ROWS[::4] + 0.02


def fitted(kind):
    return fit(make(kind, perplexity=8), ROWS, LABELS)


def assert_same_placement(name, result, expected):
    # These descend in single precision, and stop a little elsewhere under other rounding.
    share = {"TSNE": 1e-3, "SNE": 1e-3, "UMAP": 1e-4, "LargeVis": 1e-4, "PaCMAP": 1e-4}.get(
        name, 1e-5
    )
    assert_allclose(result, expected, rtol=0, atol=share * np.ptp(expected), err_msg=name)


@pytest.mark.parametrize(
    "path", sorted(HERE.glob("models/v*/*.mf")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_a_model_from_each_format_still_works(path):
    assert_same_placement(path.stem, apply(mf.load(path), NEW), np.load(path.with_suffix(".npy")))


def test_each_class_has_a_stored_model_in_the_current_format():
    stored = {path.stem for path in HERE.glob(f"models/v{FORMAT_VERSION}/*.mf")}
    assert stored == {kind.__name__ for kind in ESTIMATORS}


@pytest.mark.parametrize("other_set", _native.runnable_instruction_sets())
def test_another_process_places_rows_alike(other_set, tmp_path):
    models = {kind.__name__: fitted(kind) for kind in ESTIMATORS}
    for name, model in models.items():
        mf.save(model, tmp_path / f"{name}.mf")
    np.save(tmp_path / "new", NEW)
    program = """
import sys, pathlib, numpy as np, manifold_fast as mf
from support.estimators import apply
folder = pathlib.Path(sys.argv[1])
for path in folder.glob("*.mf"):
    np.save(path.with_suffix(".npy"), apply(mf.load(path), np.load(folder / "new.npy")))
"""
    environment = {
        "MANIFOLD_FAST_ISA": other_set,
        "PYTHONPATH": os.pathsep.join(map(str, HERE.parents[:2])),
    }
    subprocess.run(
        [sys.executable, "-c", program, tmp_path], env=os.environ | environment, check=True
    )
    for name, model in models.items():
        result, expected = np.load(tmp_path / f"{name}.npy"), apply(model, NEW)
        assert_same_placement(name, result, expected)
        if other_set == _native.instruction_set:
            assert_array_equal(result, expected, err_msg=name)


if __name__ == "__main__":
    folder = HERE / "models" / f"v{FORMAT_VERSION}"
    folder.mkdir(exist_ok=True)
    for kind in ESTIMATORS:
        if not (path := folder / f"{kind.__name__}.mf").exists():
            mf.save(model := fitted(kind), path)
            np.save(path.with_suffix(".npy"), apply(model, NEW))
