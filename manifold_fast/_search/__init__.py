"""Neighbour search, and the one graph type that every method reads.

A `Metric` becomes a `Space` that the kernels know, or else goes to scikit-learn a block at a time.
`NeighborSearch` builds the fitting index when it is first asked. Embedders reach it through
`find_points`, which merges copies and takes the user's graph; the kNN estimators keep every row.
"""
