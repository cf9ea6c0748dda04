"""Eigensolvers, factorisations, moments and principal axes."""
