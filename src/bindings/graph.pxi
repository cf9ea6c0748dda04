cdef extern from "graph/components.hpp" namespace "mf" nogil:
    Index label_components_ "mf::label_components"(ConstMatrix[int32_t], Span[int32_t]) except +


def label_components(const int32_t[:, ::1] neighbors, int32_t[::1] labels):
    cdef Index count
    with nogil:
        count = label_components_(const_matrix(neighbors), span(labels))
    return count


cdef extern from "graph/coarsen.hpp" namespace "mf" nogil:
    Index group_points_ "mf::group_points"(SparseRows[float], Span[int32_t]) except +
    void contract_groups_ "mf::contract_groups"(
        SparseRows[float], ConstSpan[int32_t], Span[int64_t], Span[int32_t], Span[float]
    ) except +


def group_points(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const float[::1] values,
    int32_t[::1] groups,
):
    cdef Index count
    with nogil:
        count = group_points_(sparse_rows(offsets, columns, values), span(groups))
    return count


def contract_groups(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const float[::1] values,
    const int32_t[::1] groups,
    int64_t[::1] coarse_offsets,
    int32_t[::1] coarse_columns,
    float[::1] coarse_values,
):
    with nogil:
        contract_groups_(
            sparse_rows(offsets, columns, values),
            const_span(groups),
            span(coarse_offsets),
            span(coarse_columns),
            span(coarse_values),
        )
