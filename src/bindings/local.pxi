cdef extern from "local/gram.hpp" namespace "mf" nogil:
    void dense_grams_ "mf::neighborhood_grams"[T](
        ConstMatrix[T], ConstMatrix[T], ConstMatrix[int32_t], double, Matrix[double]
    ) except +
    void sparse_grams_ "mf::neighborhood_grams"(
        SparseRows[double], SparseRows[double], Index, ConstMatrix[int32_t], double, Matrix[double]
    ) except +

cdef extern from "local/small_matrices.hpp" namespace "mf" nogil:
    void barycentric_weights_ "mf::barycentric_weights"(
        ConstMatrix[double], double, Matrix[double]
    ) except +
    void small_eigenpairs_ "mf::small_eigenpairs"(
        ConstMatrix[double], Index, Matrix[double], Matrix[double]
    ) except +
    void orthonormalize_vectors_ "mf::orthonormalize_vectors"(Matrix[double], Index) except +

cdef extern from "local/alignment.hpp" namespace "mf" nogil:
    cdef cppclass Alignment_ "mf::Alignment":
        Alignment_(ConstMatrix[int32_t], Span[int64_t]) except +
        void assemble(ConstMatrix[double], bint, Span[int32_t], Span[double]) except +


def dense_grams(
    const real[:, ::1] points,
    const real[:, ::1] centres,
    const int32_t[:, ::1] neighbors,
    double scale,
    double[:, ::1] grams,
):
    with nogil:
        dense_grams_(
            const_matrix(points),
            const_matrix(centres),
            const_matrix(neighbors),
            scale,
            matrix(grams),
        )


def sparse_grams(
    tuple points,
    tuple centres,
    Index n_features,
    const int32_t[:, ::1] neighbors,
    double scale,
    double[:, ::1] grams,
):
    cdef SparseRows[double] point_rows = double_rows(points), centre_rows = double_rows(centres)
    with nogil:
        sparse_grams_(
            point_rows, centre_rows, n_features, const_matrix(neighbors), scale, matrix(grams)
        )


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


cdef class Alignment:
    cdef Alignment_* alignment
    cdef object viewed

    def __cinit__(self, const int32_t[:, ::1] patches, int64_t[::1] offsets):
        self.viewed = patches, offsets
        with nogil:
            self.alignment = new Alignment_(const_matrix(patches), span(offsets))

    def __dealloc__(self):
        del self.alignment

    def assemble(
        self,
        const double[:, ::1] vectors,
        bint complement,
        int32_t[::1] columns,
        double[::1] values,
    ):
        with nogil:
            self.alignment.assemble(const_matrix(vectors), complement, span(columns), span(values))
