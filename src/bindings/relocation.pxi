cdef extern from "layout/relocation.hpp" namespace "mf" nogil:
    cdef cppclass Neighborhoods:
        ConstMatrix[int32_t] in_data
        ConstSpan[float] data_weights
        ConstMatrix[int32_t] on_map
        ConstMatrix[float] map_distances
        ConstSpan[float] map_weights

    cdef cppclass Moves:
        ConstSpan[int32_t] points
        ConstMatrix[int32_t] hosts
        ConstMatrix[float] offsets
        ConstSpan[float] radii
        float crowding_weight

    void best_places_ "mf::best_places"(
        ConstMatrix[float], Neighborhoods, Moves, Matrix[float]
    ) except +


def best_places(
    const float[:, ::1] layout,
    const int32_t[:, ::1] in_data,
    const float[::1] data_weights,
    const int32_t[:, ::1] on_map,
    const float[:, ::1] map_distances,
    const float[::1] map_weights,
    const int32_t[::1] movers,
    const int32_t[:, ::1] hosts,
    const float[:, ::1] offsets,
    const float[::1] radii,
    float crowding_weight,
    float[:, ::1] places,
):
    cdef Neighborhoods lists
    cdef Moves moves
    with nogil:
        lists.in_data = const_matrix(in_data)
        lists.data_weights = const_span(data_weights)
        lists.on_map = const_matrix(on_map)
        lists.map_distances = const_matrix(map_distances)
        lists.map_weights = const_span(map_weights)
        moves.points = const_span(movers)
        moves.hosts = const_matrix(hosts)
        moves.offsets = const_matrix(offsets)
        moves.radii = const_span(radii)
        moves.crowding_weight = crowding_weight
        best_places_(const_matrix(layout), lists, moves, matrix(places))
