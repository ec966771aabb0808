#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "protocol/data_type.h"

// Reads the two ways of writing an interval. Each gives nothing if the text is malformed or the
// value too large.

namespace firth::sql {

/// `-1-2` for YEAR TO MONTH, `1 2:03:04.5` for DAY TO SECOND: one number for each unit of `type`.
/// Gives months or microseconds.
std::optional<int64_t> ParseIntervalFields(std::string_view text, const DataType& type);

struct IntervalValue {
  DataType type;  ///< From the largest unit named to the smallest.
  int64_t value = 0;
};

/// `1 day -2 hours`. Years and months do not mix with the other units.
std::optional<IntervalValue> ParseIntervalUnits(std::string_view text);

/// Whether `word` is a unit for `ParseIntervalUnits`, such as `DAY` or `weeks`.
bool IsIntervalUnit(std::string_view word);

}  // namespace firth::sql
