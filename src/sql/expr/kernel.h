#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include <arrow/buffer_builder.h>
#include <arrow/util/bit_util.h>

#include "base/batches.h"
#include "base/check.h"
#include "base/decimal.h"
#include "protocol/data_type.h"

namespace firth::sql {

struct KernelInput {
  /// Each has `rows` rows, in the form that `ToArrow` gives, and may be a slice.
  std::span<const ArrayPtr> args;
  int64_t rows;
  const DataType& type;  ///< Of the result.
};

/// Returns `rows` values in the form that `ToArrow` gives. Called from many threads at once.
/// Throws Error, with Spark's class for the case.
using KernelFunction = std::function<ArrayPtr(const KernelInput&)>;

/// A vectorised function of our own.
struct Kernel {
  /// Calls with equal names, details, result types and arguments count as the same expression.
  std::string name;
  KernelFunction run;
  std::string detail;  ///< Whatever else `run` depends on, the session's settings aside.
  bool deterministic = true;
  bool may_fail = true;  ///< If false, conditions around it can be reordered freely.
};

/// Reads an array as `bool`, a fixed-width integer (dates and months are `int32_t`; timestamps and
/// day-time intervals `int64_t`), `float`, `double`, `Int128` or `std::string_view`.
template <typename T>
class Reader {
 public:
  explicit Reader(const arrow::Array& array)
      : values_(array.data()->GetValues<uint8_t>(1, array.offset() * int64_t{sizeof(T)})) {
    FIRTH_CHECK(array.type()->byte_width() == sizeof(T));
  }

  T operator[](int64_t row) const {
    T value;  // Copied, because decimals need not be aligned.
    std::memcpy(&value, values_ + row * int64_t{sizeof(T)}, sizeof(T));
    return value;
  }

 private:
  const uint8_t* values_;
};

template <>
class Reader<bool> {
 public:
  explicit Reader(const arrow::Array& array)
      : bits_(array.data()->GetValues<uint8_t>(1, 0)), offset_(array.offset()) {
    FIRTH_CHECK(array.type_id() == arrow::Type::BOOL);
  }

  bool operator[](int64_t row) const { return arrow::bit_util::GetBit(bits_, offset_ + row); }

 private:
  const uint8_t* bits_;
  int64_t offset_;
};

template <>
class Reader<std::string_view> {
 public:
  explicit Reader(const arrow::Array& array) {
    FIRTH_CHECK(arrow::is_binary_like(array.type_id()));
    offsets_ = array.data()->GetValues<int32_t>(1);
    bytes_ = array.data()->GetValues<char>(2, 0);
  }

  std::string_view operator[](int64_t row) const {
    return {bytes_ + offsets_[row], static_cast<size_t>(offsets_[row + 1] - offsets_[row])};
  }

 private:
  const int32_t* offsets_;
  const char* bytes_;
};

/// Builds a result that is not nested. Set each row at most once, in ascending order, with the C++
/// type that `Reader` has for it. Rows that are not set are NULL.
class Writer {
 public:
  Writer(const DataType& type, int64_t rows);

  template <typename T>
    requires(std::is_arithmetic_v<T> || std::is_same_v<T, Int128>)
  void Set(int64_t row, T value) {
    if constexpr (std::is_same_v<T, bool>) {
      FIRTH_CHECK(bit_width_ == 1);
      arrow::bit_util::SetBitTo(values_, row, value);
    } else {
      FIRTH_CHECK(bit_width_ == 8 * sizeof(T));
      std::memcpy(values_ + row * int64_t{sizeof(T)}, &value, sizeof(T));
    }
    is_set_[row] = 1;
  }

  void Set(int64_t row, std::string_view value);

  template <typename T>
  void Set(int64_t row, const std::optional<T>& value) {
    if (value) Set(row, *value);
  }

  ArrayPtr Finish();

 private:
  std::shared_ptr<arrow::DataType> type_;
  int64_t rows_;
  int bit_width_;  ///< Not positive for text, whose `values_` are lengths until `Finish`.
  std::shared_ptr<arrow::Buffer> buffer_;
  uint8_t* values_;
  std::vector<uint8_t> is_set_;
  arrow::BufferBuilder text_;
};

/// The rows in which none of some arrays is NULL.
class ValidRows {
 public:
  ValidRows(std::span<const ArrayPtr> arrays, int64_t rows);

  bool operator[](int64_t row) const { return valid_.empty() || valid_[row] != 0; }

 private:
  std::vector<uint8_t> valid_;  ///< Empty if all are.
};

namespace internal {

template <typename Function, typename Result, typename... Args>
ArrayPtr MapRows(const KernelInput& input, const Function& function,
                 Result (Function::* /*signature*/)(Args...) const) {
  FIRTH_CHECK(input.args.size() >= sizeof...(Args));
  const ValidRows valid(input.args, input.rows);
  Writer out(input.type, input.rows);
  [&]<size_t... I>(std::index_sequence<I...>) {
    [&](const Reader<std::decay_t<Args>>... readers) {
      for (int64_t row = 0, rows = input.rows; row < rows; ++row) {
        if (valid[row]) out.Set(row, function(readers[row]...));
      }
    }(Reader<std::decay_t<Args>>(*input.args[I])...);
  }(std::index_sequence_for<Args...>());
  return out.Finish();
}

}  // namespace internal

/// Applies a lambda over values, such as `[](std::string_view s, int32_t n) { ... }`, to each row.
/// Its parameters have the types of `Reader` and take the first arguments. It returns such a type,
/// `std::string`, or an optional of either. A NULL in any argument gives NULL without a call.
template <typename Function>
ArrayPtr MapRows(const KernelInput& input, const Function& function) {
  return internal::MapRows(input, function, &Function::operator());
}

/// The kernel that is `MapRows` of `function`.
template <typename Function>
KernelFunction PerRow(Function function) {
  return [function = std::move(function)](const KernelInput& input) {
    return MapRows(input, function);
  };
}

/// Gives NULL for each row on which `run` throws an error of the kind kBadData. Such rows are slow.
KernelFunction NullOnError(KernelFunction run);

/// Calls `function` with a zero of the C++ type of tinyint, smallint, int or bigint.
template <typename Function>
auto WithIntegerType(TypeId id, const Function& function) {
  if (id == TypeId::kByte) return function(int8_t{});
  if (id == TypeId::kShort) return function(int16_t{});
  if (id == TypeId::kInteger) return function(int32_t{});
  FIRTH_CHECK(id == TypeId::kLong);
  return function(int64_t{});
}

}  // namespace firth::sql
