#pragma once

#include <cstdint>
#include <optional>

#include "sql/expr/kernel.h"

// Numbers of any width, and their conversions, so that a kernel is written and compiled once.

namespace firth::sql {

/// Reads an array of any integer type, dates, timestamps, intervals or booleans.
class IntegerReader {
 public:
  explicit IntegerReader(const arrow::Array& array)
      : bit_width_(array.type()->bit_width()),
        offset_(array.offset()),
        bytes_(array.data()->GetValues<uint8_t>(1, 0)) {}

  int64_t operator[](int64_t row) const {
    switch (bit_width_) {
      case 64: return Load<int64_t>(row);
      case 32: return Load<int32_t>(row);
      case 16: return Load<int16_t>(row);
      case 8: return Load<int8_t>(row);
      default: return arrow::bit_util::GetBit(bytes_, offset_ + row) ? 1 : 0;
    }
  }

 private:
  template <typename T>
  T Load(int64_t row) const {
    return reinterpret_cast<const T*>(bytes_)[offset_ + row];
  }

  int bit_width_;
  int64_t offset_;
  const uint8_t* bytes_;
};

/// Sets a row of any type that is held as an integer. Returns false, leaving the row NULL, if the
/// value is out of the type's range.
inline bool SetInteger(Writer& out, int64_t row, TypeId id, Int128 value) {
  const auto set = [&](auto narrow) {
    if (narrow == value) out.Set(row, narrow);
    return narrow == value;
  };
  switch (id) {
    case TypeId::kByte: return set(static_cast<int8_t>(value));
    case TypeId::kShort: return set(static_cast<int16_t>(value));
    case TypeId::kInteger:
    case TypeId::kDate:
    case TypeId::kYearMonthInterval: return set(static_cast<int32_t>(value));
    default: return set(static_cast<int64_t>(value));
  }
}

/// As Java converts: towards zero, NaN to zero, and what is out of range to the nearest limit.
int64_t SaturateToLong(double value);

enum class Rounding { kHalfUp, kHalfEven, kCeiling, kFloor };

/// `value` divided by ten to the power of `digits`, which is not negative.
Int128 DropDigits(Int128 value, int64_t digits, Rounding rounding);

/// Rounds the shortest decimal form of `value` to `scale` places, as Java's BigDecimal does.
double RoundDouble(double value, int64_t scale, Rounding rounding);

/// Rounds the shortest decimal form half up. Nothing if it needs over 38 digits or is not finite.
std::optional<Int128> DoubleToDecimal(double value, int scale);

/// Correctly rounded.
double DecimalToDouble(Int128 unscaled, int scale);

}  // namespace firth::sql
