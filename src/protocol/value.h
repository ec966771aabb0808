#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "base/batches.h"
#include "base/calendar.h"
#include "base/decimal.h"
#include "protocol/data_type.h"

namespace firth {

/// One value of a type that is not nested, which whoever holds it knows. `std::monostate` is NULL.
/// Integers, dates, timestamps and intervals are `int64_t`; float and double are `double`; a
/// decimal is its unscaled `Int128`; string and binary are `std::string`.
using Value = std::variant<std::monostate, bool, int64_t, double, Int128, std::string>;

inline bool IsNull(const Value& value) { return std::holds_alternative<std::monostate>(value); }

/// Spark's order for two values of one type: NULL first, NaN last and equal to itself, both zeros
/// equal, text by its UTF-8 bytes.
std::weak_ordering CompareValues(const Value& a, const Value& b);

/// Reads from an array in the form that `ToArrow` gives, or a dictionary of such.
Value ValueAt(const arrow::Array& array, int64_t row);

/// `builder` builds `ToArrow(type)`.
void AppendValue(const Value& value, const DataType& type, arrow::ArrayBuilder& builder);

ArrayPtr ArrayOfValues(const DataType& type, std::span<const Value> values);
ArrayPtr RepeatValue(const DataType& type, const Value& value, int64_t rows);

/// The value as Spark's CAST to string shows it, or `NULL`.
std::string ValueToString(const Value& value, const DataType& type, const TimeZone& zone = {});

/// Reads the plain text forms that the log uses. `zone` applies to a timestamp that names none.
/// Gives nothing if `text` is not a value of `type`.
std::optional<Value> ParseValue(std::string_view text, const DataType& type,
                                const TimeZone& zone = {});

/// Whether `value` is within the range of the integer type `id`.
bool FitsInteger(Int128 value, TypeId id);

}  // namespace firth
