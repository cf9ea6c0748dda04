"""Embeddings that solve an eigenproblem, and their out-of-sample extensions."""
