// Batched Cholesky, cyclic Jacobi and Gram-Schmidt. A neighbourhood's matrix is too small to fill
// vectors, so each SIMD lane takes a matrix of its own, and the algorithms run without branches.
#include "linalg/small_matrices.hpp"

#include <limits>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "base/simd.hpp"

namespace mf {
namespace {

constexpr Index kVector = kLanes<double>;
constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
// From this size one matrix takes long enough to keep Ctrl-C waiting.
constexpr Index kLeastPolledSize = 64;

// The entries of up to kVector consecutive rows, one row to a lane.
class Batch {
 public:
  explicit Batch(Index n_entries) : entries_(n_entries) {}

  Doubles* data() { return entries_.data(); }
  double& lane(Index entry, Index lane) {
    return reinterpret_cast<double*>(entries_.data())[entry * kVector + lane];
  }

  // Spare lanes repeat the last row.
  void read(ConstMatrix<double> source, Index first) {
    for (Index i = 0; i < kVector; ++i) {
      const double* row = source.row(std::min(first + i, source.rows - 1));
      for (Index entry = 0; entry < source.columns; ++entry) lane(entry, i) = row[entry];
    }
  }

  void write(Matrix<double> target, Index first) {
    for (Index i = 0; i < std::min(kVector, target.rows - first); ++i) {
      for (Index entry = 0; entry < target.columns; ++entry)
        target(first + i, entry) = lane(entry, i);
    }
  }

 private:
  Buffer<Doubles> entries_;
};

// Calls body(first, batch, spare) for each batch of rows. `spare` is scratch of the same size.
template <class Body>
void for_each_batch(ConstMatrix<double> rows, Index operations, Body body) {
  const auto make_scratch = [&] { return std::pair(Batch(rows.columns), Batch(rows.columns)); };
  const Index chunk_size = kVector * chunk_size_for(operations);
  parallel_for(rows.rows, chunk_size, make_scratch, [&](Index begin, Index end, auto& scratch) {
    for (Index first = begin; first < end; first += kVector) {
      scratch.first.read(rows, first);
      body(first, scratch.first, scratch.second);
    }
  });
}

Doubles dot(const Doubles* first, const Doubles* second, Index length) {
  Doubles sum = 0.0;
  for (Index i = 0; i < length; ++i) sum = xsimd::fma(first[i], second[i], sum);
  return sum;
}

// Divides by the sum of the diagonal's sizes, which it returns, so that no square overflows.
Doubles normalize(Matrix<Doubles> matrix) {
  Doubles trace = 0.0;
  for (Index i = 0; i < matrix.rows; ++i) trace += xsimd::abs(matrix(i, i));
  const Doubles scale =
      xsimd::select(trace > std::numeric_limits<double>::min(), 1.0 / trace, Doubles(0.0));
  for (Index i = 0; i < matrix.size(); ++i) matrix.data[i] *= scale;
  return trace;
}

// Cholesky's method. The factor replaces the lower triangle, with its diagonal inverted.
void solve_for_ones(Matrix<Doubles> gram, double ridge, Doubles* solution) {
  const Index k = gram.rows;
  for (Index i = 0; i < k; ++i) {
    if (k >= kLeastPolledSize) poll_interrupt();
    Doubles* row = gram.row(i);
    for (Index j = 0; j < i; ++j) row[j] = (row[j] - dot(row, gram.row(j), j)) * gram(j, j);
    row[i] = 1.0 / xsimd::sqrt(xsimd::max(row[i] + ridge - dot(row, row, i), Doubles(ridge)));
    solution[i] = (1.0 - dot(row, solution, i)) * row[i];
  }
  for (Index i = k - 1; i >= 0; --i) {
    solution[i] *= gram(i, i);
    for (Index j = 0; j < i; ++j) solution[j] -= gram(i, j) * solution[i];
  }
}

// Jacobi's rotation of rows and columns p and q. Returns whether any lane needed it.
bool rotate(Matrix<Doubles> matrix, Matrix<Doubles> vectors, Index p, Index q) {
  const Doubles coupling = matrix(p, q), first = matrix(p, p), second = matrix(q, q);
  const auto needed = xsimd::abs(coupling) > 4 * kEpsilon;
  if (xsimd::none(needed)) return false;
  const Doubles gap = 0.5 * (second - first);
  const Doubles root = xsimd::copysign(xsimd::sqrt(gap * gap + coupling * coupling), gap);
  const Doubles tangent = xsimd::select(needed, coupling / (gap + root), Doubles(0.0));
  const Doubles cosine = 1.0 / xsimd::sqrt(1.0 + tangent * tangent), sine = tangent * cosine;

  for (const Matrix<Doubles>& rows : {matrix, vectors}) {
    Doubles *upper = rows.row(p), *lower = rows.row(q);
    for (Index i = 0; i < rows.columns; ++i) {
      const Doubles a = upper[i], b = lower[i];
      upper[i] = cosine * a - sine * b;
      lower[i] = sine * a + cosine * b;
    }
  }
  matrix(p, p) = first - tangent * coupling;
  matrix(q, q) = second + tangent * coupling;
  matrix(p, q) = matrix(q, p) = 0.0;
  for (Index i = 0; i < matrix.rows; ++i) {
    matrix(i, p) = matrix(p, i);
    matrix(i, q) = matrix(q, i);
  }
  return true;
}

void diagonalize(Matrix<Doubles> matrix, Matrix<Doubles> vectors) {
  constexpr int kMaxSweeps = 40;  // convergence is quadratic, and takes under ten
  const Index size = matrix.rows;
  std::fill_n(vectors.data, vectors.size(), Doubles(0.0));
  for (Index i = 0; i < size; ++i) vectors(i, i) = 1.0;
  bool rotated = true;
  for (int sweep = 0; rotated && sweep < kMaxSweeps; ++sweep) {
    rotated = false;
    for (Index p = 0; p < size; ++p) {
      if (size >= kLeastPolledSize) poll_interrupt();
      for (Index q = p + 1; q < size; ++q) rotated |= rotate(matrix, vectors, p, q);
    }
  }
}

}  // namespace

void barycentric_weights(ConstMatrix<double> grams, double ridge, Matrix<double> weights) {
  const Index k = weights.columns;
  ridge = std::max(ridge, 64 * kEpsilon);  // rounding alone must not make a matrix indefinite
  for_each_batch(grams, k * k * k, [&](Index first, Batch& batch, Batch& solution) {
    const Matrix<Doubles> gram(batch.data(), k, k);
    normalize(gram);
    solve_for_ones(gram, ridge, solution.data());
    const Doubles scale = 1.0 / std::accumulate(solution.data(), solution.data() + k, Doubles(0.0));
    for (Index i = 0; i < k; ++i) solution.data()[i] *= scale;
    solution.write(weights, first);
  });
}

void small_eigenpairs(ConstMatrix<double> matrices, Index size, Matrix<double> values,
                      Matrix<double> vectors) {
  for_each_batch(matrices, 16 * size * size * size, [&](Index first, Batch& batch, Batch& axes) {
    const Matrix<Doubles> matrix(batch.data(), size, size);
    const Doubles trace = normalize(matrix);
    diagonalize(matrix, {axes.data(), size, size});
    for (Index i = 0; i < size; ++i) matrix(i, i) *= trace;

    std::vector<std::pair<double, Index>> ranking(size);
    for (Index lane = 0; lane < std::min(kVector, matrices.rows - first); ++lane) {
      for (Index i = 0; i < size; ++i) ranking[i] = {-batch.lane(i * size + i, lane), i};
      std::ranges::partial_sort(ranking, ranking.begin() + values.columns);
      for (Index rank = 0; rank < values.columns; ++rank) {
        values(first + lane, rank) = -ranking[rank].first;
        for (Index i = 0; i < size; ++i) {
          vectors(first + lane, rank * size + i) = axes.lane(ranking[rank].second * size + i, lane);
        }
      }
    }
  });
}

void orthonormalize_vectors(Matrix<double> vectors, Index length) {
  constexpr double kDependent = 1e-16;  // of the squared length; what is left would be rounding
  const Index count = vectors.columns / length;
  for_each_batch(vectors, 4 * count * vectors.columns, [&](Index first, Batch& batch, Batch&) {
    const Matrix<Doubles> basis(batch.data(), count, length);
    for (Index j = 0; j < count; ++j) {
      Doubles* vector = basis.row(j);
      const Doubles before = dot(vector, vector, length);
      for (Index step = 0; step < 2 * j; ++step) {  // the second pass removes the first's rounding
        const Doubles* earlier = basis.row(step % j);
        const Doubles overlap = dot(vector, earlier, length);
        for (Index i = 0; i < length; ++i) vector[i] -= overlap * earlier[i];
      }
      const Doubles after = dot(vector, vector, length);
      const Doubles scale =
          xsimd::select(after > kDependent * before, 1.0 / xsimd::sqrt(after), Doubles(0.0));
      for (Index i = 0; i < length; ++i) vector[i] *= scale;
    }
    batch.write(vectors, first);
  });
}

}  // namespace mf
