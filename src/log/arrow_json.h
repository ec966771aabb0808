#pragma once

#include <cstdint>

#include <arrow/type_fwd.h>

#include "base/json.h"
#include "protocol/data_type.h"

// A checkpoint's row is a commit's line in another encoding. These turn one into the other.

namespace firth {

/// The value at `row`, spelled as in a commit. NULL fields of a struct are left out.
Json ArrowToJson(const arrow::Array& array, int64_t row);

/// Appends `json` to a builder of `ToArrow(type)`. What is not a value of `type` becomes NULL.
void AppendJson(const Json& json, const DataType& type, arrow::ArrayBuilder& builder);

}  // namespace firth
