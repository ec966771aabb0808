#pragma once

#include <cstdint>
#include <vector>

#include "base/batches.h"
#include "protocol/predicate.h"

namespace firth::engine {

/// Gathers the keys of one side of a join in bounded memory, to skip files on the other side.
class KeySet {
 public:
  /// `type` is that of the column that will be skipped by. It is not nested.
  explicit KeySet(DataType type);

  /// `keys` have that type, or any integer type if it is one. NULL matches nothing and is dropped.
  void Add(const arrow::Array& keys);

  /// Is true, or opaque, for every row whose `column` equals a key: an IN list, or the range of the
  /// keys if there were too many to hold. It may be true for other rows too.
  Predicate ToPredicate(const ColumnPath& column) &&;

 private:
  void Compact();

  DataType type_;
  std::vector<Value> values_;  ///< Once `is_range_`, only the first and the last count.
  int64_t text_bytes_ = 0;
  bool is_range_ = false;
};

}  // namespace firth::engine
