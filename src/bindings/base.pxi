cdef extern from "Python.h":
    # Declared without an exception value: the error must stay set while C++ unwinds.
    int check_signals "PyErr_CheckSignals"()

cdef extern from "base/duplicates.hpp" namespace "mf" nogil:
    void first_duplicates_ "mf::first_duplicates"[T](ConstMatrix[T], Span[int32_t]) except +
    void first_sparse_duplicates_ "mf::first_duplicates"[T](SparseRows[T], Span[int32_t]) except +

cdef extern from "base/validation.hpp" namespace "mf" nogil:
    cdef struct SquareScan:
        Index first_asymmetry
        bint has_negative

    Index first_nonfinite_ "mf::first_nonfinite"[T](ConstSpan[T]) except +
    SquareScan scan_square_ "mf::scan_square"[T](
        ConstMatrix[T], double, ConstSpan[double]
    ) except +

cdef extern from "base/parallel.hpp" namespace "mf" nogil:
    int exchange_thread_count_ "mf::exchange_thread_count"(int count)
    void set_interrupt_check(int (*check)() noexcept nogil)


cdef int interrupt_requested() noexcept nogil:
    with gil:
        return check_signals()


set_interrupt_check(interrupt_requested)


def exchange_thread_count(int count):
    return exchange_thread_count_(count)


def first_nonfinite(const real[::1] values):
    cdef Index position
    with nogil:
        position = first_nonfinite_(const_span(values))
    return position


def first_duplicates(const real[:, ::1] rows, int32_t[::1] first):
    with nogil:
        first_duplicates_(const_matrix(rows), span(first))


def first_sparse_duplicates(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const real[::1] values,
    int32_t[::1] first,
):
    with nogil:
        first_sparse_duplicates_(sparse_rows(offsets, columns, values), span(first))


def scan_square(const real[:, ::1] square, double relative, const double[::1] floors):
    cdef SquareScan scan
    with nogil:
        scan = scan_square_(const_matrix(square), relative, const_span(floors))
    return scan.first_asymmetry, scan.has_negative
