"""Embeddings that are found by iterative optimisation, and their initialisations."""
