cdef extern from "layout/tsne/student_forces.hpp" namespace "mf::tsne" nogil:
    cdef struct Accuracy:
        float angle
        float spacing

    cdef cppclass StudentForces_ "mf::tsne::StudentForces":
        StudentForces_(SparseRows[float], ConstSpan[int32_t], float, float) except +
        double evaluate(
            ConstMatrix[float], Accuracy, Matrix[float], Span[float], Matrix[float]
        ) except +

    double edge_divergence_ "mf::tsne::edge_divergence"(
        SparseRows[float], ConstMatrix[float], float
    ) except +

cdef extern from "layout/tsne/step.hpp" namespace "mf::tsne" nogil:
    cdef struct Step:
        float repulsion_weight
        float rate
        float momentum
        float max_length

    cdef cppclass Motion:
        Matrix[float] layout, velocity
        ConstMatrix[float] attraction, repulsion

    double preconditioned_step_ "mf::tsne::preconditioned_step"(
        Motion, Step, ConstSpan[float], float
    ) except +
    void gain_step_ "mf::tsne::gain_step"(Motion, Step, Matrix[float]) except +

cdef extern from "layout/tsne/gaussian_forces.hpp" namespace "mf::tsne" nogil:
    cdef cppclass Attraction_ "mf::tsne::Attraction":
        Attraction_(SparseRows[float], ConstSpan[int32_t], float) except +

    void gaussian_attraction(const Attraction_&, ConstMatrix[float], Matrix[float]) except +
    void gaussian_log_totals_ "mf::tsne::gaussian_log_totals"(
        ConstMatrix[float], Span[float]
    ) except +
    void gaussian_repulsion_ "mf::tsne::gaussian_repulsion"(
        ConstMatrix[float], ConstSpan[float], Matrix[float]
    ) except +

cdef extern from "layout/tsne/out_of_sample.hpp" namespace "mf::tsne" nogil:
    cdef cppclass OutOfSample_ "mf::tsne::OutOfSample":
        OutOfSample_(ConstMatrix[float], float) except +
        void place(ConstMatrix[int32_t], ConstMatrix[float], Matrix[float]) except +


cdef class StudentForces:
    cdef StudentForces_* forces

    def __cinit__(
        self,
        const int64_t[::1] offsets,
        const int32_t[::1] columns,
        const float[::1] values,
        const int32_t[::1] order,
        float min_weight,
        float power,
    ):
        with nogil:
            self.forces = new StudentForces_(
                sparse_rows(offsets, columns, values), const_span(order), min_weight, power
            )

    def __dealloc__(self):
        del self.forces

    def evaluate(
        self,
        const float[:, ::1] layout,
        float angle,
        float spacing,
        float[:, ::1] attraction,
        float[::1] preconditioner,
        float[:, ::1] repulsion,
    ):
        cdef Accuracy accuracy = Accuracy(angle, spacing)
        cdef double total
        with nogil:
            total = self.forces.evaluate(
                const_matrix(layout), accuracy, matrix(attraction), span(preconditioner),
                matrix(repulsion),
            )
        return total


def edge_divergence(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const float[::1] values,
    const float[:, ::1] layout,
    float power,
):
    cdef double total
    with nogil:
        total = edge_divergence_(sparse_rows(offsets, columns, values), const_matrix(layout), power)
    return total


cdef class MomentumDescent:
    """Holds the arrays that every step of a descent reads and writes."""

    cdef Motion motion
    cdef object arrays

    def __cinit__(
        self,
        float[:, ::1] layout,
        float[:, ::1] velocity,
        const float[:, ::1] attraction,
        const float[:, ::1] repulsion,
    ):
        self.arrays = layout, velocity, attraction, repulsion
        self.motion.layout, self.motion.velocity = matrix(layout), matrix(velocity)
        self.motion.attraction = const_matrix(attraction)
        self.motion.repulsion = const_matrix(repulsion)

    def preconditioned_step(self, Step step, const float[::1] preconditioner, float damping):
        cdef double rise
        with nogil:
            rise = preconditioned_step_(self.motion, step, const_span(preconditioner), damping)
        return rise

    def gain_step(self, Step step, float[:, ::1] gains):
        with nogil:
            gain_step_(self.motion, step, matrix(gains))


cdef class GaussianAttraction:
    cdef Attraction_* edges

    def __cinit__(
        self,
        const int64_t[::1] offsets,
        const int32_t[::1] columns,
        const float[::1] values,
        const int32_t[::1] order,
    ):
        with nogil:
            self.edges = new Attraction_(
                sparse_rows(offsets, columns, values), const_span(order), 0
            )

    def __dealloc__(self):
        del self.edges

    def evaluate(self, const float[:, ::1] layout, float[:, ::1] attraction):
        with nogil:
            gaussian_attraction(self.edges[0], const_matrix(layout), matrix(attraction))


def gaussian_log_totals(const float[:, ::1] layout, float[::1] log_totals):
    with nogil:
        gaussian_log_totals_(const_matrix(layout), span(log_totals))


def gaussian_repulsion(
    const float[:, ::1] layout, const float[::1] log_totals, float[:, ::1] repulsion
):
    with nogil:
        gaussian_repulsion_(const_matrix(layout), const_span(log_totals), matrix(repulsion))


cdef class OutOfSample:
    cdef OutOfSample_* optimizer

    def __cinit__(self, const float[:, ::1] layout, float power):
        with nogil:
            self.optimizer = new OutOfSample_(const_matrix(layout), power)

    def __dealloc__(self):
        del self.optimizer

    def place(
        self, const int32_t[:, ::1] neighbors, const float[:, ::1] weights, float[:, ::1] placed
    ):
        with nogil:
            self.optimizer.place(const_matrix(neighbors), const_matrix(weights), matrix(placed))
