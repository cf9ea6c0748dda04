"""Methods that keep distances: the given ones, or those along a neighbour graph.

They compose four engines: shortest paths (`_geodesics`, with `_joining` for a graph in pieces),
classical scaling (`_scaling`), the majorisation of stress (`_stress`) and `_unfolding`.
"""
