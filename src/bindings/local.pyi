from manifold_fast._types import FloatArray, IndexArray

def dense_grams(
    points: FloatArray, centres: FloatArray, neighbors: IndexArray, scale: float, grams: FloatArray
) -> None: ...
def sparse_grams(
    offsets: IndexArray,
    columns: IndexArray,
    values: FloatArray,
    centre_offsets: IndexArray,
    centre_columns: IndexArray,
    centre_values: FloatArray,
    n_features: int,
    neighbors: IndexArray,
    scale: float,
    grams: FloatArray,
) -> None: ...

class Alignment:
    def __init__(self, patches: IndexArray, offsets: IndexArray) -> None: ...
    def assemble(
        self, vectors: FloatArray, complement: bool, columns: IndexArray, values: FloatArray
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
