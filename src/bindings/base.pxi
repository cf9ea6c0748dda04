import os
import threading

from libc.stdint cimport int8_t, uint16_t

cdef extern from "Python.h":
    # Declared without an exception value: the error must stay set while C++ unwinds.
    int check_signals "PyErr_CheckSignals"()
    unsigned long native_thread_id "PyThread_get_thread_native_id"() nogil

cdef extern from "base/duplicates.hpp" namespace "mf" nogil:
    void hash_rows_ "mf::hash_rows"[T](ConstMatrix[T], bint, Span[uint64_t]) except +
    void hash_sparse_rows_ "mf::hash_sparse_rows"[T](
        ConstSpan[int64_t], ConstSpan[int64_t], ConstSpan[T], Span[uint64_t]
    ) except +
    void first_equal_hashes_ "mf::first_equal_hashes"(ConstSpan[uint64_t], Span[int32_t]) except +
    void first_near_duplicates_ "mf::first_near_duplicates"[T](
        ConstMatrix[T], double, bint, Span[int32_t]
    ) except +

cdef extern from "base/validation.hpp" namespace "mf" nogil:
    cdef struct SquareScan:
        Index first_asymmetry
        bint has_negative

    Index first_nonfinite_ "mf::first_nonfinite"[T](ConstSpan[T]) except +
    SquareScan scan_square_ "mf::scan_square"[T](
        ConstMatrix[T], double, ConstSpan[double]
    ) except +

cdef extern from "base/sparse_input.hpp" namespace "mf" nogil:
    bint are_indices_valid_ "mf::are_indices_valid"[I](ConstSpan[I], ConstSpan[I], Index) except +
    bint are_columns_rising_ "mf::are_columns_rising"[I](ConstSpan[I], ConstSpan[I]) except +
    void sort_entries_ "mf::sort_entries"[I, T](
        ConstSpan[I], ConstSpan[I], ConstSpan[T], Span[I], Span[T]
    ) except +

cdef extern from "base/copy.hpp" namespace "mf" nogil:
    void copy_bytes_ "mf::copy_bytes"(ConstSpan[uint8_t], Span[uint8_t]) except +

cdef extern from "base/parallel.hpp" namespace "mf" nogil:
    int exchange_thread_count_ "mf::exchange_thread_count"(int count)
    void set_interrupt_check(int (*check)() noexcept nogil)
    void set_loop_observer(void (*observer)(Index, double, double) noexcept nogil)


cdef unsigned long main_thread = threading.main_thread().native_id


# Only the main thread can handle signals. Another that asks for the GIL while Python exits is
# ended by a forced unwinding, which aborts the process inside a kernel.
cdef int interrupt_requested() noexcept nogil:
    if native_thread_id() != main_thread:
        return 0
    with gil:
        return check_signals()


def _become_main_thread():
    global main_thread
    main_thread = native_thread_id()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_become_main_thread)
set_interrupt_check(interrupt_requested)


def exchange_thread_count(int count):
    return exchange_thread_count_(count)


cdef object loop_observer


cdef void report_loop(Index n_chunks, double seconds, double longest) noexcept nogil:
    with gil:
        loop_observer(n_chunks, seconds, longest)


def observe_loops(observer):
    global loop_observer
    loop_observer = observer
    if observer is None:
        set_loop_observer(NULL)
    else:
        set_loop_observer(report_loop)


def first_nonfinite(const real[::1] values):
    cdef Index position
    with nogil:
        position = first_nonfinite_(const_span(values))
    return position


def copy_bytes(const uint8_t[::1] source, uint8_t[::1] target):
    with nogil:
        copy_bytes_(const_span(source), span(target))


ctypedef fused sparse_index:
    int32_t
    int64_t


def are_indices_valid(
    const sparse_index[::1] offsets, const sparse_index[::1] columns, Index n_columns
):
    cdef bint are_valid
    with nogil:
        are_valid = are_indices_valid_(const_span(offsets), const_span(columns), n_columns)
    return are_valid


def are_columns_rising(const sparse_index[::1] offsets, const sparse_index[::1] columns):
    cdef bint are_rising
    with nogil:
        are_rising = are_columns_rising_(const_span(offsets), const_span(columns))
    return are_rising


def sort_entries(
    const sparse_index[::1] offsets,
    const sparse_index[::1] columns,
    const real[::1] values,
    sparse_index[::1] sorted_columns,
    real[::1] sorted_values,
):
    with nogil:
        sort_entries_(
            const_span(offsets),
            const_span(columns),
            const_span(values),
            span(sorted_columns),
            span(sorted_values),
        )


ctypedef fused hashable:
    float
    double
    uint16_t
    uint8_t
    int8_t


def hash_rows(const hashable[:, ::1] rows, bint by_column, uint64_t[::1] hashes):
    with nogil:
        hash_rows_(
            ConstMatrix[hashable](&rows[0, 0], rows.shape[0], rows.shape[1]), by_column,
            span(hashes),
        )


def hash_sparse_rows(
    const int64_t[::1] offsets,
    const int64_t[::1] columns,
    const real[::1] values,
    uint64_t[::1] hashes,
):
    with nogil:
        hash_sparse_rows_(
            const_span(offsets), const_span(columns), const_span(values), span(hashes)
        )


def first_equal_hashes(const uint64_t[::1] hashes, int32_t[::1] first):
    with nogil:
        first_equal_hashes_(const_span(hashes), span(first))


def first_near_duplicates(
    const real[:, ::1] rows, double tolerance, bint is_angular, int32_t[::1] first
):
    with nogil:
        first_near_duplicates_(const_matrix(rows), tolerance, is_angular, span(first))


def scan_square(const real[:, ::1] square, double relative, const double[::1] floors):
    cdef SquareScan scan
    with nogil:
        scan = scan_square_(const_matrix(square), relative, const_span(floors))
    return scan.first_asymmetry, scan.has_negative


cdef extern from "base/loop_meter.hpp" namespace "mf" nogil:
    cdef cppclass LoopMeter_ "mf::LoopMeter":
        Index n_loops
        Index n_chunks
        Index n_chunks_done

    LoopMeter_* exchange_loop_meter(LoopMeter_*)


cdef class LoopMeter:
    """Follows the loops of the thread that enters it. Any thread may read it."""

    cdef LoopMeter_ meter
    cdef LoopMeter_* replaced

    def __enter__(self):
        self.replaced = exchange_loop_meter(&self.meter)

    def __exit__(self, *_):
        exchange_loop_meter(self.replaced)

    def read(self):
        cdef Index n_loops = self.meter.n_loops
        cdef Index n_chunks = self.meter.n_chunks
        cdef Index n_done = self.meter.n_chunks_done
        return n_loops, n_done, n_chunks
