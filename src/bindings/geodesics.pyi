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
def stress_forces(
    targets: FloatArray, scale: float, weights: FloatArray, layout: FloatArray, sums: FloatArray
) -> None: ...
def listed_distances(pairs: IndexArray, layout: FloatArray, distances: FloatArray) -> None: ...
def listed_forces(
    pairs: IndexArray, strengths: FloatArray, layout: FloatArray, forces: FloatArray
) -> None: ...
def minimize_own_stress(
    targets: FloatArray, layout: FloatArray, tolerance: float, max_steps: int, points: FloatArray
) -> None: ...
def unfold(
    ends: IndexArray,
    limits: FloatArray,
    multipliers: FloatArray,
    penalties: FloatArray,
    is_equality: bool,
    offsets: IndexArray,
    columns: IndexArray,
    stiffness: FloatArray,
    tolerance: float,
    max_steps: int,
    layout: FloatArray,
) -> None: ...
def choose_references(
    offsets: IndexArray,
    columns: IndexArray,
    lengths: FloatArray,
    ranks: IndexArray,
    first_rank: int,
    anchors: IndexArray,
    references: IndexArray,
) -> None: ...
def place_by_angles(
    anchors: IndexArray,
    lengths: FloatArray,
    references: IndexArray,
    from_anchor: FloatArray,
    from_point: FloatArray,
    layout: FloatArray,
    placed: FloatArray,
) -> None: ...
