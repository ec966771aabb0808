#include "sql/expr/kernel.h"

#include <arrow/util/bitmap_builders.h>

#include "firth/errors/value.h"
#include "sql/expr/arrays.h"

namespace firth::sql {
namespace {

/// Finds the failing rows by halving.
ArrayPtr RunOrNull(const KernelFunction& run, const KernelInput& input) {
  try {
    return run(input);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kBadData) throw;
  }
  if (input.rows <= 1) return NullArray(input.type, input.rows);

  const auto part = [&](int64_t begin, int64_t rows) {
    std::vector<ArrayPtr> args;
    for (const ArrayPtr& arg : input.args) args.push_back(arg->Slice(begin, rows));
    return RunOrNull(run, {args, rows, input.type});
  };
  const int64_t half = input.rows / 2;
  return Append(std::array{part(0, half), part(half, input.rows - half)});
}

}  // namespace

Writer::Writer(const DataType& type, int64_t rows)
    : type_(ToArrow(type)), rows_(rows), bit_width_(type_->bit_width()), is_set_(rows) {
  const int64_t bytes = bit_width_ > 0 ? arrow::bit_util::BytesForBits(rows * bit_width_)
                                       : (rows + 1) * int64_t{sizeof(int32_t)};
  buffer_ = Unwrap(arrow::AllocateBuffer(bytes), errors::kOutOfMemory);
  values_ = buffer_->mutable_data();
  std::memset(values_, 0, bytes);
}

void Writer::Set(int64_t row, std::string_view value) {
  FIRTH_CHECK(bit_width_ <= 0);
  const auto size = static_cast<int64_t>(value.size());
  if (text_.length() + size > INT32_MAX) {
    Fail(errors::kCollectionTooLarge, "A function's results for {} rows take over 2 GiB.", rows_);
  }
  if (size > 0) Check(text_.Append(value.data(), size), errors::kOutOfMemory);
  buffer_->mutable_data_as<int32_t>()[row + 1] = static_cast<int32_t>(size);
  is_set_[row] = 1;
}

ArrayPtr Writer::Finish() {
  if (type_->id() == arrow::Type::NA) return NullArray(TypeId::kVoid, rows_);

  const int64_t nulls = std::ranges::count(is_set_, 0);
  arrow::BufferVector buffers{nullptr, buffer_};
  if (nulls > 0) buffers[0] = Unwrap(arrow::internal::BytesToBits(is_set_));
  if (bit_width_ <= 0) {
    auto* offsets = buffer_->mutable_data_as<int32_t>();
    for (int64_t row = 0; row < rows_; ++row) offsets[row + 1] += offsets[row];
    buffers.push_back(Unwrap(text_.Finish(/*shrink_to_fit=*/false)));
  }
  return arrow::MakeArray(arrow::ArrayData::Make(type_, rows_, std::move(buffers), nulls));
}

ValidRows::ValidRows(std::span<const ArrayPtr> arrays, int64_t rows) {
  for (const ArrayPtr& array : arrays) {
    if (array->null_count() == 0) continue;
    valid_.resize(rows, 1);
    for (int64_t row = 0; row < rows; ++row) valid_[row] &= array->IsValid(row) ? 1 : 0;
  }
}

KernelFunction NullOnError(KernelFunction run) {
  return [run = std::move(run)](const KernelInput& input) { return RunOrNull(run, input); };
}

}  // namespace firth::sql
