from manifold_fast._types import FloatArray, IndexArray

def label_components(neighbors: IndexArray, labels: IndexArray) -> int: ...
def gram_product(
    offsets: IndexArray,
    columns: IndexArray,
    values: FloatArray,
    vector: FloatArray,
    product: FloatArray,
) -> None: ...
