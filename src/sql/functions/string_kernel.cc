#include "sql/functions/string_kernel.h"

#include <algorithm>

#include <arrow/array/builder_binary.h>

#include "firth/errors/value.h"
#include "sql/expr/arrays.h"

namespace firth::sql {

TypeId CoerceToTextOrBinary(Call& call, size_t first) {
  const auto args = std::span(call.args).subspan(first);
  const auto is_binary = [](const ExprPtr& arg) { return arg->type.id() == TypeId::kBinary; };
  if (!args.empty() && std::ranges::all_of(args, is_binary)) return TypeId::kBinary;
  for (size_t i = first; i < call.size(); ++i) call.Coerce(i, TypeId::kString);
  return TypeId::kString;
}

void CheckTextSize(int64_t bytes) {
  if (bytes > INT32_MAX) {
    Fail(errors::kCollectionTooLarge, "A string cannot hold {} bytes; the limit is 2 GiB.", bytes);
  }
}

ArrayPtr MapRowsToTexts(const KernelInput& input,
                        const std::function<void(int64_t, std::vector<Text>&)>& split) {
  const ValidRows valid(input.args, input.rows);
  arrow::StringBuilder elements;
  ListWriter lists;
  std::vector<Text> parts;
  for (int64_t row = 0; row < input.rows; ++row) {
    parts.clear();
    if (valid[row]) split(row, parts);
    for (const Text part : parts) {
      Check(elements.Append(part), errors::kCollectionTooLarge);
      lists.AddNext();
    }
    lists.EndRow(valid[row]);
  }
  return lists.Wrap(input.type, Unwrap(elements.Finish()));
}

}  // namespace firth::sql
