// Parsed once for each instruction set. These headers cost more than most kernels do.
#include <algorithm>
#include <bit>
#include <cmath>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <vector>
#include <xsimd/xsimd.hpp>
