"""Neighbour search, and the one graph type that every method reads."""
