from manifold_fast._types import FloatArray, IndexArray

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
