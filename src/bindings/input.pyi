from manifold_fast._types import FloatArray, IndexArray

def first_nonfinite(values: FloatArray) -> int: ...
def first_copies(rows: FloatArray, first: IndexArray) -> None: ...
def first_sparse_copies(
    offsets: IndexArray, columns: IndexArray, values: FloatArray, first: IndexArray
) -> None: ...
def add_group_sums(
    rows: FloatArray, groups: IndexArray, weights: FloatArray, origin: FloatArray, sums: FloatArray
) -> float: ...
def centre_rows(
    rows: FloatArray, groups: IndexArray, centres: FloatArray, scale: float, result: FloatArray
) -> None: ...
def project_rows(
    rows: FloatArray, centre: FloatArray, axes: FloatArray, result: FloatArray
) -> None: ...
def group_scatter(
    rows: FloatArray,
    groups: IndexArray,
    centres: FloatArray,
    scale: float,
    in_single: bool,
    result: FloatArray,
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
def scan_square(square: FloatArray, relative: float, floors: FloatArray) -> tuple[int, bool]: ...
