"""Gower's distance on mixed tables, against its definition."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import manifold_fast as mf

SIZES = ["S", "M", "L"]


def table(n, seed=0):
    """Four groups that show in every kind of column, with a tenth of the cells missing."""
    rng, groups = np.random.default_rng(seed), np.arange(n) % 4
    noisy = lambda: np.where(rng.random(n) < 0.9, groups, rng.integers(0, 4, n))  # noqa: E731
    frame = pd.DataFrame(
        {
            "income": 1e4 * (groups + 0.3 * rng.normal(size=n)),
            "children": pd.array(noisy(), "Int64"),
            "town": np.array(["Oslo", "Lima", "=1+1", "Pune"])[noisy()],
            "code": pd.Categorical(noisy() * 100),
            "size": pd.Categorical(np.array(SIZES)[noisy() % 3], SIZES, ordered=True),
            "member": pd.array(noisy() > 1, "boolean"),
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(groups + rng.random(n), "D"),
            "wait": pd.to_timedelta(rng.integers(0, 99, n), "s"),
            "constant": 0.1,
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.1), groups


def by_definition(queries, rows, weights):
    sums, totals = np.zeros((2, len(queries), len(rows)))
    for name, weight in zip(rows, weights, strict=True):
        both = pd.concat([queries[name], rows[name]], ignore_index=True)
        if name in ("town", "code"):
            values = pd.factorize(both)[0] * 1.0
        elif name == "size":
            values = both.cat.codes.to_numpy(float)
        elif name in ("seen", "wait"):
            values = (both - both.min()).dt.total_seconds().to_numpy()
        else:
            values = both.to_numpy(float, na_value=np.nan)
        left, right = np.split(np.where(both.isna(), np.nan, values), [len(queries)])
        gaps = np.abs(left[:, None] - right)
        spread = 1 if name in ("town", "code") else np.nanmax(right) - np.nanmin(right) or 1
        sums += weight * np.nan_to_num(np.minimum(gaps / spread, 1))
        totals += weight * ~np.isnan(gaps)
    return np.where(totals > 0, sums / np.maximum(totals, 1e-300), 1)


@pytest.mark.parametrize("weights", [None, [3, 1, 0, 2, 1, 1, 0.5, 1, 1]])
@pytest.mark.parametrize("algorithm", ["auto", "approximate"])
def test_neighbours_follow_the_definition(instruction_set, algorithm, weights):
    (rows, _), (queries, _) = table(2000), table(100, seed=1)
    queries.loc[0, "town"], queries.loc[1, "income"], queries.loc[2] = "Kyiv", 1e9, None
    model = mf.NearestNeighbors(
        metric="gower", algorithm=algorithm, metric_params=weights and {"w": weights}
    ).fit(rows)
    own = by_definition(rows[:100], rows, weights or [1] * 9)
    np.fill_diagonal(own, np.inf)
    for (found, indices), expected in [
        (model.kneighbors(queries), by_definition(queries, rows, weights or [1] * 9)),
        (model.kneighbors(), own),
    ]:
        assert_allclose(found[:100], np.take_along_axis(expected, indices[:100], 1), 0, 1e-9)
        recall = np.mean(found[:100] <= np.sort(expected, axis=1)[:, 4:5] + 1e-9)
        assert recall == 1 if algorithm == "auto" else recall > 0.98


def test_every_container_gives_the_same_graph():
    import polars as pl  # ThreadSanitizer, which imports this file, cannot load it.

    frame = table(200)[0].drop(columns=["code", "size"])
    frame["seen"] = frame["seen"].dt.floor("D")
    expected = mf.neighbor_graph(frame, 5, metric="gower")
    days = [None if pd.isna(one) else date(one.year, one.month, one.day) for one in frame["seen"]]
    polars = pl.from_pandas(frame)
    for other in (
        polars,
        polars.with_columns(pl.col("town").cast(pl.Categorical), pl.col("seen").cast(pl.Date)),
        frame.assign(seen=frame["seen"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
        frame.assign(seen=days, town=frame["town"].astype("category")),
        frame.convert_dtypes(),
        frame.to_numpy(object),
        frame.to_numpy(object).tolist(),
    ):
        assert_allclose(mf.neighbor_graph(other, 5, metric="gower").distances, expected.distances)


@pytest.mark.parametrize("kind", [mf.UMAP, mf.TSNE, mf.Isomap, mf.MDS, mf.SpectralEmbedding])
def test_maps_of_a_table_place_new_rows_and_are_saved(kind, tmp_path):
    (rows, groups), (new, new_groups) = table(300), table(80, seed=1)
    model = kind(metric="gower").fit(rows)
    mf.save(model, tmp_path / "model.mf")
    model = mf.load(tmp_path / "model.mf")
    assert_allclose(model.transform(rows), model.embedding_, atol=1e-6 * model.embedding_.std())
    classifier = mf.KNeighborsClassifier().fit(model.embedding_, groups)
    assert classifier.score(model.transform(new), new_groups) > 0.85
    assert mf.trustworthiness(rows, model.embedding_, metric="gower") > 0.8
    assert_array_equal(model.transform(new[3:4]), model.transform(new)[3:4])


def test_the_inverse_has_the_kinds_of_the_columns():
    rows, groups = table(400)
    model = mf.UMAP(metric="gower", random_state=0).fit(rows)
    centre = np.median(model.embedding_[groups == 1], axis=0)
    income, _, town, code, size, _, seen, wait, constant = model.inverse_transform([centre])[0]
    assert (town, code, size, constant) == ("Lima", "100", "M", pytest.approx(0.1))
    assert 5e3 < income < 1.5e4
    assert seen.date() == date(2020, 1, 2)
    assert timedelta(0) < wait < timedelta(seconds=99)


def test_refusals_name_the_cause():
    rows = table(50)[0]
    model = mf.NearestNeighbors(metric="gower").fit(rows)
    with pytest.raises(ValueError, match=r"Column 'income' of X held a number .* 'n/a'"):
        model.kneighbors(rows.assign(income="n/a"))
    with pytest.raises(ValueError, match="Column 'size' of X has 'XL'"):
        model.kneighbors(rows.assign(size="XL"))
    with pytest.raises(ValueError, match="infinity at row 0"):
        model.kneighbors(rows.assign(income=np.inf))
    with pytest.raises(ValueError, match="2 weights, but the data has 9"):
        mf.neighbor_graph(rows, 2, metric="gower", metric_params={"w": [1, 2]})
    with pytest.raises(ValueError, match='cannot take metric="gower"'):
        mf.LocalityPreservingProjection(metric="gower").fit(rows)


def test_many_rows_at_distance_zero_cost_no_more_than_others(monkeypatch):
    from manifold_fast._search import duplicates

    measure, n_pairs = duplicates.pairwise_distances, []

    def counted(left, right, *arguments):
        n_pairs.append(len(left) * len(right))
        return measure(left, right, *arguments)

    monkeypatch.setattr(duplicates, "pairwise_distances", counted)
    X = np.random.default_rng(0).random((3000, 3))
    X[1500:, :2] = X[:1500, :2]
    umap = mf.UMAP(metric="gower", metric_kwds={"w": [1, 1, 0]}, n_epochs=1).fit(X)
    assert_array_equal(umap.embedding_[1500:], umap.embedding_[:1500])
    assert 0 < sum(n_pairs) < 3000**2 / 10
