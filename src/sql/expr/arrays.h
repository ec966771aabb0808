#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "protocol/value.h"
#include "sql/expr/kernel.h"

// Taking apart and putting together Arrow arrays of any type, for kernels.

namespace firth::sql {

/// As a position to take, gives NULL.
inline constexpr int64_t kNoRow = -1;

ArrayPtr NullArray(const DataType& type, int64_t rows);

ArrayPtr Take(const ArrayPtr& values, std::span<const int64_t> positions);

/// The first row of `value`, `rows` times.
ArrayPtr Repeat(const ArrayPtr& value, int64_t rows);

/// One after another. They have one type, and there is at least one.
ArrayPtr Append(std::span<const ArrayPtr> arrays);

/// A view of an array of arrays or of maps.
class Lists {
 public:
  explicit Lists(const arrow::Array& lists);

  bool IsNull(int64_t row) const { return lists_.IsNull(row); }

  /// Positions in `elements()`. A NULL list is empty.
  int64_t begin(int64_t row) const { return offsets_[row] - offsets_[0]; }
  int64_t end(int64_t row) const { return begin(IsNull(row) ? row : row + 1); }
  int64_t size(int64_t row) const { return end(row) - begin(row); }

  /// Those of a map are structs of key and value. Some may belong to no list.
  const ArrayPtr& elements() const { return elements_; }

  bool HoldsNull(int64_t row) const;

  /// The same lists, with one of `replacements` for each of `elements()`.
  ArrayPtr WithElements(const DataType& type, const ArrayPtr& replacements) const;

 private:
  const arrow::ListArray& lists_;
  const int32_t* offsets_;
  ArrayPtr elements_;
};

/// Builds arrays or maps, row after row, out of positions in an array of elements.
class ListWriter {
 public:
  void Add(int64_t position) { positions_.push_back(position); }
  void AddRange(int64_t begin, int64_t end);
  /// Adds nothing unless `count` is positive.
  void AddCopies(int64_t position, int64_t count);
  /// Adds the element whose position is the number of those added so far.
  void AddNext() { Add(static_cast<int64_t>(positions_.size())); }

  /// Throws `errors::kCollectionTooLarge` if that many more elements cannot be added.
  void RequireRoom(Int128 more) const;

  /// Ends the current row. Nothing may have been added to a NULL one.
  void EndRow(bool valid = true);

  const std::vector<int64_t>& positions() const { return positions_; }

  /// Takes the added positions from `source`.
  ArrayPtr Finish(const DataType& type, const ArrayPtr& source) const;

  /// `elements` has one row for each added position.
  ArrayPtr Wrap(const DataType& type, const ArrayPtr& elements) const;

  /// The same for maps. Throws `errors::kNullMapKey` or `errors::kDuplicatedMapKey`.
  ArrayPtr WrapMaps(const DataType& type, const ArrayPtr& keys, const ArrayPtr& values) const;

 private:
  std::vector<int64_t> positions_;
  std::vector<int32_t> offsets_{0};
  std::vector<uint8_t> valid_;
};

/// Structs of `fields`, NULL wherever `nulls_of` is, if that is given.
ArrayPtr StructsOf(const DataType& type, std::span<const ArrayPtr> fields, int64_t rows,
                   const arrow::Array* nulls_of = nullptr);

/// Row i of the result is the array of row i of each of `columns`.
ArrayPtr Interleave(const DataType& type, std::span<const ArrayPtr> columns, int64_t rows);

/// Row by row, the elements of all `columns`, which are arrays or maps; NULL if any is.
ArrayPtr ConcatenateLists(const DataType& type, std::span<const ArrayPtr> columns);

/// Arrays side by side, each padded with NULL to the longest in its row.
struct ZippedLists {
  ListWriter lists;  ///< NULL where any is. The position of an element is its row.
  std::vector<ArrayPtr> elements;
};

ZippedLists ZipLists(std::span<const ArrayPtr> columns);

/// The elements for a `ListWriter` of the map type `type`. Checks nothing.
ArrayPtr MapEntries(const DataType& type, const ArrayPtr& keys, const ArrayPtr& values);

/// Throws `errors::kDuplicatedMapKey`, or returns `maps`.
ArrayPtr CheckMapKeys(ArrayPtr maps, const DataType& type);

/// For each value of any type, bytes that sort and compare as Spark does the values: NULL first
/// inside a nested value, NaN last and equal to itself, both zeros equal. NULL stays NULL.
ArrayPtr OrderKeys(const arrow::Array& values);

/// The `OrderKeys` of an array, with the empty key for NULL.
class Keys {
 public:
  explicit Keys(const arrow::Array& values) : keys_(OrderKeys(values)), reader_(*keys_) {}

  std::string_view operator[](int64_t i) const { return reader_[i]; }

  /// The first position in a range that has `key`, or `kNoRow`.
  int64_t Find(std::string_view key, int64_t begin, int64_t end) const;

  /// Whether value `i` is not NULL, and is less (or greater) than value `best`, if there is one.
  bool IsBetter(int64_t i, int64_t best, bool wants_least) const;

 private:
  ArrayPtr keys_;
  Reader<std::string_view> reader_;
};

/// As Spark's CAST to string shows a value of any type; NULL is `null`.
std::string RowToString(const arrow::Array& array, int64_t row, const DataType& type,
                        const TimeZone& zone = {});

/// As Spark's messages show a value: `'text'`, `10L`, `DATE '2024-01-01'`.
std::string RowToSql(const arrow::Array& array, int64_t row, const DataType& type);

}  // namespace firth::sql
