#pragma once

#include "base/array.hpp"

namespace mf {

// Turns each row of ascending distances into Gaussian probabilities with the given perplexity, or
// into their mean over several perplexities.
template <class T>
void calibrate_perplexity(ConstMatrix<T> distances, ConstSpan<double> perplexities,
                          Matrix<float> probabilities);

}  // namespace mf
