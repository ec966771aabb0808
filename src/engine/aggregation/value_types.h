#pragma once

#include <arrow/array.h>

#include "base/decimal.h"
#include "protocol/data_type.h"

namespace firth::engine {

/// Whether values of `type` are stored, and ordered, as numbers.
inline bool IsStoredAsNumber(const DataType& type) {
  return type.is_numeric() || type.is_timestamp() || type.id() == TypeId::kDate;
}

/// Calls `function` with a zero of the C++ type in which `values` holds such numbers.
template <typename Function>
auto WithValueType(const arrow::Array& values, const Function& function) {
  if (values.type_id() == arrow::Type::FLOAT) return function(float{});
  if (values.type_id() == arrow::Type::DOUBLE) return function(double{});
  switch (values.type()->byte_width()) {
    case 1: return function(int8_t{});
    case 2: return function(int16_t{});
    case 4: return function(int32_t{});
    case 8: return function(int64_t{});
    default: return function(Int128{});
  }
}

}  // namespace firth::engine
