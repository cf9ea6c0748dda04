"""Eigensolvers, factorisations and kernel matrices."""
