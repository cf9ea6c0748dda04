from manifold_fast._types import FloatArray, IndexArray

def label_components(neighbors: IndexArray, labels: IndexArray) -> int: ...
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
