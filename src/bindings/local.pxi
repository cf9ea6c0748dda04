cdef extern from "local/gram.hpp" namespace "mf" nogil:
    void dense_grams_ "mf::neighborhood_grams"[T](
        ConstMatrix[T], ConstMatrix[T], ConstMatrix[int32_t], double, Matrix[double]
    ) except +
    void sparse_grams_ "mf::neighborhood_grams"(
        SparseRows[double], SparseRows[double], Index, ConstMatrix[int32_t], double, Matrix[double]
    ) except +

cdef extern from "local/alignment.hpp" namespace "mf" nogil:
    cdef cppclass Alignment_ "mf::Alignment":
        Alignment_(ConstMatrix[int32_t], Span[int64_t]) except +
        void assemble(ConstMatrix[double], bint, Span[int32_t], Span[double]) except +

cdef extern from "local/normal_coordinates.hpp" namespace "mf" nogil:
    void choose_references_ "mf::choose_references"(
        SparseRows[double], ConstSpan[int32_t], Index, ConstSpan[int32_t], Matrix[int32_t]
    ) except +
    void place_by_angles_ "mf::place_by_angles"(
        ConstSpan[int32_t], ConstSpan[double], ConstMatrix[int32_t], ConstMatrix[double],
        ConstMatrix[double], ConstMatrix[double], Matrix[double]
    ) except +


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
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const double[::1] values,
    const int64_t[::1] centre_offsets,
    const int32_t[::1] centre_columns,
    const double[::1] centre_values,
    Index n_features,
    const int32_t[:, ::1] neighbors,
    double scale,
    double[:, ::1] grams,
):
    with nogil:
        sparse_grams_(
            sparse_rows(offsets, columns, values),
            sparse_rows(centre_offsets, centre_columns, centre_values),
            n_features, const_matrix(neighbors), scale, matrix(grams),
        )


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


def choose_references(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const double[::1] lengths,
    const int32_t[::1] ranks,
    Index first_rank,
    const int32_t[::1] anchors,
    int32_t[:, ::1] references,
):
    with nogil:
        choose_references_(
            sparse_rows(offsets, columns, lengths),
            const_span(ranks),
            first_rank,
            const_span(anchors),
            matrix(references),
        )


def place_by_angles(
    const int32_t[::1] anchors,
    const double[::1] lengths,
    const int32_t[:, ::1] references,
    const double[:, ::1] from_anchor,
    const double[:, ::1] from_point,
    const double[:, ::1] layout,
    double[:, ::1] placed,
):
    with nogil:
        place_by_angles_(
            const_span(anchors),
            const_span(lengths),
            const_matrix(references),
            const_matrix(from_anchor),
            const_matrix(from_point),
            const_matrix(layout),
            matrix(placed),
        )
