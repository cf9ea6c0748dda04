"""Hand a map to HDBSCAN and a graph to Leiden, and save a picture of their clusters.

pip install igraph
"""

import random

import igraph
import matplotlib.pyplot as plt
from sklearn.cluster import HDBSCAN
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_mutual_info_score

import manifold_fast as mf

X, digits = load_digits(return_X_y=True)
neighbors = mf.neighbor_graph(X, 30)  # One search serves both fits.
umap = mf.UMAP(random_state=0).fit(X, graph=neighbors)

# HDBSCAN needs dense clusters in few dimensions: a map of its own, with min_dist=0.
packed = mf.UMAP(n_neighbors=30, n_components=5, min_dist=0.0, random_state=0)
by_density = HDBSCAN(min_cluster_size=50, copy=True).fit_predict(
    packed.fit_transform(X, graph=neighbors)
)

# Leiden needs no map. It cuts the weighted graph that UMAP laid out.
random.seed(0)  # igraph draws from Python's generator.
edges = umap.graph_.tocoo()
once = edges.row < edges.col
graph = igraph.Graph(len(X), zip(edges.row[once], edges.col[once], strict=True))
by_graph = graph.community_leiden("modularity", edges.data[once], resolution=0.3).membership

figure, axes = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
for ax, name, clusters in zip(axes, ["HDBSCAN", "Leiden"], [by_density, by_graph], strict=True):
    agreement = adjusted_mutual_info_score(digits, clusters)
    print(f"{name:8} {max(clusters) + 1} clusters, adjusted mutual information {agreement:.2f}")
    mf.plot.scatter(umap.embedding_, clusters, ax=ax).set_title(name)

figure.savefig("clustering.png", dpi=130)
print("Saved clustering.png")
