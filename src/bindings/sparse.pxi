cdef extern from "sparse/dense_product.hpp" namespace "mf" nogil:
    void multiply_into_dense_ "mf::multiply_into_dense"(
        SparseRows[double], SparseRows[double], Matrix[double]
    ) except +
    void multiply_by_dense_ "mf::multiply_by_dense"[T](
        SparseRows[T], ConstMatrix[double], Matrix[double]
    ) except +

cdef extern from "sparse/product.hpp" namespace "mf" nogil:
    void multiply_add_ "mf::multiply_add"(
        SparseRows[double], ConstMatrix[double], double, double, double, Matrix[double]
    ) except +

cdef extern from "sparse/levels.hpp" namespace "mf" nogil:
    cdef struct LevelShape:
        Index depth
        Index width

    LevelShape breadth_first_order_ "mf::breadth_first_order"(
        SparseRows[double], Span[int32_t]
    ) except +
    void permute_square_ "mf::permute_square"(
        SparseRows[double], ConstSpan[int32_t], Span[int64_t], Span[int32_t], Span[double]
    ) except +

cdef extern from "sparse/factorization.hpp" namespace "mf" nogil:
    cdef cppclass Factorization_ "mf::Factorization":
        Factorization_(SparseRows[double], SparseRows[double]) except +
        double peak_bytes()
        void factor(SparseRows[double], SparseRows[double]) except +
        void solve(ConstMatrix[double], bint, Matrix[double]) except +


def multiply_add(
    tuple parts,
    const double[:, ::1] block,
    double scale,
    double shift,
    double keep,
    double[:, ::1] result,
):
    cdef SparseRows[double] rows = double_rows(parts)
    with nogil:
        multiply_add_(rows, const_matrix(block), scale, shift, keep, matrix(result))


def breadth_first_order(tuple parts, int32_t[::1] order):
    cdef SparseRows[double] rows = double_rows(parts)
    cdef LevelShape shape
    with nogil:
        shape = breadth_first_order_(rows, span(order))
    return shape.depth, shape.width


def permute_square(
    tuple parts,
    const int32_t[::1] order,
    int64_t[::1] offsets,
    int32_t[::1] columns,
    double[::1] values,
):
    cdef SparseRows[double] rows = double_rows(parts)
    with nogil:
        permute_square_(rows, const_span(order), span(offsets), span(columns), span(values))


cdef class Factorization:
    cdef Factorization_* factors

    def __cinit__(self, tuple parts, tuple transposed):
        cdef SparseRows[double] rows = double_rows(parts), columns = double_rows(transposed)
        with nogil:
            self.factors = new Factorization_(rows, columns)

    def __dealloc__(self):
        del self.factors

    def peak_bytes(self):
        return self.factors.peak_bytes()

    def factor(self, tuple parts, tuple transposed):
        cdef SparseRows[double] rows = double_rows(parts), columns = double_rows(transposed)
        with nogil:
            self.factors.factor(rows, columns)

    def solve(self, const double[:, ::1] block, bint transpose, double[:, ::1] result):
        with nogil:
            self.factors.solve(const_matrix(block), transpose, matrix(result))


def multiply_into_dense(
    const int64_t[::1] left_offsets,
    const int32_t[::1] left_columns,
    const double[::1] left_values,
    const int64_t[::1] right_offsets,
    const int32_t[::1] right_columns,
    const double[::1] right_values,
    double[:, ::1] product,
):
    with nogil:
        multiply_into_dense_(
            sparse_rows(left_offsets, left_columns, left_values),
            sparse_rows(right_offsets, right_columns, right_values),
            matrix(product),
        )


def multiply_by_dense(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const real[::1] values,
    const double[:, ::1] right,
    double[:, ::1] product,
):
    with nogil:
        multiply_by_dense_(
            sparse_rows(offsets, columns, values), const_matrix(right), matrix(product)
        )


cdef extern from "sparse/gram_product.hpp" namespace "mf" nogil:
    void gram_product_ "mf::gram_product"(
        SparseRows[double], ConstSpan[double], Span[double]
    ) except +


def gram_product(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const double[::1] values,
    const double[::1] vector,
    double[::1] product,
):
    with nogil:
        gram_product_(sparse_rows(offsets, columns, values), const_span(vector), span(product))
