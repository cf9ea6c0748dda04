from manifold_fast._types import FloatArray, IndexArray

def sum_groups(
    layout: FloatArray, groups: IndexArray, shares: FloatArray, sums: FloatArray
) -> None: ...
def add_group_gradients(
    layout: FloatArray,
    groups: IndexArray,
    shares: FloatArray,
    centroids: FloatArray,
    group_gradients: FloatArray,
    reach: float,
    gradients: FloatArray,
) -> None: ...
