"""Engines of the linear, kernel and tensor methods, which learn a subspace of the features."""
