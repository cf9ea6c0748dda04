cdef extern from "linalg/sparse/dense_product.hpp" namespace "mf" nogil:
    void multiply_into_dense_ "mf::multiply_into_dense"(
        SparseRows[double], SparseRows[double], Matrix[double]
    ) except +
    void multiply_by_dense_ "mf::multiply_by_dense"[T](
        SparseRows[T], ConstMatrix[double], Matrix[double]
    ) except +

cdef extern from "linalg/sparse/product.hpp" namespace "mf" nogil:
    void multiply_add_ "mf::multiply_add"(
        SparseRows[double], ConstMatrix[double], double, double, double, Matrix[double]
    ) except +

cdef extern from "linalg/sparse/factorization.hpp" namespace "mf" nogil:
    cdef cppclass Factorization_ "mf::Factorization":
        Factorization_(SparseRows[double], SparseRows[double]) except +
        double peak_bytes()
        void factor(SparseRows[double], SparseRows[double]) except +
        void solve(ConstMatrix[double], bint, Matrix[double]) except +

cdef extern from "linalg/sparse/gram_product.hpp" namespace "mf" nogil:
    void gram_product_ "mf::gram_product"(
        SparseRows[double], ConstSpan[double], Span[double]
    ) except +
    void transpose_entries_ "mf::transpose_entries"(
        SparseRows[double], Span[int64_t], Span[int32_t], Span[double]
    ) except +

cdef extern from "linalg/sparse/moments.hpp" namespace "mf" nogil:
    void count_columns_ "mf::count_columns"(ConstSpan[int32_t], Span[int64_t]) except +
    double add_sparse_group_sums_ "mf::add_sparse_group_sums"[T](
        SparseRows[T], ConstSpan[int32_t], ConstSpan[double], ConstSpan[double], Matrix[double]
    ) except +
    void sparse_column_squares_ "mf::sparse_column_squares"(
        SparseRows[double], ConstSpan[double], Span[double]
    ) except +
    void add_half_scatter_ "mf::add_half_scatter"[T](
        SparseRows[T], ConstSpan[double], double, Matrix[double]
    ) except +


def multiply_add(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const double[::1] values,
    const double[:, ::1] block,
    double scale,
    double shift,
    double keep,
    double[:, ::1] result,
):
    with nogil:
        multiply_add_(
            sparse_rows(offsets, columns, values), const_matrix(block), scale, shift, keep,
            matrix(result),
        )


cdef class Factorization:
    cdef Factorization_* factors

    def __cinit__(
        self,
        const int64_t[::1] offsets,
        const int32_t[::1] columns,
        const double[::1] values,
        const int64_t[::1] transposed_offsets,
        const int32_t[::1] transposed_columns,
        const double[::1] transposed_values,
    ):
        with nogil:
            self.factors = new Factorization_(
                sparse_rows(offsets, columns, values),
                sparse_rows(transposed_offsets, transposed_columns, transposed_values),
            )

    def __dealloc__(self):
        del self.factors

    def peak_bytes(self):
        return self.factors.peak_bytes()

    def factor(
        self,
        const int64_t[::1] offsets,
        const int32_t[::1] columns,
        const double[::1] values,
        const int64_t[::1] transposed_offsets,
        const int32_t[::1] transposed_columns,
        const double[::1] transposed_values,
    ):
        with nogil:
            self.factors.factor(
                sparse_rows(offsets, columns, values),
                sparse_rows(transposed_offsets, transposed_columns, transposed_values),
            )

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


def gram_product(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const double[::1] values,
    const double[::1] vector,
    double[::1] product,
):
    with nogil:
        gram_product_(sparse_rows(offsets, columns, values), const_span(vector), span(product))


def transpose_entries(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const double[::1] values,
    int64_t[::1] cursors,
    int32_t[::1] new_columns,
    double[::1] new_values,
):
    with nogil:
        transpose_entries_(
            sparse_rows(offsets, columns, values), span(cursors), span(new_columns),
            span(new_values),
        )


def sparse_column_squares(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const double[::1] values,
    const double[::1] centre,
    double[::1] sums,
):
    with nogil:
        sparse_column_squares_(
            sparse_rows(offsets, columns, values), const_span(centre), span(sums)
        )


def count_columns(const int32_t[::1] columns, int64_t[::1] counts):
    with nogil:
        count_columns_(const_span(columns), span(counts))


def add_sparse_group_sums(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const real[::1] values,
    const int32_t[::1] groups,
    const double[::1] weights,
    const double[::1] origin,
    double[:, ::1] sums,
):
    cdef double spread
    with nogil:
        spread = add_sparse_group_sums_(
            sparse_rows(offsets, columns, values),
            const_span(groups),
            const_span(weights),
            const_span(origin),
            matrix(sums),
        )
    return spread


def add_half_scatter(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const real[::1] values,
    const double[::1] origin,
    double scale,
    double[:, ::1] half,
):
    with nogil:
        add_half_scatter_(
            sparse_rows(offsets, columns, values), const_span(origin), scale, matrix(half)
        )
