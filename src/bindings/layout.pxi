cdef extern from "graph/perplexity.hpp" namespace "mf" nogil:
    void calibrate_perplexity_ "mf::calibrate_perplexity"[T](
        ConstMatrix[T], ConstSpan[double], Matrix[float]
    ) except +


def calibrate_perplexity(
    const real[:, ::1] distances, const double[::1] perplexities, float[:, ::1] probabilities
):
    with nogil:
        calibrate_perplexity_(
            const_matrix(distances), const_span(perplexities), matrix(probabilities)
        )
