#include "write/partitioner.h"

#include <string_view>
#include <unordered_map>

#include "protocol/partition_values.h"

namespace firth {
namespace {

/// A number for each row that is the same for equal values, and below `count`.
struct Codes {
  std::vector<int32_t> of_row;
  int64_t count = 0;
};

template <typename Key, typename KeyAt>
Codes Number(int64_t rows, const KeyAt& key_at) {
  std::unordered_map<Key, int32_t> known;
  std::vector<int32_t> codes(rows);
  for (int64_t row = 0; row < rows; ++row) {
    const Key key = key_at(row);
    codes[row] = row > 0 && key == key_at(row - 1)
                     ? codes[row - 1]
                     : known.try_emplace(key, static_cast<int32_t>(known.size())).first->second;
  }
  return {std::move(codes), std::ssize(known)};
}

constexpr int64_t kFewCodes = 1 << 14;

/// Integers in a narrow range are their own codes, which needs no hashing.
template <typename T>
Codes NumberIntegers(const arrow::Array& column) {
  const std::span values(column.data()->GetValues<T>(1), column.length());
  const auto [min, max] = std::ranges::minmax(values);
  if (Int128{max} - min >= kFewCodes) {
    return Number<T>(column.length(), [&](int64_t row) { return values[row]; });
  }
  Codes codes{std::vector<int32_t>(values.size()), int64_t{max - min} + 1};
  std::ranges::transform(values, codes.of_row.begin(),
                         [min](T value) { return static_cast<int32_t>(value - min); });
  return codes;
}

Codes NumberValues(const arrow::Array& column) {
  const int64_t rows = column.length();
  if (arrow::is_binary_like(column.type_id())) {
    const auto& texts = static_cast<const arrow::BinaryArray&>(column);
    return Number<std::string_view>(rows, [&](int64_t row) { return texts.GetView(row); });
  }
  if (column.type_id() == arrow::Type::BOOL) {
    const auto& flags = static_cast<const arrow::BooleanArray&>(column);
    return Number<bool>(rows, [&](int64_t row) { return flags.Value(row); });
  }
  const int width = column.type()->byte_width();
  if (width == 4) return NumberIntegers<int32_t>(column);
  if (width == 8) return NumberIntegers<int64_t>(column);
  const char* bytes = column.data()->GetValues<char>(1, column.offset() * width);
  return Number<std::string_view>(
      rows, [&](int64_t row) { return std::string_view(bytes + row * width, width); });
}

Codes NumberColumn(const arrow::Array& column) {
  if (column.null_count() == column.length()) return {std::vector<int32_t>(column.length()), 1};
  Codes codes = NumberValues(column);
  if (column.null_count() == 0) return codes;
  for (int64_t row = 0; row < column.length(); ++row) {
    if (column.IsNull(row)) codes.of_row[row] = static_cast<int32_t>(codes.count);
  }
  ++codes.count;
  return codes;
}

Codes Combine(Codes a, const Codes& b) {
  const auto pair_at = [&](int64_t row) { return a.of_row[row] * b.count + b.of_row[row]; };
  if (a.count * b.count > kFewCodes) return Number<int64_t>(std::ssize(a.of_row), pair_at);
  for (int64_t row = 0; row < std::ssize(a.of_row); ++row) {
    a.of_row[row] = static_cast<int32_t>(pair_at(row));
  }
  a.count *= b.count;
  return a;
}

}  // namespace

std::vector<PartitionRows> SplitByPartition(const BatchPtr& batch, const TableSchema& schema) {
  Codes codes{std::vector<int32_t>(batch->num_rows()), 1};
  for (const Field& column : schema.partition_columns()) {
    codes = Combine(std::move(codes), NumberColumn(*batch->GetColumnByName(column.name)));
  }
  std::vector<PartitionRows> parts;
  for (BatchPtr& rows : SplitByGroup(batch, codes.of_row, codes.count)) {
    if (rows) parts.push_back({PartitionValuesAt(*rows, 0, schema), std::move(rows)});
  }
  return parts;
}

StringMap PartitionValuesAt(const arrow::RecordBatch& batch, int64_t row,
                            const TableSchema& schema) {
  std::vector<Value> values;
  for (const Field& column : schema.partition_columns()) {
    values.push_back(ValueAt(*batch.GetColumnByName(column.name), row));
  }
  return SerializePartitionValues(schema, values);
}

}  // namespace firth
