from manifold_fast._types import FloatArray, IndexArray

def multiply_add(
    offsets: IndexArray,
    columns: IndexArray,
    values: FloatArray,
    block: FloatArray,
    scale: float,
    shift: float,
    keep: float,
    result: FloatArray,
) -> None: ...

class Factorization:
    def __init__(
        self,
        offsets: IndexArray,
        columns: IndexArray,
        values: FloatArray,
        transposed_offsets: IndexArray,
        transposed_columns: IndexArray,
        transposed_values: FloatArray,
    ) -> None: ...
    def peak_bytes(self) -> float: ...
    def factor(
        self,
        offsets: IndexArray,
        columns: IndexArray,
        values: FloatArray,
        transposed_offsets: IndexArray,
        transposed_columns: IndexArray,
        transposed_values: FloatArray,
    ) -> None: ...
    def solve(self, block: FloatArray, transpose: bool, result: FloatArray) -> None: ...

def multiply_into_dense(
    left_offsets: IndexArray,
    left_columns: IndexArray,
    left_values: FloatArray,
    right_offsets: IndexArray,
    right_columns: IndexArray,
    right_values: FloatArray,
    product: FloatArray,
) -> None: ...
def multiply_by_dense(
    offsets: IndexArray,
    columns: IndexArray,
    values: FloatArray,
    right: FloatArray,
    product: FloatArray,
) -> None: ...
def gram_product(
    offsets: IndexArray,
    columns: IndexArray,
    values: FloatArray,
    vector: FloatArray,
    product: FloatArray,
) -> None: ...
def transpose_entries(
    offsets: IndexArray,
    columns: IndexArray,
    values: FloatArray,
    cursors: IndexArray,
    new_columns: IndexArray,
    new_values: FloatArray,
) -> None: ...
def sparse_column_squares(
    offsets: IndexArray,
    columns: IndexArray,
    values: FloatArray,
    centre: FloatArray,
    sums: FloatArray,
) -> None: ...
def count_columns(columns: IndexArray, counts: IndexArray) -> None: ...
def add_sparse_group_sums(
    offsets: IndexArray,
    columns: IndexArray,
    values: FloatArray,
    groups: IndexArray,
    weights: FloatArray,
    origin: FloatArray,
    sums: FloatArray,
) -> float: ...
def add_half_scatter(
    offsets: IndexArray,
    columns: IndexArray,
    values: FloatArray,
    origin: FloatArray,
    scale: float,
    half: FloatArray,
) -> None: ...
