cdef extern from "layout/mvu/unfolding.hpp" namespace "mf" nogil:
    cdef cppclass Constraints:
        ConstMatrix[int32_t] ends
        ConstSpan[double] limits
        ConstSpan[double] multipliers
        ConstSpan[double] penalties
        bint is_equality

    void unfold_ "mf::unfold"(Constraints, SparseRows[double], double, int, Matrix[double]) except +


def unfold(
    const int32_t[:, ::1] ends,
    const double[::1] limits,
    const double[::1] multipliers,
    const double[::1] penalties,
    bint is_equality,
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const double[::1] preconditioner,
    double tolerance,
    int max_steps,
    double[:, ::1] layout,
):
    cdef Constraints constraints
    constraints.ends = const_matrix(ends)
    constraints.limits = const_span(limits)
    constraints.multipliers = const_span(multipliers)
    constraints.penalties = const_span(penalties)
    constraints.is_equality = is_equality
    with nogil:
        unfold_(
            constraints, sparse_rows(offsets, columns, preconditioner), tolerance, max_steps,
            matrix(layout),
        )
