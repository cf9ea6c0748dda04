"""Validation of what users pass: rows, labels, parameters and precomputed matrices."""
