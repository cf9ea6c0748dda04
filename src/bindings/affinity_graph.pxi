cdef extern from "graph/symmetrize.hpp" namespace "mf" nogil:
    cdef struct EdgeRule:
        bint takes_larger
        double sum
        double product

    void symmetrize_ "mf::symmetrize"[T](
        ConstMatrix[int32_t], ConstMatrix[T], EdgeRule, Span[int64_t], Span[int32_t], Span[T]
    ) except +

cdef extern from "graph/coarsen.hpp" namespace "mf" nogil:
    Index group_points_ "mf::group_points"(SparseRows[float], Span[int32_t]) except +
    void contract_groups_ "mf::contract_groups"(
        SparseRows[float], ConstSpan[int32_t], Span[int64_t], Span[int32_t], Span[float]
    ) except +


def symmetrize(
    const int32_t[:, ::1] neighbors,
    const real[:, ::1] weights,
    EdgeRule rule,
    int64_t[::1] offsets,
    int32_t[::1] columns,
    real[::1] values,
):
    with nogil:
        symmetrize_(
            const_matrix(neighbors),
            const_matrix(weights),
            rule,
            span(offsets),
            span(columns),
            span(values),
        )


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
