import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier
from support.cells import cells

import manifold_fast as mf


def prepared(adata, **options):
    mf.scanpy.pca(adata, 10, **options)
    mf.scanpy.neighbors(adata, use_rep=options.get("key_added"))
    mf.scanpy.umap(adata)
    return adata


@pytest.fixture
def reference():
    return prepared(cells())


def ingested(new, reference, **options):
    return mf.scanpy.ingest(new, reference, obs="type", inplace=False, **options)


def test_cells_of_one_type_are_centred_by_the_reference_and_land_on_their_type(reference):
    new = cells(seed=1)[::4].copy()
    del new.obs["type"]
    assert mf.scanpy.ingest(new, reference, obs="type") is None
    oracle = PCA(10, svd_solver="full").fit(reference.X.toarray().astype(float))
    assert_allclose(new.obsm["X_pca"], oracle.transform(new.X.toarray()), atol=1e-4)
    assert (new.obs["type"] == "type 0").all()
    assert new.obs["type"].dtype == reference.obs["type"].dtype
    on_map = KNeighborsClassifier().fit(reference.obsm["X_umap"], reference.obs["type"])
    assert (on_map.predict(new.obsm["X_umap"]) == "type 0").all()


def test_genes_are_matched_by_name_in_any_order_case_and_storage(reference, tmp_path):
    new = cells(seed=1)
    extra = cells(seed=2)[:, :30].copy()
    extra.var_names = ["Other"] * 30
    with pytest.warns(UserWarning, match="not unique"):
        wider = anndata.concat([extra, new[:, ::-1]], axis=1)
    wider.var_names = wider.var_names.str.upper()
    wider.write_h5ad(tmp_path / "new.h5ad")
    backed = anndata.read_h5ad(tmp_path / "new.h5ad", backed="r")
    mf.scanpy.ingest(backed, reference, obs="type")
    expected = ingested(new, reference)
    assert_allclose(backed.obsm["X_pca"], expected.obsm["X_pca"], atol=1e-5)
    assert_array_equal(backed.obs["type"], new.obs["type"])


def test_lacking_genes_neither_shrink_the_scores_nor_look_novel(reference):
    new = cells(seed=1)
    with pytest.warns(UserWarning, match="lack 60 of the 120 genes"):
        found = ingested(new[:, ::2].copy(), reference)
    full, part = ingested(new, reference).obsm["X_pca"][:, :3], found.obsm["X_pca"][:, :3]
    assert np.linalg.norm(part - full) < 0.3 * np.linalg.norm(full)
    assert_allclose(part.std(axis=0), full.std(axis=0), 0.1)
    assert (found.obs["type"] == new.obs["type"]).mean() > 0.99
    assert found.obs["novelty"].mean() < 0.6


def test_an_unknown_type_is_novel_and_a_doublet_is_doubtful():
    known = cells(n_types=5)
    reference = prepared(known[known.obs["type"] != "type 4"].copy())
    new = ingested(cells(n_types=5, seed=1), reference)
    assert np.median(new.obs["novelty"][4::5]) > 0.95
    assert np.median(new.obs["novelty"][::5]) < 0.7
    doublets = anndata.AnnData((new.X[::5] + new.X[1::5]) / 2, var=new.var)
    assert ingested(doublets, reference).obs["type_confidence"].mean() < 0.9
    assert new.obs["type_confidence"].iloc[::5].min() > 0.99


def test_novelty_is_even_on_familiar_cells_and_sees_genes_that_the_reference_never_expresses():
    reference, new = cells(300, 600), cells(300, 600, seed=1)
    for adata in reference, new:
        adata.X = adata.X.toarray() * (np.arange(600) >= 20)
    new.X[:20, :20] = 3
    mf.scanpy.neighbors(reference)
    novelty = ingested(new, reference, embedding_method="pca").obs["novelty"].to_numpy()
    assert novelty[:20].min() > 0.98
    assert_allclose(np.quantile(novelty[20:], [0.25, 0.5, 0.75]), [0.25, 0.5, 0.75], atol=0.12)


def test_unlabelled_cells_do_not_win_the_vote(reference):
    reference.obs.loc[reference.obs_names[np.arange(400) % 3 > 0], "type"] = np.nan
    reference.obs.loc[reference.obs["type"] == "type 3", "type"] = np.nan
    truth = (new := cells(seed=1)).obs["type"]
    found = ingested(new, reference, k=30).obs
    assert (found["type"] == truth)[truth != "type 3"].all()
    assert found["type"][truth == "type 3"].isna().all()
    assert found["type_confidence"][truth == "type 3"].max() == 0


@pytest.mark.parametrize("space", ["X", "X_latent", "other_pca", "layer"])
def test_the_representation_is_that_of_the_references_graph(space):
    reference, new = cells(), cells(seed=1)
    for adata in reference, new:
        adata.layers["log"], adata.obsm["X_latent"] = adata.X, adata.X[:, :80].toarray()
        adata.X = adata.X if space in ("X", "other_pca") else 0 * adata.X
    if space.startswith("X"):
        mf.scanpy.neighbors(reference, use_rep=space)
    else:
        prepared(reference, **({"layer": "log"} if space == "layer" else {"key_added": space}))
    found = ingested(new, reference, embedding_method=())
    assert_array_equal(found.obs["type"], new.obs["type"])


def test_a_refusal_names_its_cause_and_changes_nothing(reference):
    new = cells(seed=1)
    with pytest.raises(ValueError, match=r"no \['leiden'\]"):
        mf.scanpy.ingest(new, reference, obs=["type", "leiden"])
    new.var_names = [f"ENSG{i}" for i in range(120)]
    with pytest.raises(ValueError, match="same kind of names"):
        mf.scanpy.ingest(new, reference)
    new.var_names = pd.Index(["Gene1", *reference.var_names[1:]])
    with pytest.raises(ValueError, match="var_names_make_unique"):
        mf.scanpy.ingest(new, reference)
    reference.obsm["X_harmony"] = reference.obsm["X_pca"]
    mf.scanpy.neighbors(reference, use_rep="X_harmony")
    with pytest.raises(ValueError, match="which the new cells lack"):
        mf.scanpy.ingest(new, reference)
    assert not new.obsm
    assert list(new.obs) == ["type"]
