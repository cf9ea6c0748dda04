// The passes of classical scaling over a table of distances. Each multiplies the distances by
// `scale` before it squares them, and works in double precision whatever they are stored in.
#pragma once

#include "base/array.hpp"

namespace mf {

// Multiplies each row of `vectors` by the squared entries of a symmetric matrix with a zero
// diagonal.
template <class T>
void multiply_by_squares(ConstMatrix<T> distances, double scale, ConstMatrix<double> vectors,
                         Matrix<double> products);

// The same with the entries as they are. Only those above the diagonal are read.
template <class T>
void multiply_off_diagonal(ConstMatrix<T> matrix, ConstMatrix<double> vectors,
                           Matrix<double> products);

// Row i of `links` ties a point to rows of the table. Its distance to a landmark, which is a column
// of the table, is the least over those rows of the link's length plus the entry. The point's
// coordinates are the products of the axes with its squared distances less `centre`.
template <class T>
void triangulate(SparseRows<T> links, ConstMatrix<T> table, double scale, ConstSpan<double> centre,
                 ConstMatrix<double> axes, Matrix<double> coordinates);

// For each point, over the landmarks: the sums of g and g^2, and then for each leading set of
// coordinates the sums of e, e^2 and ge, where g is in the table and e is the distance in the
// layout. `landmarks` has a row for each coordinate, and the layout is already scaled.
template <class T>
void distance_moments(ConstMatrix<T> table, double scale, ConstMatrix<double> layout,
                      ConstMatrix<double> landmarks, Matrix<double> moments);

}  // namespace mf
