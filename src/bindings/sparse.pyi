from typing import TypeAlias

from manifold_fast._types import FloatArray, IndexArray

_Parts: TypeAlias = tuple[IndexArray, IndexArray, FloatArray]

def multiply_add(
    parts: _Parts, block: FloatArray, scale: float, shift: float, keep: float, result: FloatArray
) -> None: ...
def breadth_first_order(parts: _Parts, order: IndexArray) -> tuple[int, int]: ...
def permute_square(
    parts: _Parts, order: IndexArray, offsets: IndexArray, columns: IndexArray, values: FloatArray
) -> None: ...

class Factorization:
    def __init__(self, parts: _Parts, transposed: _Parts) -> None: ...
    def peak_bytes(self) -> float: ...
    def factor(self, parts: _Parts, transposed: _Parts) -> None: ...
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
