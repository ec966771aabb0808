#include "protocol/value.h"

#include <cmath>
#include <cstring>

#include <arrow/array/util.h>
#include <arrow/builder.h>

#include "base/check.h"
#include "base/text.h"

namespace firth {
namespace {

template <typename T>
T Raw(const arrow::Array& array, int64_t row) {
  T value;
  std::memcpy(&value, array.data()->buffers[1]->data() + (array.offset() + row) * sizeof(T),
              sizeof(T));
  return value;
}

template <typename Builder, typename Held>
arrow::Status AppendAs(arrow::ArrayBuilder& builder, const Value& value) {
  return static_cast<Builder&>(builder).Append(
      static_cast<typename Builder::value_type>(std::get<Held>(value)));
}

arrow::Status Append(arrow::ArrayBuilder& builder, TypeId id, const Value& value) {
  if (IsNull(value)) return builder.AppendNull();
  switch (id) {
    case TypeId::kBoolean: return AppendAs<arrow::BooleanBuilder, bool>(builder, value);
    case TypeId::kByte: return AppendAs<arrow::Int8Builder, int64_t>(builder, value);
    case TypeId::kShort: return AppendAs<arrow::Int16Builder, int64_t>(builder, value);
    case TypeId::kInteger: return AppendAs<arrow::Int32Builder, int64_t>(builder, value);
    case TypeId::kLong: return AppendAs<arrow::Int64Builder, int64_t>(builder, value);
    case TypeId::kFloat: return AppendAs<arrow::FloatBuilder, double>(builder, value);
    case TypeId::kDouble: return AppendAs<arrow::DoubleBuilder, double>(builder, value);
    case TypeId::kDate: return AppendAs<arrow::Date32Builder, int64_t>(builder, value);
    case TypeId::kTimestamp:
    case TypeId::kTimestampNtz: return AppendAs<arrow::TimestampBuilder, int64_t>(builder, value);
    case TypeId::kDayTimeInterval: return AppendAs<arrow::DurationBuilder, int64_t>(builder, value);
    case TypeId::kYearMonthInterval:
      return AppendAs<arrow::MonthIntervalBuilder, int64_t>(builder, value);
    case TypeId::kDecimal:
      return static_cast<arrow::FixedSizeBinaryBuilder&>(builder).Append(
          reinterpret_cast<const uint8_t*>(&std::get<Int128>(value)));
    case TypeId::kString:
    case TypeId::kBinary:
      return static_cast<arrow::BinaryBuilder&>(builder).Append(std::get<std::string>(value));
    default: FIRTH_UNREACHABLE();
  }
}

template <typename Held, typename T>
std::optional<Value> Hold(const std::optional<T>& parsed) {
  if (!parsed) return std::nullopt;
  return Value(static_cast<Held>(*parsed));
}

}  // namespace

std::weak_ordering CompareValues(const Value& a, const Value& b) {
  if (IsNull(a) || IsNull(b)) return IsNull(b) <=> IsNull(a);
  FIRTH_CHECK(a.index() == b.index());
  return std::visit(
      [&b]<typename T>(const T& x) -> std::weak_ordering {
        const T& y = std::get<T>(b);
        if constexpr (std::is_same_v<T, double>) {
          if (std::isnan(x) || std::isnan(y)) return std::isnan(x) <=> std::isnan(y);
          return (x > y) <=> (x < y);
        } else {
          return x <=> y;
        }
      },
      a);
}

Value ValueAt(const arrow::Array& array, int64_t row) {
  using arrow::Type;
  if (array.IsNull(row)) return {};
  switch (array.type_id()) {
    case Type::BOOL: return static_cast<const arrow::BooleanArray&>(array).Value(row);
    case Type::INT8: return int64_t{Raw<int8_t>(array, row)};
    case Type::INT16: return int64_t{Raw<int16_t>(array, row)};
    case Type::INT32:
    case Type::DATE32:
    case Type::INTERVAL_MONTHS: return int64_t{Raw<int32_t>(array, row)};
    case Type::INT64:
    case Type::TIMESTAMP:
    case Type::DURATION: return Raw<int64_t>(array, row);
    case Type::FLOAT: return double{Raw<float>(array, row)};
    case Type::DOUBLE: return Raw<double>(array, row);
    case Type::DECIMAL128: return Raw<Int128>(array, row);
    case Type::STRING:
    case Type::BINARY: return static_cast<const arrow::BinaryArray&>(array).GetString(row);
    case Type::DICTIONARY: {
      const auto& coded = static_cast<const arrow::DictionaryArray&>(array);
      return ValueAt(*coded.dictionary(), coded.GetValueIndex(row));
    }
    default: FIRTH_UNREACHABLE();
  }
}

void AppendValue(const Value& value, const DataType& type, arrow::ArrayBuilder& builder) {
  Check(Append(builder, type.id(), value));
}

ArrayPtr ArrayOfValues(const DataType& type, std::span<const Value> values) {
  const auto builder = Unwrap(arrow::MakeBuilder(ToArrow(type)));
  for (const Value& value : values) AppendValue(value, type, *builder);
  return Unwrap(builder->Finish());
}

ArrayPtr RepeatValue(const DataType& type, const Value& value, int64_t rows) {
  if (IsNull(value)) return Unwrap(arrow::MakeArrayOfNull(ToArrow(type), rows));
  const auto scalar = Unwrap(ArrayOfValues(type, {&value, 1})->GetScalar(0));
  return Unwrap(arrow::MakeArrayFromScalar(*scalar, rows));
}

std::string ValueToString(const Value& value, const DataType& type, const TimeZone& zone) {
  if (IsNull(value)) return "NULL";
  switch (type.id()) {
    case TypeId::kBoolean: return std::get<bool>(value) ? "true" : "false";
    case TypeId::kFloat: return FormatFloating(static_cast<float>(std::get<double>(value)));
    case TypeId::kDouble: return FormatFloating(std::get<double>(value));
    case TypeId::kDecimal: return FormatDecimal(std::get<Int128>(value), type.scale());
    case TypeId::kString:
    case TypeId::kBinary: return std::get<std::string>(value);
    case TypeId::kDate: return FormatDate(std::get<int64_t>(value));
    case TypeId::kTimestamp: return FormatTimestamp(zone.ToLocal(std::get<int64_t>(value)));
    case TypeId::kTimestampNtz: return FormatTimestamp(std::get<int64_t>(value));
    default: return std::to_string(std::get<int64_t>(value));
  }
}

std::optional<Value> ParseValue(std::string_view text, const DataType& type, const TimeZone& zone) {
  if (type.is_integral()) {
    const auto number = ParseInteger(text);
    return number && FitsInteger(*number, type.id()) ? Hold<int64_t>(number) : std::nullopt;
  }
  if (type.is_timestamp()) {
    const auto parsed = ParseTimestamp(text);
    if (!parsed) return std::nullopt;
    return Value(type.id() == TypeId::kTimestamp ? parsed->Instant(zone) : parsed->local);
  }
  switch (type.id()) {
    case TypeId::kBoolean:
      if (!SameName(text, "true") && !SameName(text, "false")) return std::nullopt;
      return Value(SameName(text, "true"));
    case TypeId::kFloat: return Hold<double>(ParseFloating<float>(text));
    case TypeId::kDouble: return Hold<double>(ParseFloating<double>(text));
    case TypeId::kDecimal: {
      const auto number = ParseDecimal(text, type.scale());
      return number && FitsPrecision(*number, type.precision()) ? Hold<Int128>(number)
                                                                : std::nullopt;
    }
    case TypeId::kString:
    case TypeId::kBinary: return Value(std::string(text));
    case TypeId::kDate: return Hold<int64_t>(ParseDate(text));
    default: return std::nullopt;
  }
}

bool FitsInteger(Int128 value, TypeId id) {
  const int bits = 8 << (static_cast<int>(id) - static_cast<int>(TypeId::kByte));
  const Int128 limit = Int128{1} << (bits - 1);
  return value >= -limit && value < limit;
}

}  // namespace firth
