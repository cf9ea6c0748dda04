cdef extern from "graph/shortest_paths.hpp" namespace "mf" nogil:
    void all_pairs_paths_ "mf::all_pairs_paths"[T](SparseRows[T], Matrix[T]) except +
    void paths_from_sources_ "mf::paths_from_sources"[T](
        SparseRows[T], ConstSpan[int32_t], ConstSpan[int32_t], Matrix[T]
    ) except +
    void shortest_path_tree_ "mf::shortest_path_tree"[T](
        SparseRows[T], int32_t, Span[int32_t], Span[int32_t]
    ) except +

cdef extern from "layout/scaling.hpp" namespace "mf" nogil:
    void multiply_by_squares_ "mf::multiply_by_squares"[T](
        ConstMatrix[T], double, ConstMatrix[double], Matrix[double]
    ) except +
    void multiply_off_diagonal_ "mf::multiply_off_diagonal"[T](
        ConstMatrix[T], ConstMatrix[double], Matrix[double]
    ) except +
    void triangulate_ "mf::triangulate"[T](
        SparseRows[T], ConstMatrix[T], double, ConstSpan[double], ConstMatrix[double],
        Matrix[double]
    ) except +
    void distance_moments_ "mf::distance_moments"[T](
        ConstMatrix[T], double, ConstMatrix[double], ConstMatrix[double], Matrix[double]
    ) except +


def all_pairs_paths(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const real[::1] lengths,
    real[:, ::1] distances,
):
    with nogil:
        all_pairs_paths_(sparse_rows(offsets, columns, lengths), matrix(distances))


def paths_from_sources(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const real[::1] lengths,
    const int32_t[::1] sources,
    const int32_t[::1] row_of_vertex,
    real[:, ::1] distances,
):
    with nogil:
        paths_from_sources_(
            sparse_rows(offsets, columns, lengths),
            const_span(sources),
            const_span(row_of_vertex),
            matrix(distances),
        )


def shortest_path_tree(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const double[::1] lengths,
    int32_t root,
    int32_t[::1] order,
    int32_t[::1] parents,
):
    with nogil:
        shortest_path_tree_(
            sparse_rows(offsets, columns, lengths), root, span(order), span(parents)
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


def triangulate(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const real[::1] lengths,
    const real[:, ::1] table,
    double scale,
    const double[::1] centre,
    const double[:, ::1] axes,
    double[:, ::1] coordinates,
):
    with nogil:
        triangulate_(
            sparse_rows(offsets, columns, lengths),
            const_matrix(table),
            scale,
            const_span(centre),
            const_matrix(axes),
            matrix(coordinates),
        )


def distance_moments(
    const real[:, ::1] table,
    double scale,
    const double[:, ::1] layout,
    const double[:, ::1] landmarks,
    double[:, ::1] moments,
):
    with nogil:
        distance_moments_(
            const_matrix(table), scale, const_matrix(layout), const_matrix(landmarks),
            matrix(moments),
        )
