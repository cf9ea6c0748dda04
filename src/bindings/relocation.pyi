from manifold_fast._types import FloatArray, IndexArray

def best_places(
    layout: FloatArray,
    in_data: IndexArray,
    data_weights: FloatArray,
    on_map: IndexArray,
    map_distances: FloatArray,
    map_weights: FloatArray,
    movers: IndexArray,
    hosts: IndexArray,
    offsets: FloatArray,
    radii: FloatArray,
    crowding_weight: float,
    places: FloatArray,
) -> None: ...
