# cython: boundscheck=False, wraparound=False, initializedcheck=False
# cython: auto_pickle=False, binding=False, freethreading_compatible=True
"""The C++ kernels, bound to Python: typed memoryviews in, the GIL released, no logic.

Callers allocate the results, and answer for the shapes and index ranges of what they pass.
"""

include "views.pxi"
include "base.pxi"
include "linalg.pxi"
include "sparse.pxi"
include "neighbors.pxi"
include "graph.pxi"
include "local.pxi"
include "global_term.pxi"
include "tsne.pxi"
include "negative_sampling.pxi"
include "relocation.pxi"
include "mds.pxi"
include "mvu.pxi"
include "quality.pxi"
