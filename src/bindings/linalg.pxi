from cpython.pycapsule cimport PyCapsule_GetName, PyCapsule_GetPointer

cdef extern from "linalg/centring.hpp" namespace "mf" nogil:
    double add_group_sums_ "mf::add_group_sums"[T](
        ConstMatrix[T], ConstSpan[int32_t], ConstSpan[double], ConstSpan[double], Matrix[double]
    ) except +
    void add_column_squares_ "mf::add_column_squares"[T](ConstMatrix[T], Span[double]) except +
    void centre_rows_ "mf::centre_rows"[T, Result](
        ConstMatrix[T], ConstSpan[int32_t], ConstMatrix[double], double, Matrix[Result]
    ) except +

cdef extern from "linalg/lanczos.hpp" namespace "mf" nogil:
    cdef struct LanczosStep:
        double diagonal
        double length

    LanczosStep extend_basis_ "mf::extend_basis"(Matrix[double], Index, ConstSpan[double]) except +

cdef extern from "linalg/pooled_blas.hpp" namespace "mf" nogil:
    void scatter_in_bands_ "mf::scatter_in_bands"[T, Product](
        void*, ConstMatrix[T], ConstSpan[int32_t], ConstMatrix[double], double, Matrix[Product],
        Matrix[double],
    ) except +
    void multiply_in_tiles_ "mf::multiply_in_tiles"[T](
        void*, ConstMatrix[T], ConstMatrix[T], ConstSpan[T], Matrix[T]
    ) except +

cdef extern from "linalg/unit_rows.hpp" namespace "mf" nogil:
    void scale_to_unit_length_ "mf::scale_to_unit_length"[T](
        ConstSpan[T], ConstSpan[int64_t], Span[double]
    ) except +

cdef extern from "linalg/projection.hpp" namespace "mf" nogil:
    void project_rows_ "mf::project_rows"[T](
        ConstMatrix[T], ConstSpan[double], ConstMatrix[double], Matrix[T]
    ) except +

cdef extern from "linalg/scatter.hpp" namespace "mf" nogil:
    void graph_scatter_ "mf::graph_scatter"[T](
        ConstMatrix[T], ConstSpan[double], double, SparseRows[double], bint, Matrix[double]
    ) except +

cdef extern from "linalg/symmetric_products.hpp" namespace "mf" nogil:
    void multiply_by_squares_ "mf::multiply_by_squares"[T](
        ConstMatrix[T], double, ConstMatrix[double], Matrix[double]
    ) except +
    void multiply_off_diagonal_ "mf::multiply_off_diagonal"[T](
        ConstMatrix[T], ConstMatrix[double], Matrix[double]
    ) except +

cdef extern from "linalg/small_matrices.hpp" namespace "mf" nogil:
    void barycentric_weights_ "mf::barycentric_weights"(
        ConstMatrix[double], double, Matrix[double]
    ) except +
    void small_eigenpairs_ "mf::small_eigenpairs"(
        ConstMatrix[double], Index, Matrix[double], Matrix[double]
    ) except +
    void orthonormalize_vectors_ "mf::orthonormalize_vectors"(Matrix[double], Index) except +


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
    cdef double spread
    with nogil:
        spread = add_group_sums_(
            const_matrix(rows),
            const_span(groups),
            const_span(weights),
            const_span(origin),
            matrix(sums),
        )
    return spread


def add_column_squares(const real[:, ::1] rows, double[::1] sums):
    with nogil:
        add_column_squares_(const_matrix(rows), span(sums))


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


def extend_basis(double[:, ::1] basis, Index used, const double[::1] vector):
    cdef LanczosStep step
    with nogil:
        step = extend_basis_(matrix(basis), used, const_span(vector))
    return step.diagonal, step.length


def multiply_in_tiles(
    const real[:, ::1] left,
    const real[:, ::1] right,
    const real[::1] offsets,
    gemm,
    real[:, ::1] products,
):
    cdef void* routine = PyCapsule_GetPointer(gemm, PyCapsule_GetName(gemm))
    with nogil:
        multiply_in_tiles_(
            routine, const_matrix(left), const_matrix(right), const_span(offsets), matrix(products)
        )


def scatter_in_bands(
    const real[:, ::1] rows,
    const int32_t[::1] groups,
    const double[:, ::1] centres,
    double scale,
    syrk,
    real_result[:, ::1] squares,
    double[:, ::1] scatter,
):
    cdef void* routine = PyCapsule_GetPointer(syrk, PyCapsule_GetName(syrk))
    with nogil:
        scatter_in_bands_(
            routine, const_matrix(rows), const_span(groups), const_matrix(centres), scale,
            matrix(squares), matrix(scatter),
        )


def scale_to_unit_length(const real[::1] values, const int64_t[::1] offsets, double[::1] result):
    with nogil:
        scale_to_unit_length_(const_span(values), const_span(offsets), span(result))


def project_rows(
    const real[:, ::1] rows,
    const double[::1] centre,
    const double[:, ::1] axes,
    real[:, ::1] result,
):
    with nogil:
        project_rows_(const_matrix(rows), const_span(centre), const_matrix(axes), matrix(result))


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


def multiply_by_squares(
    const real[:, ::1] distances,
    double scale,
    const double[:, ::1] vectors,
    double[:, ::1] products,
):
    with nogil:
        multiply_by_squares_(
            const_matrix(distances), scale, const_matrix(vectors), matrix(products)
        )


def multiply_off_diagonal(
    const real[:, ::1] entries, const double[:, ::1] vectors, double[:, ::1] products
):
    with nogil:
        multiply_off_diagonal_(const_matrix(entries), const_matrix(vectors), matrix(products))


def barycentric_weights(const double[:, ::1] grams, double ridge, double[:, ::1] weights):
    with nogil:
        barycentric_weights_(const_matrix(grams), ridge, matrix(weights))


def small_eigenpairs(
    const double[:, ::1] matrices, Index size, double[:, ::1] values, double[:, ::1] vectors
):
    with nogil:
        small_eigenpairs_(const_matrix(matrices), size, matrix(values), matrix(vectors))


def orthonormalize_vectors(double[:, ::1] vectors, Index length):
    with nogil:
        orthonormalize_vectors_(matrix(vectors), length)
