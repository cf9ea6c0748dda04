// Transposes a matrix, one square tile at a time in registers.
#pragma once

#include <array>

#include "base/array.hpp"
#include "base/simd.hpp"

namespace mf {

template <class T>
using Tile = std::array<Lanes<T>, kLanes<T>>;

#ifdef __AVX512F__
// xsimd's transpose goes through memory here. This exchanges one bit of the row number with the
// same bit of the lane number, and then the lower bits.
template <class T, int kBit = kLanes<T> / 2>
inline void transpose_tile(Tile<T>& tile) {
  constexpr int kSecond = kLanes<T>;  // added to a lane number, picks from the second row
  xsimd::as_integer_t<T> low[kLanes<T>], high[kLanes<T>];
  for (int lane = 0; lane < kLanes<T>; ++lane) {
    low[lane] = lane & kBit ? kSecond + lane - kBit : lane;
    high[lane] = low[lane] + kBit;
  }
  const auto pick = [](Lanes<T> first, const auto* lanes, Lanes<T> second) -> Lanes<T> {
    if constexpr (sizeof(T) == sizeof(float)) {
      return _mm512_permutex2var_ps(first, load(lanes), second);
    } else {
      return _mm512_permutex2var_pd(first, load(lanes), second);
    }
  };
  for (int row = 0; row < kLanes<T>; ++row) {
    if (row & kBit) continue;
    const Lanes<T> first = tile[row], second = tile[row + kBit];
    tile[row] = pick(first, low, second);
    tile[row + kBit] = pick(first, high, second);
  }
  if constexpr (kBit > 1) transpose_tile<T, kBit / 2>(tile);
}
#else
template <class T>
inline void transpose_tile(Tile<T>& tile) {
  xsimd::transpose(tile.data(), tile.data() + tile.size());
}
#endif

// Sets target(j)[i] = source(i)[j], where both functions give the start of a row.
template <class T, class Source, class Target>
void transpose(Index rows, Index columns, Source source, Target target) {
  constexpr int kSide = kLanes<T>;
  const Index tiled_rows = rows - rows % kSide, tiled_columns = columns - columns % kSide;
  for (Index i = 0; i < tiled_rows; i += kSide) {
    for (Index j = 0; j < tiled_columns; j += kSide) {
      Tile<T> tile;
      for (int row = 0; row < kSide; ++row) tile[row] = load<T>(source(i + row) + j);
      transpose_tile<T>(tile);
      for (int row = 0; row < kSide; ++row) store(target(j + row) + i, tile[row]);
    }
  }
  for (Index i = 0; i < rows; ++i) {
    for (Index j = i < tiled_rows ? tiled_columns : 0; j < columns; ++j) {
      target(j)[i] = source(i)[j];
    }
  }
}

}  // namespace mf
