"""Fisher's discriminant and its relatives.

They differ in what they do when the scatter within classes is singular. Each is a few lines on a
`ClassScatters`, which is the same whether it came from tall rows, wide rows, a kernel or a cluster.
"""
