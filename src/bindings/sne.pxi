cdef extern from "layout/sne/student_forces.hpp" namespace "mf::sne" nogil:
    cdef struct Accuracy:
        float angle
        float spacing

    cdef cppclass StudentForces_ "mf::sne::StudentForces":
        StudentForces_(SparseRows[float], ConstSpan[int32_t], float, float) except +
        double evaluate(
            ConstMatrix[float], Accuracy, Matrix[float], Span[float], Matrix[float]
        ) except +

    double edge_divergence_ "mf::sne::edge_divergence"(
        SparseRows[float], ConstMatrix[float], float
    ) except +


cdef class StudentForces:
    cdef StudentForces_* forces

    def __cinit__(
        self,
        const int64_t[::1] offsets,
        const int32_t[::1] columns,
        const float[::1] values,
        const int32_t[::1] order,
        float lightest,
        float power,
    ):
        with nogil:
            self.forces = new StudentForces_(
                sparse_rows(offsets, columns, values), const_span(order), lightest, power
            )

    def __dealloc__(self):
        del self.forces

    def evaluate(
        self,
        const float[:, ::1] layout,
        float angle,
        float spacing,
        float[:, ::1] pull,
        float[::1] stiffness,
        float[:, ::1] push,
    ):
        cdef Accuracy accuracy = Accuracy(angle, spacing)
        cdef double total
        with nogil:
            total = self.forces.evaluate(
                const_matrix(layout), accuracy, matrix(pull), span(stiffness), matrix(push)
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


cdef extern from "layout/sne/step.hpp" namespace "mf::sne" nogil:
    cdef struct Step:
        float push_share
        float rate
        float momentum
        float longest

    cdef cppclass Motion:
        Matrix[float] layout, velocity
        ConstMatrix[float] pull, push

    double step_by_stiffness_ "mf::sne::step_by_stiffness"(
        Motion, Step, ConstSpan[float], float
    ) except +
    void step_by_gains_ "mf::sne::step_by_gains"(Motion, Step, Matrix[float]) except +


cdef class Mover:
    """Holds the arrays that every step of a descent reads and writes."""

    cdef Motion motion
    cdef object arrays

    def __cinit__(
        self,
        float[:, ::1] layout,
        float[:, ::1] velocity,
        const float[:, ::1] pull,
        const float[:, ::1] push,
    ):
        self.arrays = layout, velocity, pull, push
        self.motion.layout, self.motion.velocity = matrix(layout), matrix(velocity)
        self.motion.pull, self.motion.push = const_matrix(pull), const_matrix(push)

    def step_by_stiffness(self, Step step, const float[::1] stiffness, float damping):
        cdef double rise
        with nogil:
            rise = step_by_stiffness_(self.motion, step, const_span(stiffness), damping)
        return rise

    def step_by_gains(self, Step step, float[:, ::1] gains):
        with nogil:
            step_by_gains_(self.motion, step, matrix(gains))


cdef extern from "layout/sne/gaussian_forces.hpp" namespace "mf::sne" nogil:
    cdef cppclass Attraction_ "mf::sne::Attraction":
        Attraction_(SparseRows[float], ConstSpan[int32_t], float) except +

    void pull_linearly(const Attraction_&, ConstMatrix[float], Matrix[float]) except +
    void gaussian_log_totals_ "mf::sne::gaussian_log_totals"(
        ConstMatrix[float], Span[float]
    ) except +
    void gaussian_push_ "mf::sne::gaussian_push"(
        ConstMatrix[float], ConstSpan[float], Matrix[float]
    ) except +


cdef class LinearSprings:
    cdef Attraction_* attraction

    def __cinit__(
        self,
        const int64_t[::1] offsets,
        const int32_t[::1] columns,
        const float[::1] values,
        const int32_t[::1] order,
    ):
        with nogil:
            self.attraction = new Attraction_(
                sparse_rows(offsets, columns, values), const_span(order), 0
            )

    def __dealloc__(self):
        del self.attraction

    def pull(self, const float[:, ::1] layout, float[:, ::1] pull):
        with nogil:
            pull_linearly(self.attraction[0], const_matrix(layout), matrix(pull))


def gaussian_log_totals(const float[:, ::1] layout, float[::1] log_totals):
    with nogil:
        gaussian_log_totals_(const_matrix(layout), span(log_totals))


def gaussian_push(const float[:, ::1] layout, const float[::1] log_totals, float[:, ::1] push):
    with nogil:
        gaussian_push_(const_matrix(layout), const_span(log_totals), matrix(push))


cdef extern from "layout/sne/placer.hpp" namespace "mf::sne" nogil:
    cdef cppclass Placer_ "mf::sne::Placer":
        Placer_(ConstMatrix[float], float) except +
        void place(ConstMatrix[int32_t], ConstMatrix[float], Matrix[float]) except +


cdef class Placer:
    cdef Placer_* placer

    def __cinit__(self, const float[:, ::1] layout, float power):
        with nogil:
            self.placer = new Placer_(const_matrix(layout), power)

    def __dealloc__(self):
        del self.placer

    def place(
        self, const int32_t[:, ::1] neighbors, const float[:, ::1] weights, float[:, ::1] placed
    ):
        with nogil:
            self.placer.place(const_matrix(neighbors), const_matrix(weights), matrix(placed))
