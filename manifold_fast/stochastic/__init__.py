"""Neighbour embeddings: points attract their neighbours and repel the rest.

Each method is four stages: neighbours, affinities (`_affinities`, or `_fuzzy_graph` for UMAP), a
start (`_starts`) and an optimiser. t-SNE and SNE sum the repulsion over all pairs, in `_tsne_*` and
`_sne_cost`, and place new rows with `_fixed_map`. UMAP and LargeVis sample it, in
`_sampled_forces`, under two force laws.
"""
