// Landmark MDS (de Silva and Tenenbaum): passes over a table of distances from points to landmarks.
// Each multiplies the distances by `scale` before it squares them, and works in double precision.
#pragma once

#include "base/array.hpp"

namespace mf {

// Distance-based triangulation. Row i of `edges` joins a point to rows of the table. Its distance
// to a landmark is the least, over those rows, of the edge's length plus the entry. Its coordinates
// are the products of the axes with its squared distances less `centre`.
template <class T>
void triangulate(SparseRows<T> edges, ConstMatrix<T> table, double scale, ConstSpan<double> centre,
                 ConstMatrix<double> axes, Matrix<double> coordinates);

// The sums behind residual variance. For each point, over the landmarks: the sums of g and g^2, and
// then for each leading set of coordinates the sums of e, e^2 and ge, where g is in the table and e
// is the distance in the layout. `landmarks` has a row for each coordinate, and the layout is
// already scaled.
template <class T>
void distance_moments(ConstMatrix<T> table, double scale, ConstMatrix<double> layout,
                      ConstMatrix<double> landmarks, Matrix<double> moments);

}  // namespace mf
