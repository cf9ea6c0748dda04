"""Diffusion maps and charting."""

import numpy as np
import scipy.sparse as sp
from scipy.linalg import block_diag
from scipy.sparse.linalg import eigsh
from sklearn.mixture import GaussianMixture

from benchmarks.generated import Generated
from benchmarks.plain.shared import Map, barycentric_map, dense, mean_map, ridged, search, top


def diffusion_map(data: Generated) -> Map:
    n = len(data.y)
    index = search(data, n - 1 if n <= 1000 else 64)
    kernel = sp.csr_array(index.kneighbors_graph(mode="distance"), dtype=np.float64)
    kernel.data = np.exp(-((kernel.data / np.median(kernel.data[9 :: index.n_neighbors])) ** 2))
    kernel = kernel.maximum(kernel.T) + sp.eye_array(n)
    for power in (-1, -0.5):
        scales = sp.diags_array(kernel.sum(axis=1) ** power)
        kernel = scales @ kernel @ scales
    values, vectors = eigsh(kernel, 3, which="LA", tol=1e-8)
    return mean_map(index, scales @ vectors[:, :2] * values[:2])


def placing_by_mean(data: Generated) -> Map:
    """Nyström's extension of any layout, over as many neighbours as Laplacian eigenmaps take."""
    return mean_map(search(data, min(len(data.y) // 10, 100)), dense(data.X[:, :2]))


def charting(data: Generated) -> Map:
    X = dense(data.X).astype(np.float64)
    mixture = GaussianMixture(min(20, len(X) // 12), max_iter=30, reg_covar=1e-3, random_state=0)
    shares = mixture.fit(X).predict_proba(X).T[:, :, None]
    axes = np.linalg.eigh(mixture.covariances_)[1][:, :, -2:]
    local = np.concatenate([(X - mixture.means_[:, None]) @ axes, np.ones_like(shares)], axis=2)
    basis = np.hstack(tuple(shares * local))
    sizes = ridged(block_diag(*(shares * local).mT @ local), 1e-9)
    return barycentric_map(data, search(data, 12), basis @ top(basis.T @ basis, 3, sizes)[:, 1:])
