// The metrics that are compiled.
//
// Rows are ranked by a reduced distance, `rdist` as in scikit-learn's trees: a cheaper function
// that rises with the distance, such as the squared Euclidean distance.
#pragma once

#include "base/array.hpp"

namespace mf {

enum class Norm {
  euclidean,
  cosine,
  correlation,
  manhattan,
  chebyshev,
  minkowski,
  hamming,
  canberra,
  braycurtis,
  nan_euclidean,
  gower,  // of dense rows whose columns are scaled or numbered
  given,  // the caller has computed the distances
  // The boolean metrics, of packed bits or of sparse rows of ones.
  jaccard,
  dice,
  rogerstanimoto,
  russellrao,
  sokalsneath,
  yule
};

struct Metric {
  Norm norm = Norm::given;
  double power = 1;  // of Minkowski's norm
  // A power of two that brings differences near 1, so that their powers stay in range.
  double scale = 1;
  // The number of features, before bits were packed or unused columns dropped.
  double n_features = 0;
  const double* weights = nullptr;  // of each column, under Gower's metric

  bool is_angular() const { return norm == Norm::cosine || norm == Norm::correlation; }
  bool is_boolean() const { return norm >= Norm::jaccard; }
  // Whether its reduced distance is a squared Euclidean length, of the rows or their directions.
  bool is_quadratic() const { return norm == Norm::euclidean || is_angular(); }
  // Whether one sum over the columns is divided by another.
  bool is_ratio() const {
    return norm == Norm::braycurtis || norm == Norm::nan_euclidean || norm == Norm::gower;
  }

  double rdist_of(double distance) const;
  double distance_of(double rdist) const;
};

}  // namespace mf
