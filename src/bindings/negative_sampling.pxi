cdef extern from "layout/negative_sampling/systematic_sample.hpp" namespace "mf" nogil:
    void sample_edges_ "mf::sample_edges"(
        ConstMatrix[int32_t], ConstMatrix[float], uint64_t, Matrix[int32_t], Matrix[float]
    ) except +

cdef extern from "layout/negative_sampling/force_law.hpp" namespace "mf" nogil:
    cdef struct ForceLaw:
        float a
        float b
        float epsilon
        float gradient_clip

    cdef enum class PairLoss:
        pass

cdef extern from "layout/negative_sampling/optimizer.hpp" namespace "mf" nogil:
    cdef cppclass Term:
        PairLoss loss
        ForceLaw law
        Index n_samples
        ConstSpan[float] scales
        uint64_t seed

    cdef cppclass NegativeSampling_ "mf::NegativeSampling":
        NegativeSampling_(ConstMatrix[float], ConstSpan[int32_t], Index) except +
        void add_edges(Term, SparseRows[float], Index) except +
        void add_negatives(Term, ConstSpan[int32_t]) except +
        void set_linear_forces(ConstMatrix[float], ConstSpan[float]) except +
        void run(ConstSpan[float], ConstMatrix[float]) except +
        void read(Matrix[float]) except +

cdef extern from "layout/negative_sampling/density.hpp" namespace "mf" nogil:
    void radius_sums_ "mf::radius_sums"(
        SparseRows[float], ConstMatrix[float], ForceLaw, Matrix[float]
    ) except +
    void radius_gradient_ "mf::radius_gradient"(
        SparseRows[float], ConstMatrix[float], ForceLaw, ConstMatrix[float], Matrix[float]
    ) except +

cdef extern from "layout/negative_sampling/out_of_sample.hpp" namespace "mf" nogil:
    void place_by_attraction_ "mf::place_by_attraction"[T](
        ConstMatrix[int32_t], ConstMatrix[float], ConstMatrix[T], ForceLaw, double, Matrix[T]
    ) except +


def sample_edges(
    const int32_t[:, ::1] neighbors,
    const float[:, ::1] weights,
    uint64_t seed,
    int32_t[:, ::1] kept,
    float[:, ::1] kept_weights,
):
    with nogil:
        sample_edges_(
            const_matrix(neighbors), const_matrix(weights), seed, matrix(kept), matrix(kept_weights)
        )


cdef Term sampled_term(
    int loss, ForceLaw law, Index n_samples, const float[::1] scales, uint64_t seed
) noexcept nogil:
    cdef Term term
    term.loss = <PairLoss>loss
    term.law = law
    term.n_samples = n_samples
    term.scales = const_span(scales)
    term.seed = seed
    return term


cdef class NegativeSampling:
    cdef NegativeSampling_* layout

    def __cinit__(self, const float[:, ::1] initial, const int32_t[::1] order, Index n_free):
        with nogil:
            self.layout = new NegativeSampling_(const_matrix(initial), const_span(order), n_free)

    def __dealloc__(self):
        del self.layout

    def add_edges(
        self,
        int loss,
        ForceLaw law,
        Index n_samples,
        const float[::1] scales,
        uint64_t seed,
        const int64_t[::1] offsets,
        const int32_t[::1] columns,
        const float[::1] values,
        Index n_rounds,
    ):
        with nogil:
            self.layout.add_edges(
                sampled_term(loss, law, n_samples, scales, seed),
                sparse_rows(offsets, columns, values),
                n_rounds,
            )

    def add_negatives(
        self,
        int loss,
        ForceLaw law,
        Index n_samples,
        const float[::1] scales,
        uint64_t seed,
        const int32_t[::1] candidates,
    ):
        with nogil:
            self.layout.add_negatives(
                sampled_term(loss, law, n_samples, scales, seed), const_span(candidates)
            )

    def set_linear_forces(self, const float[:, ::1] offsets, const float[::1] stiffness):
        with nogil:
            self.layout.set_linear_forces(const_matrix(offsets), const_span(stiffness))

    def run(self, const float[::1] steps, const float[:, ::1] weights):
        with nogil:
            self.layout.run(const_span(steps), const_matrix(weights))

    def read(self, float[:, ::1] positions):
        with nogil:
            self.layout.read(matrix(positions))


def radius_sums(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const float[::1] values,
    const float[:, ::1] positions,
    ForceLaw law,
    float[:, ::1] sums,
):
    with nogil:
        radius_sums_(
            sparse_rows(offsets, columns, values), const_matrix(positions), law, matrix(sums)
        )


def radius_gradient(
    const int64_t[::1] offsets,
    const int32_t[::1] columns,
    const float[::1] values,
    const float[:, ::1] positions,
    ForceLaw law,
    const float[:, ::1] factors,
    float[:, ::1] gradient,
):
    with nogil:
        radius_gradient_(
            sparse_rows(offsets, columns, values),
            const_matrix(positions),
            law,
            const_matrix(factors),
            matrix(gradient),
        )


def place_by_attraction(
    const int32_t[:, ::1] neighbors,
    const float[:, ::1] weights,
    const real[:, ::1] positions,
    ForceLaw law,
    double unit,
    real[:, ::1] placed,
):
    with nogil:
        place_by_attraction_(
            const_matrix(neighbors),
            const_matrix(weights),
            const_matrix(positions),
            law,
            unit,
            matrix(placed),
        )
