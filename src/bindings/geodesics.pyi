from manifold_fast._types import FloatArray, IndexArray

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
def multiply_by_squares(
    distances: FloatArray, scale: float, vectors: FloatArray, products: FloatArray
) -> None: ...
def multiply_off_diagonal(
    entries: FloatArray, vectors: FloatArray, products: FloatArray
) -> None: ...
def triangulate(
    offsets: IndexArray,
    columns: IndexArray,
    lengths: FloatArray,
    table: FloatArray,
    scale: float,
    centre: FloatArray,
    axes: FloatArray,
    coordinates: FloatArray,
) -> None: ...
def distance_moments(
    table: FloatArray, scale: float, layout: FloatArray, landmarks: FloatArray, moments: FloatArray
) -> None: ...
