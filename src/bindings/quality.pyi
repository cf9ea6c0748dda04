from manifold_fast._types import FloatArray, IndexArray

from .neighbors import Table

def rank_targets(
    block: FloatArray,
    points: IndexArray,
    targets: IndexArray,
    n_nearer: IndexArray,
    n_tied: IndexArray,
) -> None: ...
def count_worse_ranks(
    before: FloatArray,
    after: FloatArray,
    points: IndexArray,
    tie_keys: IndexArray,
    weights: FloatArray,
    counts: IndexArray,
    sums: FloatArray,
) -> None: ...
def correlate_ranks(
    before: FloatArray, after: FloatArray, points: IndexArray, correlations: FloatArray
) -> None: ...
def fit_distance_scales(before: FloatArray, after: FloatArray, sums: FloatArray) -> None: ...
def rank_euclidean_targets(
    rows: Table,
    coarse: FloatArray,
    unit: float,
    points: IndexArray,
    targets: IndexArray,
    n_nearer: IndexArray,
    n_tied: IndexArray,
) -> None: ...
