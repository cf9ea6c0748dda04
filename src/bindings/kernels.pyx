# cython: boundscheck=False, wraparound=False, initializedcheck=False
# cython: auto_pickle=False, binding=False
"""The C++ kernels, bound to Python: typed memoryviews in, the GIL released, no logic.

Callers allocate the results, and answer for the shapes and index ranges of what they pass.
"""

include "views.pxi"
include "parallel.pxi"
include "input.pxi"
include "neighbors.pxi"
include "graph.pxi"
include "affinity_graph.pxi"
include "geodesics.pxi"
include "sparse.pxi"
include "local.pxi"
include "stress.pxi"
include "unfolding.pxi"
include "sne.pxi"
include "sampled.pxi"
include "quality.pxi"
