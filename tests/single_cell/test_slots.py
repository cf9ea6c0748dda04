"""What `mf.scanpy` stores, against dense oracles."""

import subprocess
import sys

import anndata
import dask.array
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.neighbors import KNeighborsClassifier
from support.cells import cells, path_of_cells

import manifold_fast as mf

MARKED = np.arange(120) % 3 > 0


def separation(layout, labels):
    return KNeighborsClassifier().fit(layout[::3], labels[::3]).score(layout, labels)


@pytest.fixture
def linked():
    return mf.scanpy.neighbors(cells(), n_pcs=10, copy=True)


def stored_as(form, adata, folder):
    dense = adata.X.toarray()
    forms = {"csr": adata.X, "csc": adata.X.tocsc(), "dense": dense}
    adata.X = (forms | {"dask": dask.array.from_array(dense, 150)})[form.removeprefix("backed ")]
    if not form.startswith("backed"):
        return adata
    adata.write_h5ad(folder / "cells.h5ad")
    return anndata.read_h5ad(folder / "cells.h5ad", backed="r")


@pytest.mark.parametrize("chunk_size", [None, 133])
@pytest.mark.parametrize(
    "form", ["csr", "csc", "dense", "dask", "backed csr", "backed csc", "backed dense"]
)
def test_pca_of_the_variable_genes_in_any_storage(form, chunk_size, tmp_path):
    adata = cells()
    adata.var["highly_variable"] = MARKED
    oracle = PCA(6, svd_solver="full")
    scores = oracle.fit_transform(adata.X.toarray()[:, MARKED].astype(float))
    mf.scanpy.pca(adata := stored_as(form, adata, tmp_path), 6, chunk_size=chunk_size)
    assert adata.obsm["X_pca"].dtype == np.float32
    assert_allclose(adata.obsm["X_pca"], scores, atol=1e-4)
    assert_allclose(adata.varm["PCs"][MARKED], oracle.components_.T, atol=1e-5)
    assert not adata.varm["PCs"][~MARKED].any()
    assert_allclose(adata.uns["pca"]["variance"], oracle.explained_variance_, 1e-5)
    assert_allclose(adata.uns["pca"]["variance_ratio"], oracle.explained_variance_ratio_, 1e-5)


@pytest.mark.parametrize("chunk_size", [None, 133])
def test_pca_without_centring_is_the_truncated_svd_of_the_layer(chunk_size):
    adata = cells()
    adata.layers["other"] = other = cells(seed=1).X
    mf.scanpy.pca(
        adata, 4, layer="other", zero_center=False, key_added="svd", chunk_size=chunk_size
    )
    oracle = TruncatedSVD(4, algorithm="arpack")
    assert_allclose(adata.obsm["svd"], oracle.fit_transform(other.astype(float)), atol=1e-4)
    assert_allclose(adata.uns["svd"]["variance_ratio"], oracle.explained_variance_ratio_, 1e-4)


@pytest.mark.parametrize(
    ("options", "n_used"),
    [({"mask_var": None}, 120), ({"use_highly_variable": False}, 120), ({"mask_var": ~MARKED}, 40)],
)
def test_the_mask_can_be_replaced(options, n_used):
    adata = cells()
    adata.var["highly_variable"] = MARKED
    mf.scanpy.pca(adata, **options)
    assert adata.varm["PCs"].any(axis=1).sum() == n_used
    assert adata.obsm["X_pca"].shape[1] == min(50, n_used - 1)


def test_a_bad_value_is_located_in_the_whole_matrix():
    adata = cells()
    adata.X = adata.X.toarray()
    adata.X[300, 7] = np.nan
    with pytest.raises(ValueError, match="NaN at row 300, column 7"):
        mf.scanpy.pca(adata, mask_var=MARKED, chunk_size=100)


@pytest.mark.parametrize(
    ("options", "rows_of"),
    [
        ({}, lambda adata: adata.obsm["X_pca"]),
        ({"n_pcs": 5}, lambda adata: adata.obsm["X_pca"][:, :5]),
        ({"n_pcs": 0}, lambda adata: adata.X.toarray()),
        ({"use_rep": "X", "metric": "cosine"}, lambda adata: adata.X.toarray()),
    ],
)
def test_distances_are_to_the_nearest_other_cells(options, rows_of):
    adata = mf.scanpy.pca(cells(), copy=True)
    mf.scanpy.neighbors(adata, 8, key_added="near", **options)
    distances = cdist(*[rows_of(adata)] * 2, options.get("metric", "euclidean"))
    found = adata.obsp[adata.uns["near"]["distances_key"]]
    assert_allclose(found.data.reshape(-1, 7), np.sort(distances)[:, 1:8], 1e-4)
    assert_allclose(found.data, distances[found.nonzero()], 1e-4)


@pytest.mark.parametrize("init_pos", ["auto", "spectral", "random", "start"])
def test_umap_lays_out_the_stored_graph_and_not_the_representation(linked, init_pos):
    order = np.random.default_rng(0).permutation(linked.n_obs)
    linked.obsp["connectivities"] = sp.triu(
        linked.obsp["connectivities"][order][:, order], 0, "csr"
    )
    linked.obsm["start"] = linked.obsm["X_pca"][order, :2]
    mf.scanpy.umap(linked, init_pos=init_pos)
    assert separation(linked.obsm["X_umap"], linked.obs["type"].to_numpy()[order]) > 0.97


def test_tsne_separates_the_types(linked):
    mf.scanpy.tsne(linked, 10)
    assert separation(linked.obsm["X_tsne"], linked.obs["type"]) == 1


@pytest.mark.parametrize("n_components", [1, 2])
def test_diffmap_has_the_eigenpairs_of_the_transition_matrix(n_components):
    adata = path_of_cells()
    adata.X[200:] += 10 * (n_components - 1)
    mf.scanpy.neighbors(adata)
    mf.scanpy.diffmap(adata, 8)
    weights = adata.obsp["connectivities"].toarray().astype(float)
    kernel = weights / np.outer(*[weights.sum(axis=0)] * 2)
    transitions = kernel / np.sqrt(np.outer(*[kernel.sum(axis=0)] * 2))
    vectors, values = adata.obsm["X_diffmap"], adata.uns["diffmap_evals"]
    assert_allclose(values, np.linalg.eigvalsh(transitions)[:-9:-1], atol=1e-6)
    assert_allclose(transitions @ vectors, vectors * values, atol=1e-5)
    assert_allclose(vectors.T @ vectors, np.eye(8), atol=1e-5)


def test_duplicates_empty_cells_and_subsets_get_finite_coordinates():
    adata = anndata.AnnData(
        sp.vstack([cells().X, *[cells().X[:1]] * 30, 0 * cells().X[:30]], "csr")
    )
    mf.scanpy.neighbors(adata)
    subset = adata[::13].copy()
    assert not subset.obsp["connectivities"].getnnz(axis=1).all()
    for part in adata, subset:
        mf.scanpy.umap(part)
        mf.scanpy.diffmap(part)
        assert np.isfinite(np.hstack([part.obsm["X_umap"], part.obsm["X_diffmap"]])).all()


def test_results_do_not_depend_on_threads_and_survive_a_file(tmp_path):
    original, results = cells(), []
    for n_jobs in 1, 3:
        adata = mf.scanpy.pca(original, copy=True, n_jobs=n_jobs)
        for step in mf.scanpy.neighbors, mf.scanpy.umap, mf.scanpy.tsne, mf.scanpy.diffmap:
            assert step(adata, random_state=np.random.RandomState(0), n_jobs=n_jobs) is None
        results.append(adata)
    assert [*original.obsm, *original.uns] == []
    results[0].write_h5ad(tmp_path / "cells.h5ad")
    read = anndata.read_h5ad(tmp_path / "cells.h5ad")
    for key in "X_pca", "X_umap", "X_tsne", "X_diffmap":
        assert_array_equal(read.obsm[key], results[1].obsm[key])


@pytest.mark.filterwarnings("ignore::anndata.ImplicitModificationWarning")
def test_a_view_is_changed_and_its_parent_is_not():
    view = (parent := cells())[:200]
    mf.scanpy.neighbors(view)
    assert view.obsp["distances"].shape == (200, 200)
    assert view.uns.keys() == {"pca", "neighbors"}
    assert [*parent.obsm, *parent.obsp, *parent.uns] == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda adata: mf.scanpy.pca(adata, 200), "400 cells and 120 genes"),
        (lambda adata: mf.scanpy.pca(adata, layer="counts"), "no layer 'counts'"),
        (lambda adata: mf.scanpy.pca(adata, mask_var="hvg"), r"no var\['hvg'\]"),
        (lambda adata: mf.scanpy.pca(adata, mask_var=[1, 2]), "True or False for each"),
        (lambda adata: mf.scanpy.neighbors(adata, n_pcs=11), "n_pcs=11"),
        (lambda adata: mf.scanpy.neighbors(adata, use_rep="X_scvi"), r"no obsm\['X_scvi'\]"),
        (lambda adata: mf.scanpy.neighbors(adata, method="gauss"), "'method' parameter"),
        (lambda adata: mf.scanpy.umap(adata, neighbors_key="other"), "Run neighbors first"),
        (lambda adata: mf.scanpy.umap(adata, init_pos="paga"), "pl.paga"),
        (lambda adata: mf.scanpy.umap(adata, init_pos="X_pca"), r"\(400, 2\)"),
    ],
)
def test_a_refusal_names_its_cause(linked, call, message):
    with pytest.raises(ValueError, match=message):
        call(linked)


@pytest.mark.slow
def test_neither_scanpy_nor_numba_is_imported():
    program = """if True:
        import sys, anndata, numpy, manifold_fast as mf
        adata = anndata.AnnData(numpy.random.default_rng(0).normal(size=(200, 60)))
        for step in "pca", "neighbors", "umap", "tsne", "diffmap":
            getattr(mf.scanpy, step)(adata)
        mf.scanpy.ingest(adata.copy(), adata)
        assert not {"scanpy", "numba", "umap"} & sys.modules.keys()
    """
    subprocess.run([sys.executable, "-c", program], check=True)
