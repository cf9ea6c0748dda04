cdef extern from "graph/symmetrize.hpp" namespace "mf" nogil:
    cdef struct EdgeRule:
        bint takes_larger
        double sum
        double product

    void symmetrize_ "mf::symmetrize"[T](
        ConstMatrix[int32_t], ConstMatrix[T], EdgeRule, Span[int64_t], Span[int32_t], Span[T]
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


cdef extern from "graph/perplexity.hpp" namespace "mf" nogil:
    void calibrate_perplexity_ "mf::calibrate_perplexity"[T](
        ConstMatrix[T], ConstSpan[double], Matrix[float]
    ) except +


def calibrate_perplexity(
    const real[:, ::1] distances, const double[::1] perplexities, float[:, ::1] probabilities
):
    with nogil:
        calibrate_perplexity_(
            const_matrix(distances), const_span(perplexities), matrix(probabilities)
        )


cdef extern from "graph/memberships.hpp" namespace "mf" nogil:
    void fuzzy_memberships_ "mf::fuzzy_memberships"[T](
        ConstMatrix[T], double, Matrix[float]
    ) except +


def fuzzy_memberships(const real[:, ::1] distances, double connectivity, float[:, ::1] weights):
    with nogil:
        fuzzy_memberships_(const_matrix(distances), connectivity, matrix(weights))
