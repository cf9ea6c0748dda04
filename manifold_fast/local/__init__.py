"""Methods that fit each neighbourhood by itself, and then align the fits in one eigenproblem.

`_base` cuts the neighbour graph into pieces that can be aligned, and places new rows. `_rules`
holds the rule of each method, since `LocallyLinearEmbedding` offers them all, and `_alignment`
turns a rule into coordinates.
"""
