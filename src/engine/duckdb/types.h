#pragma once

#include "engine/duckdb/abi.h"
#include "protocol/data_type.h"

namespace firth::engine::duckdb {

Owned<Type> MakeType(TypeCode code);

/// The type that `TypeName` spells.
Owned<Type> MakeType(const DataType& type);

/// Whether `actual` is laid out as `MakeType(type)` is. Field names do not count.
bool HasLayoutOf(Type* actual, const DataType& type);

/// The type of the child vector of an array or a map.
DataType ListChildType(const DataType& type);

/// The bytes that DuckDB takes for a value of a decimal type: 2, 4, 8 or 16.
int DecimalBytes(const DataType& type);

}  // namespace firth::engine::duckdb
