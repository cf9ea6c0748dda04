cdef extern from "layout/negative_sampling/systematic_sample.hpp" namespace "mf" nogil:
    void draw_neighbors_ "mf::draw_neighbors"(
        ConstMatrix[int32_t], ConstMatrix[float], uint64_t, Matrix[int32_t]
    ) except +

cdef extern from "layout/negative_sampling/force_law.hpp" namespace "mf" nogil:
    cdef struct ForceLaw:
        float a
        float b
        float strength
        float epsilon
        float gradient_clip

cdef extern from "layout/negative_sampling/optimizer.hpp" namespace "mf" nogil:
    cdef struct Sampling:
        Index n_positives
        Index n_rounds
        Index n_negatives
        uint64_t seed

    cdef cppclass NegativeSampling_ "mf::NegativeSampling":
        NegativeSampling_(
            SparseRows[float],
            ConstSpan[int32_t],
            ConstSpan[int32_t],
            ConstSpan[float],
            ConstMatrix[float],
            ForceLaw,
            Sampling,
        ) except +
        void run(ConstSpan[float]) except +
        void read(Matrix[float])

cdef extern from "layout/negative_sampling/out_of_sample.hpp" namespace "mf" nogil:
    void place_by_attraction_ "mf::place_by_attraction"[T](
        ConstMatrix[int32_t], ConstMatrix[float], ConstMatrix[T], ForceLaw, double, Matrix[T]
    ) except +


def draw_neighbors(
    const int32_t[:, ::1] neighbors,
    const float[:, ::1] weights,
    uint64_t seed,
    int32_t[:, ::1] drawn,
):
    with nogil:
        draw_neighbors_(const_matrix(neighbors), const_matrix(weights), seed, matrix(drawn))


cdef class NegativeSampling:
    cdef NegativeSampling_* layout

    def __cinit__(
        self,
        const int64_t[::1] offsets,
        const int32_t[::1] columns,
        const float[::1] values,
        const int32_t[::1] order,
        const int32_t[::1] candidates,
        const float[::1] repulsion,
        const float[:, ::1] initial,
        ForceLaw law,
        Sampling sampling,
    ):
        with nogil:
            self.layout = new NegativeSampling_(
                sparse_rows(offsets, columns, values),
                const_span(order),
                const_span(candidates),
                const_span(repulsion),
                const_matrix(initial),
                law,
                sampling,
            )

    def __dealloc__(self):
        del self.layout

    def run(self, const float[::1] steps):
        with nogil:
            self.layout.run(const_span(steps))

    def read(self, float[:, ::1] positions):
        self.layout.read(matrix(positions))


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
