"""Graphs of neighbours: their weights, components, Laplacians, coarser forms and shortest paths."""
