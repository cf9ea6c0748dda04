cdef extern from "layout/mds/landmarks.hpp" namespace "mf" nogil:
    void triangulate_ "mf::triangulate"[T](
        SparseRows[T], ConstMatrix[T], double, ConstSpan[double], ConstMatrix[double],
        Matrix[double]
    ) except +
    void distance_moments_ "mf::distance_moments"[T](
        ConstMatrix[T], double, ConstMatrix[double], ConstMatrix[double], Matrix[double]
    ) except +

cdef extern from "layout/mds/stress.hpp" namespace "mf" nogil:
    void stress_forces_ "mf::stress_forces"[T](
        ConstMatrix[T], double, ConstMatrix[T], ConstMatrix[double], Matrix[double]
    ) except +

cdef extern from "layout/mds/listed_pairs.hpp" namespace "mf" nogil:
    void listed_distances_ "mf::listed_distances"(
        ConstMatrix[int32_t], ConstMatrix[double], Span[double]
    ) except +
    void listed_forces_ "mf::listed_forces"(
        ConstMatrix[int32_t], ConstSpan[double], ConstMatrix[double], Matrix[double]
    ) except +

cdef extern from "layout/mds/out_of_sample.hpp" namespace "mf" nogil:
    void minimize_own_stress_ "mf::minimize_own_stress"(
        ConstMatrix[double], ConstMatrix[double], double, int, Matrix[double]
    ) except +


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
