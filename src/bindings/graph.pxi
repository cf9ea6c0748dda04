cdef extern from "graph/components.hpp" namespace "mf" nogil:
    Index label_components_ "mf::label_components"(ConstMatrix[int32_t], Span[int32_t]) except +

cdef extern from "graph/coarsen.hpp" namespace "mf" nogil:
    Index group_points_ "mf::group_points"(SparseRows[float], Span[int32_t]) except +
    void contract_groups_ "mf::contract_groups"(
        SparseRows[float], ConstSpan[int32_t], Span[int64_t], Span[int32_t], Span[float]
    ) except +

cdef extern from "graph/symmetrize.hpp" namespace "mf" nogil:
    cdef struct EdgeRule:
        bint takes_larger
        double sum
        double product

    void symmetrize_ "mf::symmetrize"[T](
        ConstMatrix[int32_t], ConstMatrix[T], EdgeRule, Span[int64_t], Span[int32_t], Span[T]
    ) except +

cdef extern from "graph/perplexity.hpp" namespace "mf" nogil:
    void calibrate_perplexity_ "mf::calibrate_perplexity"[T](
        ConstMatrix[T], ConstSpan[double], Matrix[float]
    ) except +

cdef extern from "graph/memberships.hpp" namespace "mf" nogil:
    void fuzzy_memberships_ "mf::fuzzy_memberships"[T](
        ConstMatrix[T], double, Matrix[float]
    ) except +

cdef extern from "graph/shortest_paths.hpp" namespace "mf" nogil:
    void all_pairs_paths_ "mf::all_pairs_paths"[T](SparseRows[T], Matrix[T]) except +
    void paths_from_sources_ "mf::paths_from_sources"[T](
        SparseRows[T], ConstSpan[int32_t], ConstSpan[int32_t], Matrix[T]
    ) except +
    void shortest_path_tree_ "mf::shortest_path_tree"[T](
        SparseRows[T], int32_t, Span[int32_t], Span[int32_t]
    ) except +

cdef extern from "graph/ordering.hpp" namespace "mf" nogil:
    cdef struct LevelShape:
        Index depth
        Index width

    LevelShape breadth_first_order_ "mf::breadth_first_order"(
        SparseRows[double], Span[int32_t]
    ) except +
    void refine_order_ "mf::refine_order"(
        ConstSpan[int32_t], ConstSpan[int32_t], Span[int32_t]
    ) except +
    void permute_square_ "mf::permute_square"(
        SparseRows[double], ConstSpan[int32_t], Span[int64_t], Span[int32_t], Span[double]
    ) except +


def label_components(const int32_t[:, ::1] neighbors, int32_t[::1] labels):
    cdef Index count
    with nogil:
        count = label_components_(const_matrix(neighbors), span(labels))
    return count


def group_points(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const float[::1] values,
    int32_t[::1] groups,
):
    cdef Index count
    with nogil:
        count = group_points_(sparse_rows(offsets, columns, values), span(groups))
    return count


def contract_groups(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const float[::1] values,
    const int32_t[::1] groups,
    int64_t[::1] coarse_offsets,
    int32_t[::1] coarse_columns,
    float[::1] coarse_values,
):
    with nogil:
        contract_groups_(
            sparse_rows(offsets, columns, values),
            const_span(groups),
            span(coarse_offsets),
            span(coarse_columns),
            span(coarse_values),
        )


def symmetrize(
    const int32_t[:, ::1] neighbors,
    const real[:, ::1] weights,
    EdgeRule rule,
    int64_t[::1] offsets,
    int32_t[::1] columns,
    real[::1] values,
):
    with nogil:
        symmetrize_(
            const_matrix(neighbors),
            const_matrix(weights),
            rule,
            span(offsets),
            span(columns),
            span(values),
        )


def calibrate_perplexity(
    const real[:, ::1] distances, const double[::1] perplexities, float[:, ::1] probabilities
):
    with nogil:
        calibrate_perplexity_(
            const_matrix(distances), const_span(perplexities), matrix(probabilities)
        )


def fuzzy_memberships(const real[:, ::1] distances, double connectivity, float[:, ::1] weights):
    with nogil:
        fuzzy_memberships_(const_matrix(distances), connectivity, matrix(weights))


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


def breadth_first_order(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const double[::1] values,
    int32_t[::1] order,
):
    cdef LevelShape shape
    with nogil:
        shape = breadth_first_order_(sparse_rows(offsets, columns, values), span(order))
    return shape.depth, shape.width


def refine_order(const int32_t[::1] group_order, const int32_t[::1] groups, int32_t[::1] order):
    with nogil:
        refine_order_(const_span(group_order), const_span(groups), span(order))


def permute_square(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const double[::1] values,
    const int32_t[::1] order,
    int64_t[::1] new_offsets,
    int32_t[::1] new_columns,
    double[::1] new_values,
):
    with nogil:
        permute_square_(
            sparse_rows(offsets, columns, values), const_span(order), span(new_offsets),
            span(new_columns), span(new_values),
        )
