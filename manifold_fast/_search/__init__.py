"""Neighbour search, and the one graph type that every method reads.

A `Metric` becomes a `Space` that the kernels know, or else goes to scikit-learn a block at a time.
A `Layout` brings rows to the form in which the kernels read them. `NeighborSearch` builds the
fitting index when it is first asked. Embedders reach it through `find_points`, which merges
duplicates and takes the user's graph; the kNN estimators keep every row.
"""
