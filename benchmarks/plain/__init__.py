"""Textbook NumPy and SciPy versions of the methods that have no peer, as yardsticks of speed.

A method takes the data, fits, and returns the function that maps new rows. None checks its input
or guards against offsets, copies or disconnected graphs. Neighbours come from scikit-learn.
"""
