cdef extern from "quality/ranks.hpp" namespace "mf" nogil:
    void rank_targets_ "mf::rank_targets"(
        ConstMatrix[double], ConstSpan[int32_t], ConstMatrix[int32_t], Matrix[int32_t],
        Matrix[int32_t],
    ) except +
    void count_worse_ranks_ "mf::count_worse_ranks"(
        ConstMatrix[double], ConstMatrix[double], ConstSpan[int32_t], ConstMatrix[int32_t],
        ConstSpan[double], Span[int64_t], Span[double],
    ) except +
    void correlate_ranks_ "mf::correlate_ranks"(
        ConstMatrix[double], ConstMatrix[double], ConstSpan[int32_t], Span[double]
    ) except +

cdef extern from "quality/euclidean_ranks.hpp" namespace "mf" nogil:
    void rank_euclidean_targets_ "mf::rank_euclidean_targets"(
        const Table_&, ConstMatrix[float], double, ConstSpan[int32_t], ConstMatrix[int32_t],
        Matrix[int32_t], Matrix[int32_t],
    ) except +

cdef extern from "quality/stress.hpp" namespace "mf" nogil:
    void fit_distance_scales_ "mf::fit_distance_scales"(
        ConstMatrix[double], ConstMatrix[double], Matrix[double]
    ) except +


def rank_targets(
    const double[:, ::1] block,
    const int32_t[::1] points,
    const int32_t[:, ::1] targets,
    int32_t[:, ::1] n_nearer,
    int32_t[:, ::1] n_tied,
):
    with nogil:
        rank_targets_(
            const_matrix(block), const_span(points), const_matrix(targets), matrix(n_nearer),
            matrix(n_tied),
        )


def rank_euclidean_targets(
    Table rows,
    const float[:, ::1] coarse,
    double unit,
    const int32_t[::1] points,
    const int32_t[:, ::1] targets,
    int32_t[:, ::1] n_nearer,
    int32_t[:, ::1] n_tied,
):
    with nogil:
        rank_euclidean_targets_(
            rows.view, const_matrix(coarse), unit, const_span(points),
            const_matrix(targets), matrix(n_nearer), matrix(n_tied),
        )


def count_worse_ranks(
    const double[:, ::1] before,
    const double[:, ::1] after,
    const int32_t[::1] points,
    const int32_t[:, ::1] tie_keys,
    const double[::1] weights,
    int64_t[::1] counts,
    double[::1] sums,
):
    with nogil:
        count_worse_ranks_(
            const_matrix(before), const_matrix(after), const_span(points), const_matrix(tie_keys),
            const_span(weights), span(counts), span(sums),
        )


def correlate_ranks(
    const double[:, ::1] before,
    const double[:, ::1] after,
    const int32_t[::1] points,
    double[::1] correlations,
):
    with nogil:
        correlate_ranks_(
            const_matrix(before), const_matrix(after), const_span(points), span(correlations)
        )


def fit_distance_scales(
    const double[:, ::1] before, const double[:, ::1] after, double[:, ::1] sums
):
    with nogil:
        fit_distance_scales_(const_matrix(before), const_matrix(after), matrix(sums))
