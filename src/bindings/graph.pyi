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
def symmetrize(
    neighbors: IndexArray,
    weights: FloatArray,
    rule: dict[str, float],
    offsets: IndexArray,
    columns: IndexArray,
    values: FloatArray,
) -> None: ...
def calibrate_perplexity(
    distances: FloatArray, perplexities: FloatArray, probabilities: FloatArray
) -> None: ...
def fuzzy_memberships(distances: FloatArray, connectivity: float, weights: FloatArray) -> None: ...
def all_pairs_paths(
    offsets: IndexArray, columns: IndexArray, lengths: FloatArray, distances: FloatArray
) -> None: ...
def paths_from_sources(
    offsets: IndexArray,
    columns: IndexArray,
    lengths: FloatArray,
    sources: IndexArray,
    row_of_vertex: IndexArray,
    distances: FloatArray,
) -> None: ...
def shortest_path_tree(
    offsets: IndexArray,
    columns: IndexArray,
    lengths: FloatArray,
    root: int,
    order: IndexArray,
    parents: IndexArray,
) -> None: ...
def breadth_first_order(
    offsets: IndexArray, columns: IndexArray, values: FloatArray, order: IndexArray
) -> tuple[int, int]: ...
def permute_square(
    offsets: IndexArray,
    columns: IndexArray,
    values: FloatArray,
    order: IndexArray,
    new_offsets: IndexArray,
    new_columns: IndexArray,
    new_values: FloatArray,
) -> None: ...
def refine_order(group_order: IndexArray, groups: IndexArray, order: IndexArray) -> None: ...
