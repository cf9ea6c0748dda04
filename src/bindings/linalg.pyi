from manifold_fast._types import FloatArray, IndexArray

def add_group_sums(
    rows: FloatArray, groups: IndexArray, weights: FloatArray, origin: FloatArray, sums: FloatArray
) -> float: ...
def centre_rows(
    rows: FloatArray, groups: IndexArray, centres: FloatArray, scale: float, result: FloatArray
) -> None: ...
def extend_basis(basis: FloatArray, used: int, vector: FloatArray) -> tuple[float, float]: ...
def multiply_in_tiles(
    left: FloatArray, right: FloatArray, offsets: FloatArray, gemm: object, products: FloatArray
) -> None: ...
def scatter_in_bands(
    rows: FloatArray,
    groups: IndexArray,
    centres: FloatArray,
    scale: float,
    syrk: object,
    squares: FloatArray,
    scatter: FloatArray,
) -> None: ...
def add_column_squares(rows: FloatArray, sums: FloatArray) -> None: ...
def scale_to_unit_length(values: FloatArray, offsets: IndexArray, result: FloatArray) -> None: ...
def project_rows(
    rows: FloatArray, centre: FloatArray, axes: FloatArray, result: FloatArray
) -> None: ...
def graph_scatter(
    rows: FloatArray,
    centre: FloatArray,
    scale: float,
    offsets: IndexArray,
    columns: IndexArray,
    weights: FloatArray,
    is_squared: bool,
    result: FloatArray,
) -> None: ...
def multiply_by_squares(
    distances: FloatArray, scale: float, vectors: FloatArray, products: FloatArray
) -> None: ...
def multiply_off_diagonal(
    entries: FloatArray, vectors: FloatArray, products: FloatArray
) -> None: ...
def barycentric_weights(grams: FloatArray, ridge: float, weights: FloatArray) -> None: ...
def small_eigenpairs(
    matrices: FloatArray, size: int, values: FloatArray, vectors: FloatArray
) -> None: ...
def orthonormalize_vectors(vectors: FloatArray, length: int) -> None: ...
