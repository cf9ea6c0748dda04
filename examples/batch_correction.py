"""Hand principal components to Harmony, map the corrected cells, and save a picture.

pip install scanpy harmonypy
"""

import harmonypy
import matplotlib.pyplot as plt
import numpy as np
import scanpy as sc

import manifold_fast as mf

# 700 blood cells (10x Genomics; Zheng et al., 2017). Half get a simulated batch effect.
adata = sc.datasets.pbmc68k_reduced()
rng = np.random.default_rng(0)
is_shifted = rng.random(adata.n_obs) < 0.5
adata.X[is_shifted] += rng.normal(0, 0.25, adata.n_vars)
adata.obs["batch"] = np.where(is_shifted, "second", "first")

mf.scanpy.pca(adata, 20, mask_var=None)
harmony = harmonypy.run_harmony(adata.obsm["X_pca"], adata.obs, "batch", verbose=False)
adata.obsm["X_harmony"] = harmony.Z_corr

figure, axes = plt.subplots(2, 2, figsize=(10, 7), layout="constrained")
mixing = {}
for row, key in zip(axes, ["X_pca", "X_harmony"], strict=True):
    mf.scanpy.neighbors(adata, use_rep=key)
    mf.scanpy.umap(adata)
    cell, neighbor = adata.obsp["distances"].nonzero()
    mixing[key] = np.mean(is_shifted[cell] != is_shifted[neighbor])
    print(f"{key:10} {mixing[key]:.0%} of neighbours are from the other batch")
    for ax, column in zip(row, ["batch", "bulk_labels"], strict=True):
        sc.pl.umap(adata, color=column, title=f"{key}: {column}", size=25, ax=ax, show=False)

figure.savefig("batch_correction.png", dpi=130)
print("Saved batch_correction.png")
