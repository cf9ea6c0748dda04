"""Functions on arrays that several methods share. They know nothing of estimators."""
