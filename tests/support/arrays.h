#pragma once

#include <numeric>

#include <arrow/api.h>
#include <arrow/json/from_string.h>

#include "base/batches.h"
#include "base/check.h"

namespace firth {

inline ArrayPtr ArrayOf(const std::shared_ptr<arrow::DataType>& type, std::string_view json) {
  return Unwrap(arrow::json::ArrayFromJSONString(type, json));
}

inline BatchPtr BatchOf(const std::vector<std::pair<std::string, ArrayPtr>>& columns) {
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  for (const auto& [name, array] : columns) {
    fields.push_back(arrow::field(name, array->type()));
    arrays.push_back(array);
  }
  return arrow::RecordBatch::Make(arrow::schema(fields), arrays[0]->length(), arrays);
}

/// `value_at(0)` to `value_at(rows - 1)`.
inline ArrayPtr Longs(int64_t rows, const std::function<int64_t(int64_t)>& value_at) {
  arrow::Int64Builder builder;
  for (int64_t row = 0; row < rows; ++row) Check(builder.Append(value_at(row)));
  return Unwrap(builder.Finish());
}

/// 0 to `count - 1`.
inline std::vector<int64_t> Sequence(int64_t count) {
  std::vector<int64_t> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

}  // namespace firth
