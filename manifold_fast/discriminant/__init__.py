"""Fisher's discriminant and its relatives.

They differ in what they do when the scatter within classes is singular. Each is a few lines on a
`ClassScatters`, whether that came from tall rows, wide rows, a kernel or a Dask cluster.
"""
