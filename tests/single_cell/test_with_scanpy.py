"""scanpy's own functions, as the oracle of ours and as the readers of what ours store."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from anndata import AnnData
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import spearmanr
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsTransformer
from support.cells import cells, path_of_cells

import manifold_fast as mf

pytestmark = pytest.mark.slow


@pytest.fixture
def sc():
    import matplotlib.pyplot as plt

    pytest.importorskip("igraph")
    plt.switch_backend("agg")
    yield pytest.importorskip("scanpy")
    plt.close("all")


def leiden(sc, adata, **options):
    sc.tl.leiden(adata, flavor="igraph", n_iterations=2, **options)
    return adata.obs["leiden"]


@pytest.mark.parametrize("key", [None, "other"])
def test_the_slots_hold_what_scanpy_puts_there(sc, key):
    ours, theirs = cells(), cells()
    for adata, pp in (ours, mf.scanpy), (theirs, sc.pp):
        adata.var["highly_variable"] = np.arange(120) > 30
        pp.pca(adata, 8)
        pp.neighbors(adata, 10, 5, key_added=key)
    assert_allclose(ours.obsm["X_pca"], theirs.obsm["X_pca"], atol=2e-3)
    assert_allclose(ours.varm["PCs"], theirs.varm["PCs"], atol=1e-3)
    assert ours.uns["pca"]["params"] == theirs.uns["pca"]["params"]
    assert ours.uns[key or "neighbors"] == theirs.uns[key or "neighbors"]
    assert ours.obsp.keys() == theirs.obsp.keys()
    for name, matrix in theirs.obsp.items():
        assert_allclose(ours.obsp[name].toarray(), matrix.toarray(), atol=1e-2)


def test_pseudotime_from_our_diffmap_is_scanpys(sc):
    ours = mf.scanpy.neighbors(path_of_cells(), 30, copy=True)
    ours.uns["iroot"] = 0
    theirs = sc.tl.diffmap(ours, copy=True)
    mf.scanpy.diffmap(ours)
    for adata in ours, theirs:
        sc.tl.dpt(adata)
    assert_allclose(ours.obs["dpt_pseudotime"], theirs.obs["dpt_pseudotime"], atol=1e-3)
    assert spearmanr(ours.obs["dpt_pseudotime"], ours.obs["time"]).statistic > 0.99
    sc.pl.diffmap(ours, color="dpt_pseudotime", show=False)


def test_paga_finds_the_path_and_starts_our_umap(sc):
    adata = mf.scanpy.neighbors(path_of_cells(), copy=True)
    adata.obs["stage"] = pd.Categorical((np.arange(300) // 50).astype(str))
    sc.tl.paga(adata, "stage")
    assert_array_equal(
        sp.triu(adata.uns["paga"]["connectivities"]).nonzero(), [range(5), range(1, 6)]
    )
    sc.pl.paga(adata, show=False)
    mf.scanpy.umap(adata, init_pos="paga")
    centres = adata.obsm["X_umap"].reshape(6, 50, 2).mean(axis=1)
    places = adata.uns["paga"]["pos"]
    assert np.corrcoef(*((xy - xy.mean(axis=0)).ravel() for xy in (centres, places)))[0, 1] > 0.7


def test_we_ingest_into_scanpys_reference(sc):
    reference, new = cells(), cells(seed=1)
    truth = new.obs.pop("type")
    sc.pp.pca(reference)
    sc.pp.neighbors(reference)
    mf.scanpy.ingest(new, reference, obs="type", embedding_method="pca")
    assert_array_equal(new.obs["type"], truth)
    expected = (new.X - reference.X.mean(axis=0).A) @ reference.varm["PCs"]
    assert_allclose(new.obsm["X_pca"], expected, atol=1e-4)


def test_the_clustering_tutorial_gives_clusters_as_good(sc, data_folder):
    with np.load(data_folder / "cord_blood_rna.npz") as data:
        ours, types = AnnData(sp.csr_matrix(data["counts"])), data["y"]
    sc.pp.normalize_total(ours)
    sc.pp.log1p(ours)
    sc.pp.highly_variable_genes(ours, n_top_genes=400)
    theirs = sc.pp.pca(ours, copy=True)
    sc.pp.neighbors(theirs, transformer=KNeighborsTransformer(n_neighbors=15))
    for step in mf.scanpy.pca, mf.scanpy.neighbors, mf.scanpy.umap, mf.scanpy.tsne:
        step(ours)

    def agreement(adata):
        found = [leiden(sc, adata, resolution=0.5, random_state=seed) for seed in range(3)]
        return np.mean([adjusted_mutual_info_score(types, clusters) for clusters in found])

    assert agreement(ours) > agreement(theirs) - 0.01
    for basis in "umap", "tsne":
        layout, clusters = ours.obsm[f"X_{basis}"], ours.obs["leiden"]
        on_map = KNeighborsClassifier().fit(layout[::2], clusters.iloc[::2])
        assert on_map.score(layout[1::2], clusters.iloc[1::2]) > 0.9
        drawn = getattr(sc.pl, basis)(ours, color="leiden", show=False).collections[0]
        assert_array_equal(drawn.get_offsets(), layout)
    sc.pl.pca_variance_ratio(ours, n_pcs=50, log=True, show=False)
    sc.pl.pca_loadings(ours, show=False)
    sc.tl.dendrogram(ours, "leiden")
