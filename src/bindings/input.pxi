cdef extern from "input/scan.hpp" namespace "mf" nogil:
    Index first_nonfinite_ "mf::first_nonfinite"[T](ConstSpan[T]) except +
    void first_copies_ "mf::first_copies"[T](ConstMatrix[T], Span[int32_t]) except +
    void first_sparse_copies_ "mf::first_copies"[T](SparseRows[T], Span[int32_t]) except +

cdef extern from "input/symmetry.hpp" namespace "mf" nogil:
    cdef struct SquareScan:
        Index first_asymmetry
        bint has_negative

    SquareScan scan_square_ "mf::scan_square"[T](
        ConstMatrix[T], double, ConstSpan[double]
    ) except +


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


cdef extern from "input/centring.hpp" namespace "mf" nogil:
    double add_group_sums_ "mf::add_group_sums"[T](
        ConstMatrix[T], ConstSpan[int32_t], ConstSpan[double], ConstSpan[double], Matrix[double]
    ) except +
    void centre_rows_ "mf::centre_rows"[T, Result](
        ConstMatrix[T], ConstSpan[int32_t], ConstMatrix[double], double, Matrix[Result]
    ) except +

cdef extern from "input/projection.hpp" namespace "mf" nogil:
    void project_rows_ "mf::project_rows"[T](
        ConstMatrix[T], ConstSpan[double], ConstMatrix[double], Matrix[T]
    ) except +

cdef extern from "input/scatter.hpp" namespace "mf" nogil:
    void group_scatter_ "mf::group_scatter"[T](
        ConstMatrix[T], ConstSpan[int32_t], ConstMatrix[double], double, bint, Matrix[double]
    ) except +
    void graph_scatter_ "mf::graph_scatter"[T](
        ConstMatrix[T], ConstSpan[double], double, SparseRows[double], bint, Matrix[double]
    ) except +

ctypedef fused real_result:
    float
    double


def add_group_sums(
    const real[:, ::1] rows,
    const int32_t[::1] groups,
    const double[::1] weights,
    const double[::1] origin,
    double[:, ::1] sums,
):
    cdef double reach
    with nogil:
        reach = add_group_sums_(
            const_matrix(rows),
            const_span(groups),
            const_span(weights),
            const_span(origin),
            matrix(sums),
        )
    return reach


def centre_rows(
    const real[:, ::1] rows,
    const int32_t[::1] groups,
    const double[:, ::1] centres,
    double scale,
    real_result[:, ::1] result,
):
    with nogil:
        centre_rows_(
            const_matrix(rows), const_span(groups), const_matrix(centres), scale, matrix(result)
        )


def project_rows(
    const real[:, ::1] rows,
    const double[::1] centre,
    const double[:, ::1] axes,
    real[:, ::1] result,
):
    with nogil:
        project_rows_(const_matrix(rows), const_span(centre), const_matrix(axes), matrix(result))


def group_scatter(
    const real[:, ::1] rows,
    const int32_t[::1] groups,
    const double[:, ::1] centres,
    double scale,
    bint in_single,
    double[:, ::1] result,
):
    with nogil:
        group_scatter_(
            const_matrix(rows),
            const_span(groups),
            const_matrix(centres),
            scale,
            in_single,
            matrix(result),
        )


def graph_scatter(
    const real[:, ::1] rows,
    const double[::1] centre,
    double scale,
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const double[::1] weights,
    bint is_squared,
    double[:, ::1] result,
):
    with nogil:
        graph_scatter_(
            const_matrix(rows),
            const_span(centre),
            scale,
            sparse_rows(offsets, columns, weights),
            is_squared,
            matrix(result),
        )


def scan_square(const real[:, ::1] square, double relative, const double[::1] floors):
    cdef SquareScan scan
    with nogil:
        scan = scan_square_(const_matrix(square), relative, const_span(floors))
    return scan.first_asymmetry, scan.has_negative
