cdef extern from "input/scan.hpp" namespace "mf" nogil:
    Index first_nonfinite_ "mf::first_nonfinite"[T](ConstSpan[T]) except +
    void first_copies_ "mf::first_copies"[T](ConstMatrix[T], Span[int32_t]) except +
    void first_sparse_copies_ "mf::first_copies"[T](SparseRows[T], Span[int32_t]) except +


def first_nonfinite(const real[::1] values):
    cdef Index position
    with nogil:
        position = first_nonfinite_(const_span(values))
    return position


def first_copies(const real[:, ::1] rows, int32_t[::1] first):
    with nogil:
        first_copies_(const_matrix(rows), span(first))


def first_sparse_copies(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const real[::1] values,
    int32_t[::1] first,
):
    with nogil:
        first_sparse_copies_(sparse_rows(offsets, columns, values), span(first))
