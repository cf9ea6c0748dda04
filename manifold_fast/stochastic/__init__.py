"""Neighbour embeddings: points attract their neighbours and repel the rest.

Each method is four stages: neighbours, affinities, an initialisation and an optimiser. t-SNE and
SNE sum the repulsion over all pairs. UMAP, LargeVis and PaCMAP estimate it by sampling.
"""
