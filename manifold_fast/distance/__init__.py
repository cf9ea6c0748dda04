"""Methods that keep distances: the given ones, or those along a neighbour graph.

They compose three engines: shortest paths, classical scaling and the majorisation of stress.
"""
