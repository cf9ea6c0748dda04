cdef extern from "graph/components.hpp" namespace "mf" nogil:
    Index label_components_ "mf::label_components"(ConstMatrix[int32_t], Span[int32_t]) except +


def label_components(const int32_t[:, ::1] neighbors, int32_t[::1] labels):
    cdef Index count
    with nogil:
        count = label_components_(const_matrix(neighbors), span(labels))
    return count
