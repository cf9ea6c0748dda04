cdef extern from "layout/global_term.hpp" namespace "mf" nogil:
    cdef struct GlobalStep:
        float strength
        float most_curvature
        float reach
        int n_smoothings
        bint refreshes

    cdef cppclass GlobalTerm_ "mf::GlobalTerm":
        GlobalTerm_(ConstSpan[int32_t], ConstMatrix[float], SparseRows[float]) except +
        void add_gradient(ConstMatrix[float], ConstSpan[float], GlobalStep, Matrix[float]) except +


cdef class GlobalTerm:
    cdef GlobalTerm_* term
    cdef object arrays

    def __cinit__(
        self,
        const int32_t[::1] groups,
        const float[:, ::1] distances,
        const int64_t[::1] offsets,
        const int32_t[::1] columns,
        const float[::1] values,
    ):
        self.arrays = groups, offsets, columns, values
        with nogil:
            self.term = new GlobalTerm_(
                const_span(groups), const_matrix(distances), sparse_rows(offsets, columns, values)
            )

    def __dealloc__(self):
        del self.term

    def add_gradient(
        self,
        const float[:, ::1] layout,
        const float[::1] shares,
        GlobalStep step,
        float[:, ::1] gradient,
    ):
        with nogil:
            self.term.add_gradient(const_matrix(layout), const_span(shares), step, matrix(gradient))
