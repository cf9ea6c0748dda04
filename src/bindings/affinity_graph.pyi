from manifold_fast._types import FloatArray, IndexArray

def symmetrize(
    neighbors: IndexArray,
    weights: FloatArray,
    rule: dict[str, float],
    offsets: IndexArray,
    columns: IndexArray,
    values: FloatArray,
) -> None: ...
def group_points(
    offsets: IndexArray, columns: IndexArray, values: FloatArray, groups: IndexArray
) -> int: ...
def contract_groups(
    offsets: IndexArray,
    columns: IndexArray,
    values: FloatArray,
    groups: IndexArray,
    coarse_offsets: IndexArray,
    coarse_columns: IndexArray,
    coarse_values: FloatArray,
) -> None: ...
