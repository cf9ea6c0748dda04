cdef extern from "layout/unfolding.hpp" namespace "mf" nogil:
    cdef cppclass Springs:
        ConstMatrix[int32_t] ends
        ConstSpan[double] limits
        ConstSpan[double] multipliers
        ConstSpan[double] penalties
        bint is_equality

    void unfold_ "mf::unfold"(Springs, SparseRows[double], double, int, Matrix[double]) except +


def unfold(
    const int32_t[:, ::1] ends,
    const double[::1] limits,
    const double[::1] multipliers,
    const double[::1] penalties,
    bint is_equality,
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const double[::1] stiffness,
    double tolerance,
    int max_steps,
    double[:, ::1] layout,
):
    cdef Springs springs
    springs.ends = const_matrix(ends)
    springs.limits = const_span(limits)
    springs.multipliers = const_span(multipliers)
    springs.penalties = const_span(penalties)
    springs.is_equality = is_equality
    with nogil:
        unfold_(
            springs, sparse_rows(offsets, columns, stiffness), tolerance, max_steps, matrix(layout)
        )
