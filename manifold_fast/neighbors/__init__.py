"""The kNN estimators, which keep every training row and search them."""
