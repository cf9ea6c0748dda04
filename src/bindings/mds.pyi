from manifold_fast._types import FloatArray, IndexArray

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
