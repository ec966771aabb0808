#pragma once

#include <vector>

#include "sql/functions/function_table.h"

// What the files of date, time and interval functions share.

namespace firth::sql {

/// Coerces argument `i` to a timestamp, unless it is one without a zone. Returns the zone in which
/// to read its wall clock.
TimeZone CoerceToAnyTimestamp(Call& call, size_t i);

/// Coerces argument `i` to a number of days. Unlike an implicit cast, this refuses wider numbers.
void CoerceToDayCount(Call& call, size_t i);

/// The months or microseconds in one of a unit.
int64_t IntervalUnitLength(IntervalUnit unit);

/// Throws `errors::kIntervalOverflow` unless the interval type `id` holds `value`.
int64_t CheckedInterval(Int128 value, TypeId id);

// The lists that `DatetimeFunctions` joins to its own.
std::vector<Function> DatetimeFieldFunctions();
std::vector<Function> DatetimeConversionFunctions();

}  // namespace firth::sql
