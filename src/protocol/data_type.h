#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/type_fwd.h>

#include "base/json.h"

namespace firth {

/// Spark's types. The integers are in order of width. A table cannot store an interval.
enum class TypeId {
  kVoid,
  kBoolean,
  kByte,
  kShort,
  kInteger,
  kLong,
  kFloat,
  kDouble,
  kDecimal,
  kString,
  kBinary,
  kDate,
  kTimestamp,
  kTimestampNtz,
  kDayTimeInterval,    ///< Microseconds.
  kYearMonthInterval,  ///< Months.
  kArray,
  kMap,
  kStruct,
  kVariant,
};

enum class IntervalUnit { kYear, kMonth, kDay, kHour, kMinute, kSecond };

struct Field;

/// The columns of a table or a result.
using Schema = std::vector<Field>;

/// The names that lead to a column, or to a field inside structs.
using ColumnPath = std::vector<std::string>;

/// An immutable type. Cheap to copy.
class DataType {
 public:
  /// A type without parameters. An interval is DAY TO SECOND or YEAR TO MONTH.
  DataType(TypeId id = TypeId::kVoid);

  static DataType Decimal(int precision, int scale);
  static DataType Interval(IntervalUnit first, IntervalUnit last);
  static DataType Array(DataType element, bool contains_null = true);
  static DataType Map(DataType key, DataType value, bool value_contains_null = true);
  static DataType Struct(Schema fields);

  TypeId id() const { return id_; }
  int precision() const { return first_; }
  int scale() const { return second_; }
  IntervalUnit first_unit() const { return static_cast<IntervalUnit>(first_); }
  IntervalUnit last_unit() const { return static_cast<IntervalUnit>(second_); }

  /// A struct's fields; `element` for an array; `key` and `value` for a map; otherwise empty.
  const Schema& fields() const;
  const DataType& element() const;
  const DataType& key() const;
  const DataType& value() const;

  /// The same kind of nested type, with other `fields()`.
  DataType WithFields(Schema fields) const;

  bool is_integral() const { return id_ >= TypeId::kByte && id_ <= TypeId::kLong; }
  bool is_floating() const { return id_ == TypeId::kFloat || id_ == TypeId::kDouble; }
  bool is_numeric() const { return id_ >= TypeId::kByte && id_ <= TypeId::kDecimal; }
  bool is_timestamp() const { return id_ == TypeId::kTimestamp || id_ == TypeId::kTimestampNtz; }
  bool is_interval() const {
    return id_ == TypeId::kDayTimeInterval || id_ == TypeId::kYearMonthInterval;
  }
  bool is_nested() const { return id_ >= TypeId::kArray && id_ <= TypeId::kStruct; }

  /// Whether this type is `id`, or holds it at any depth.
  bool Contains(TypeId id) const;

  /// As Spark's `typeof` spells it: `bigint`, `array<struct<a:int>>`.
  std::string ToString() const;

  /// Compares field names exactly, and ignores nullability and metadata.
  friend bool operator==(const DataType& a, const DataType& b);

 private:
  TypeId id_;
  int first_ = 0;
  int second_ = 0;
  std::shared_ptr<const Schema> fields_;
};

struct Field {
  std::string name;
  DataType type;
  bool nullable = true;
  Json metadata = Json::Object();  ///< Comment, column mapping, generation expression and so on.
};

/// The place of the field called `name` in any letter case.
std::optional<size_t> FindField(const Schema& schema, std::string_view name);

/// The field that `path` leads to through structs, in any letter case, or null.
const Field* FindField(const Schema& schema, const ColumnPath& path);

std::vector<std::string> FieldNames(const Schema& schema);

/// `a.b`, with backquotes around the parts that need them.
std::string PathToString(const ColumnPath& path);

/// The one Arrow form in which Firth holds a type, as PySpark's `toArrow()` gives it: 32-bit
/// offsets, 128-bit decimals, microseconds. Every field but a map's key is nullable.
std::shared_ptr<arrow::DataType> ToArrow(const DataType& type);
std::shared_ptr<arrow::Schema> ToArrow(const Schema& schema);

/// The narrowest type that holds every value of an Arrow type, whatever its encoding: uint8 is
/// smallint, a zoned timestamp is timestamp. Throws `errors::kUnsupportedDataType`.
DataType FromArrow(const arrow::DataType& type);
Schema FromArrow(const arrow::Schema& schema);

}  // namespace firth
