"""A file of any version whose JSON is edited, or whose arrays are swapped, is refused or works."""

import io
import json
import random
import warnings
import zipfile
from contextlib import suppress
from copy import deepcopy
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support.estimators import ESTIMATORS, fit, make

import manifold_fast as mf

# The sanitizers see any read that a wrong number leads a kernel to make.
pytestmark = pytest.mark.kernel

ROWS = np.random.default_rng(0).random((48, 4))
LABELS = np.arange(48) % 3
STORED = {
    f"{path.parent.name}-{path.stem}": path
    for path in sorted((Path(__file__).parent / "models").glob("*/*.mf"))
}
FRESH = {kind.__name__: make(kind, perplexity=8, n_epochs=5) for kind in ESTIMATORS} | {
    "Pipeline": make_pipeline(StandardScaler(), mf.PCA(3), mf.Isomap(n_neighbors=8)),
    "sparse": mf.KNeighborsTransformer(metric="minkowski", p=3, metric_params={"w": np.ones(4)}),
    "kernel": mf.MarginalFisherAnalysis(kernel="rbf"),
}
each_file = pytest.mark.parametrize("name", [*STORED, *FRESH])

STRANGE = [None, True, -1, 0, 1, 3, 1000, 2**40, 0.5, -1e300, {"float": "nan"}, "", "cosine", []]
STRANGE += ["precomputed", {"tuple": [1, 2]}, {"dict": []}, {"array": "0.npy"}]


@cache
def contents(name):
    """The manifest and the arrays of a file."""
    file = STORED.get(name, io.BytesIO())
    if name in FRESH:
        mf.save(fit(FRESH[name], sp.csr_array(ROWS) if name == "sparse" else ROWS, LABELS), file)
    with zipfile.ZipFile(file) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    manifest = json.loads(members.pop("model.json"))
    return manifest, {member: np.load(io.BytesIO(data)) for member, data in members.items()}


def packed(manifest, arrays):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("model.json", json.dumps(manifest))
        for name, array in arrays.items():
            with archive.open(name, "w") as member:
                np.save(member, array)
    return file


def places(tree):
    """Each container in the JSON, with each of its keys."""
    if isinstance(tree, dict | list):
        for key in tree if isinstance(tree, dict) else range(len(tree)):
            yield tree, key
            yield from places(tree[key])


def edit_json(manifest, arrays, dice):
    everywhere = list(places(manifest))
    (container, key), (other, other_key) = dice.choices(everywhere, k=2)
    if dice.random() < 0.15:
        del container[key]
        return f"{key} deleted"
    container[key] = dice.choice(STRANGE) if dice.random() < 0.8 else deepcopy(other[other_key])
    return f"{key} set to {container[key]}"


ARRAY_EDITS = {
    "shorter": lambda array: array[:-1],
    "narrower": lambda array: array[..., :-1],
    "empty": lambda array: array[:0],
    "reversed": lambda array: array[::-1],
    "in column order": np.asfortranarray,
    "zeros": np.zeros_like,
    "negated": lambda array: -array,
    "of another width": lambda array: array.astype(f"{array.dtype.kind}{12 - array.itemsize}"),
    "of two bytes": lambda array: array.astype(f"{array.dtype.kind}2"),
}


def edit_arrays(manifest, arrays, dice):
    name, other = dice.choices(list(arrays), k=2)
    if dice.random() < 0.4 or arrays[name].ndim == 0 or arrays[name].dtype.kind not in "if":
        arrays[name], arrays[other] = arrays[other], arrays[name]
        return f"{name} swapped with {other}"
    edit = dice.choice(list(ARRAY_EDITS))
    arrays[name] = ARRAY_EDITS[edit](arrays[name])
    return f"{name} {edit}"


def answers(model, rows):
    """How many of the methods that take new rows answer for each row. The others must refuse."""
    count = 0
    for method in "transform", "predict", "predict_proba", "novelty", "kneighbors_graph":
        if hasattr(model, method):
            with suppress(ValueError):
                assert getattr(model, method)(rows).shape[0] == len(rows)
                count += 1
    return count


def new_rows(name):
    width = column_counts(contents(name)[0])[0]["n_features_in_"]
    return np.random.default_rng(0).random((9, width))


def try_edit(name, seed):
    manifest, arrays = deepcopy(contents(name)[0]), dict(contents(name)[1])
    dice = random.Random(f"{name} {seed}")
    edit = dice.choice([edit_json, edit_json, edit_arrays])(manifest, arrays, dice)
    try:
        with warnings.catch_warnings(action="ignore"):
            answers(mf.load(packed(manifest, arrays)), new_rows(name))
    except ValueError:
        pass
    except Exception as error:
        error.add_note(f"{name}, seed {seed}: {edit}")
        raise


def column_counts(manifest):
    return [container for container, key in places(manifest) if key == "n_features_in_"]


@each_file
def test_an_edited_file_is_refused_or_works(name):
    assert answers(mf.load(packed(*contents(name))), new_rows(name)) or "Clustering" in name
    for seed in range(12):
        try_edit(name, seed)


@pytest.mark.slow
@each_file
def test_so_are_many_more(name):
    for seed in range(12, 100):
        try_edit(name, seed)


@each_file
def test_a_column_count_that_disagrees_with_the_arrays_is_refused(name):
    manifest, arrays = deepcopy(contents(name)[0]), contents(name)[1]
    state = column_counts(manifest)[0]
    # Clustering keeps nothing that has columns.
    wider = [] if "SpectralClustering" in name else [state["n_features_in_"] + 1]
    for state["n_features_in_"] in [-1, 0, *wider]:
        with pytest.raises(ValueError, match="Cannot load"):
            mf.load(packed(manifest, arrays))
