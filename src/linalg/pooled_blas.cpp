#include "linalg/pooled_blas.hpp"

#include <bit>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "linalg/centring.hpp"

namespace mf {
namespace {

// BLAS packs both sides again for each tile. At these sizes that costs a few per cent.
constexpr Index kMostTileRows = 512, kMostTileColumns = 96, kColumnStep = 16;
// So the columns stay whole where the rows alone make this many tiles.
constexpr Index kEnoughTiles = 5;

// Where the low bytes come first, this suits a BLAS with integers of either width.
using BlasInt = std::conditional_t<std::endian::native == std::endian::little, std::int64_t, int>;

template <class T>
using Gemm = void(const char*, const char*, const BlasInt*, const BlasInt*, const BlasInt*,
                  const T*, const T*, const BlasInt*, const T*, const BlasInt*, const T*, T*,
                  const BlasInt*);

template <class T>
using Syrk = void(const char*, const char*, const BlasInt*, const BlasInt*, const T*, const T*,
                  const BlasInt*, const T*, T*, const BlasInt*);

Index even_part(Index count, Index most) { return divide_up(count, divide_up(count, most)); }

}  // namespace

template <class T>
void multiply_in_tiles(void* gemm, ConstMatrix<T> left, ConstMatrix<T> right, ConstSpan<T> offsets,
                       Matrix<T> products) {
  const bool is_symmetric = left.data == right.data && left.rows == right.rows && offsets.empty();
  const Index height = even_part(left.rows, kMostTileRows);
  const bool has_enough_tiles = !is_symmetric && left.rows >= kEnoughTiles * kMostTileRows;
  const Index most_columns = has_enough_tiles ? right.rows : kMostTileColumns;
  const Index width = round_up(even_part(right.rows, most_columns), kColumnStep);
  const Index n_across = divide_up(right.rows, width);
  parallel_for(divide_up(left.rows, height) * n_across, 1, [&](Index tile, Index) {
    const Index first = tile % n_across * width, last = std::min(first + width, right.rows);
    const Index top = std::max(tile / n_across * height, is_symmetric ? first : 0);
    const Index bottom = std::min((tile / n_across + 1) * height, left.rows);
    if (top >= bottom) return;
    // BLAS reads by columns, so it is asked for the transpose.
    const BlasInt m = last - first, n = bottom - top, k = left.columns, stride = products.columns;
    const T one = 1, zero = 0;
    reinterpret_cast<Gemm<T>*>(gemm)("T", "N", &m, &n, &k, &one, right.row(first), &k,
                                     left.row(top), &k, &zero, &products(top, first), &stride);
    for (Index i = top; i < bottom && !offsets.empty(); ++i) {
      for (Index j = first; j < last; ++j) products(i, j) -= offsets[j];
    }
    if (!is_symmetric) return;
    for (Index j = first; j < last; ++j) {
      for (Index i = std::max(top, last); i < bottom; ++i) products(j, i) = products(i, j);
    }
  });
}

template <class T, class Product>
void scatter_in_bands(void* syrk, ConstMatrix<T> rows, ConstSpan<std::int32_t> groups,
                      ConstMatrix<double> centres, double scale, Matrix<Product> squares,
                      Matrix<double> scatter) {
  const Index size = rows.columns, height = divide_up(rows.rows, squares.rows);
  parallel_for(rows.rows, height, [&](Index begin, Index end) {
    Buffer<Product> band((end - begin) * size);
    for (Index i = begin; i < end; ++i) {
      centre_row(rows.row(i), centres.row(group_of(groups, i)), size, scale,
                 &band[(i - begin) * size]);
    }
    const BlasInt n = size, k = end - begin;
    const Product one = 1, zero = 0;
    reinterpret_cast<Syrk<Product>*>(syrk)("U", "N", &n, &k, &one, band.data(), &n, &zero,
                                           squares.row(begin / height), &n);
  });
  // What BLAS calls the upper triangle is the lower one here.
  parallel_for(size, chunk_size_for(size * squares.rows), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      std::copy_n(&squares(0, i * size), i + 1, scatter.row(i));
      for (Index band = 1; band * height < rows.rows; ++band) {
        for (Index j = 0; j <= i; ++j) scatter(i, j) += squares(band, i * size + j);
      }
      for (Index j = 0; j < i; ++j) scatter(j, i) = scatter(i, j);
    }
  });
}

using Groups = ConstSpan<std::int32_t>;
using Centres = ConstMatrix<double>;
template void scatter_in_bands(void*, ConstMatrix<float>, Groups, Centres, double, Matrix<float>,
                               Matrix<double>);
template void scatter_in_bands(void*, ConstMatrix<float>, Groups, Centres, double, Matrix<double>,
                               Matrix<double>);
template void scatter_in_bands(void*, ConstMatrix<double>, Groups, Centres, double, Matrix<float>,
                               Matrix<double>);
template void scatter_in_bands(void*, ConstMatrix<double>, Groups, Centres, double, Matrix<double>,
                               Matrix<double>);
template void multiply_in_tiles(void*, ConstMatrix<float>, ConstMatrix<float>, ConstSpan<float>,
                                Matrix<float>);
template void multiply_in_tiles(void*, ConstMatrix<double>, ConstMatrix<double>, ConstSpan<double>,
                                Matrix<double>);

}  // namespace mf
