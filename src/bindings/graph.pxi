cdef extern from "graph/components.hpp" namespace "mf" nogil:
    Index label_components_ "mf::label_components"(ConstMatrix[int32_t], Span[int32_t]) except +


def label_components(const int32_t[:, ::1] neighbors, int32_t[::1] labels):
    cdef Index count
    with nogil:
        count = label_components_(const_matrix(neighbors), span(labels))
    return count


cdef extern from "graph/gram_product.hpp" namespace "mf" nogil:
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
