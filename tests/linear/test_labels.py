import numpy as np
import pandas as pd
import polars as pl
import pytest

from manifold_fast._input.labels import encode_labels


@pytest.mark.parametrize(
    "y",
    [
        [7, -1, 3, 7],
        [7.0, np.nan, 3.0, 7.0],
        ["b", -1, "a", "b"],
        ["b", np.nan, "a", "b"],
        np.array(["b", -1, "a", "b"], dtype=object),
        pd.Categorical(["b", None, "a", "b"]),
        pd.Series(["b", None, "a", "b"], dtype="string"),
        pd.Series([7, None, 3, 7], dtype="Int64"),
        pl.Series(["b", None, "a", "b"]),
    ],
)
def test_unlabelled_rows(y):
    classes, codes = encode_labels(y, 4, allow_unlabelled=True)
    assert len(classes) == 2
    assert codes.tolist() == [1, -1, 0, 1]


def test_minus_one_is_a_class_when_all_rows_are_labelled():
    assert encode_labels([1, -1, 1], 3)[0].tolist() == [-1, 1]


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (None, "requires y"),
        ([0, 1], "inconsistent"),
        ([0, 1, np.nan], "row 2"),
        ([0, 0.5, 1], "continuous"),
        (pd.Series([(0, 1), (1, 1), (0, 1)]), "holds sequences"),
        (np.array([0, "a", 1], dtype=object), "mixes"),
    ],
)
def test_refusals(y, message):
    with pytest.raises(ValueError, match=message):
        encode_labels(y, 3)
