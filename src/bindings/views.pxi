# Memoryviews as the array views of base/array.hpp. Sparse rows are always three arguments: the
# offsets, columns and values that `_native.sparse_parts` returns.
#
# Let Cython deduce template arguments in a call: it does not specialise an explicit `kernel[real]`.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

ctypedef fused real:
    float
    double

ctypedef fused element:
    float
    double
    int32_t
    int64_t
    uint8_t
    uint64_t

cdef extern from "base/array.hpp" namespace "mf" nogil:
    ctypedef int64_t Index

    cdef cppclass Span[T]:
        Span()
        Span(T*, size_t)

    cdef cppclass ConstSpan[T]:
        ConstSpan()
        ConstSpan(const T*, size_t)

    cdef cppclass Matrix[T]:
        Matrix()
        Matrix(T*, Index, Index)

    cdef cppclass ConstMatrix[T]:
        ConstMatrix()
        ConstMatrix(const T*, Index, Index)

    cdef cppclass SparseRows[T]:
        SparseRows()
        SparseRows(ConstSpan[int64_t], ConstSpan[int32_t], ConstSpan[T])


cdef inline Span[element] span(element[::1] array) noexcept nogil:
    return Span[element](&array[0], array.shape[0])


cdef inline ConstSpan[element] const_span(const element[::1] array) noexcept nogil:
    return ConstSpan[element](&array[0], array.shape[0])


cdef inline Matrix[element] matrix(element[:, ::1] array) noexcept nogil:
    return Matrix[element](&array[0, 0], array.shape[0], array.shape[1])


cdef inline ConstMatrix[element] const_matrix(const element[:, ::1] array) noexcept nogil:
    return ConstMatrix[element](&array[0, 0], array.shape[0], array.shape[1])


cdef inline SparseRows[real] sparse_rows(
    const int64_t[::1] offsets, const int32_t[::1] columns, const real[::1] values
) noexcept nogil:
    return SparseRows[real](const_span(offsets), const_span(columns), const_span(values))
