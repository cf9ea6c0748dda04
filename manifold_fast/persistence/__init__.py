"""Saved models: JSON and arrays in one zip file, with no pickle.

`_tree` turns a model into that and back. `_schema` holds what was read to the annotations of the
model's class, so that no kernel sees a wrong shape or index. `_archive` owns the file.
"""
