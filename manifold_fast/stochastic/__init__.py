"""Neighbour embeddings: points attract their neighbours and repel the rest.

Each method is four stages: neighbours, affinities, a start and an optimiser. t-SNE and SNE sum
the repulsion over all pairs. UMAP and LargeVis sample it, in one engine under two force laws.
"""
