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

cdef extern from "layout/stress.hpp" namespace "mf" nogil:
    void stress_forces_ "mf::stress_forces"[T](
        ConstMatrix[T], double, ConstMatrix[T], ConstMatrix[double], Matrix[double]
    ) except +
    void listed_distances_ "mf::listed_distances"(
        ConstMatrix[int32_t], ConstMatrix[double], Span[double]
    ) except +
    void listed_forces_ "mf::listed_forces"(
        ConstMatrix[int32_t], ConstSpan[double], ConstMatrix[double], Matrix[double]
    ) except +
    void minimize_own_stress_ "mf::minimize_own_stress"(
        ConstMatrix[double], ConstMatrix[double], double, int, Matrix[double]
    ) except +

cdef extern from "layout/unfolding.hpp" namespace "mf" nogil:
    cdef cppclass Springs:
        ConstMatrix[int32_t] ends
        ConstSpan[double] limits
        ConstSpan[double] multipliers
        ConstSpan[double] penalties
        bint is_equality

    void unfold_ "mf::unfold"(Springs, SparseRows[double], double, int, Matrix[double]) except +

cdef extern from "local/normal_coordinates.hpp" namespace "mf" nogil:
    void choose_references_ "mf::choose_references"(
        SparseRows[double], ConstSpan[int32_t], Index, ConstSpan[int32_t], Matrix[int32_t]
    ) except +
    void place_by_angles_ "mf::place_by_angles"(
        ConstSpan[int32_t], ConstSpan[double], ConstMatrix[int32_t], ConstMatrix[double],
        ConstMatrix[double], ConstMatrix[double], Matrix[double]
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


def stress_forces(
    const real[:, ::1] targets,
    double scale,
    const real[:, ::1] weights,
    const double[:, ::1] layout,
    double[:, ::1] sums,
):
    with nogil:
        stress_forces_(
            const_matrix(targets), scale, const_matrix(weights), const_matrix(layout), matrix(sums)
        )


def listed_distances(
    const int32_t[:, ::1] pairs, const double[:, ::1] layout, double[::1] distances
):
    with nogil:
        listed_distances_(const_matrix(pairs), const_matrix(layout), span(distances))


def listed_forces(
    const int32_t[:, ::1] pairs,
    const double[::1] strengths,
    const double[:, ::1] layout,
    double[:, ::1] forces,
):
    with nogil:
        listed_forces_(
            const_matrix(pairs), const_span(strengths), const_matrix(layout), matrix(forces)
        )


def minimize_own_stress(
    const double[:, ::1] targets,
    const double[:, ::1] layout,
    double tolerance,
    int max_steps,
    double[:, ::1] points,
):
    with nogil:
        minimize_own_stress_(
            const_matrix(targets), const_matrix(layout), tolerance, max_steps, matrix(points)
        )


def unfold(
    const int32_t[:, ::1] ends,
    const double[::1] limits,
    const double[::1] multipliers,
    const double[::1] penalties,
    bint is_equality,
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const double[::1] stiffness,
    double tolerance,
    int max_steps,
    double[:, ::1] layout,
):
    cdef Springs springs
    springs.ends = const_matrix(ends)
    springs.limits = const_span(limits)
    springs.multipliers = const_span(multipliers)
    springs.penalties = const_span(penalties)
    springs.is_equality = is_equality
    with nogil:
        unfold_(
            springs, sparse_rows(offsets, columns, stiffness), tolerance, max_steps, matrix(layout)
        )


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
