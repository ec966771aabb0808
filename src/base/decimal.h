#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace firth {

/// The unscaled value of a decimal.
__extension__ using Int128 = __int128;

inline constexpr int kMaxDecimalPrecision = 38;

/// Ten to the power of 0 to 38.
Int128 PowerOfTen(int exponent);

/// Whether `unscaled` has at most `precision` digits.
bool FitsPrecision(Int128 unscaled, int precision);

/// Reads `-1.50`, `.5` or `0E-10`, rounding half up to `scale`. Gives nothing if `text` is no
/// number or needs more than 38 digits.
std::optional<Int128> ParseDecimal(std::string_view text, int scale);

/// Every digit, without an exponent: `-0.50`.
std::string FormatDecimal(Int128 unscaled, int scale);

/// Changes the scale, rounding half up. Gives nothing if the result needs more than 38 digits.
std::optional<Int128> Rescale(Int128 unscaled, int from_scale, int to_scale);

}  // namespace firth
