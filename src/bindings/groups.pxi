cdef extern from "layout/groups.hpp" namespace "mf" nogil:
    void sum_groups_ "mf::sum_groups"(
        ConstMatrix[float], ConstSpan[int32_t], ConstSpan[float], Matrix[double]
    ) except +
    void add_group_gradients_ "mf::add_group_gradients"(
        ConstMatrix[float], ConstSpan[int32_t], ConstSpan[float], ConstMatrix[float],
        ConstMatrix[float], float, Matrix[float],
    ) except +


def sum_groups(
    const float[:, ::1] layout,
    const int32_t[::1] groups,
    const float[::1] shares,
    double[:, ::1] sums,
):
    with nogil:
        sum_groups_(const_matrix(layout), const_span(groups), const_span(shares), matrix(sums))


def add_group_gradients(
    const float[:, ::1] layout,
    const int32_t[::1] groups,
    const float[::1] shares,
    const float[:, ::1] centroids,
    const float[:, ::1] group_gradients,
    float reach,
    float[:, ::1] gradients,
):
    with nogil:
        add_group_gradients_(
            const_matrix(layout), const_span(groups), const_span(shares), const_matrix(centroids),
            const_matrix(group_gradients), reach, matrix(gradients),
        )
