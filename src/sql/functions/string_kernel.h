#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/functions/function_table.h"

// What the functions that read or make text share.

namespace firth::sql {

using Text = std::string_view;

/// This thread's buffer for the text of one row, emptied. Returning a view of it from a `MapRows`
/// lambda costs no allocation.
inline std::string& RowBuffer() {
  thread_local std::string buffer;
  buffer.clear();
  return buffer;
}

/// Keeps what was compiled from an argument, such as a pattern, while the rows repeat that
/// argument.
template <typename Compiled>
class LastCompiled {
 public:
  /// `options` go to the constructor after `source`, and must be the same in every call.
  template <typename... Options>
  Compiled& Get(Text source, const Options&... options) {
    if (!compiled_ || source != source_) {
      source_ = source;
      compiled_.emplace(source, options...);
    }
    return *compiled_;
  }

 private:
  std::string source_;
  std::optional<Compiled> compiled_;
};

/// Binary if there are arguments from `first` on and all are, or else string. Coerces them to it.
TypeId CoerceToTextOrBinary(Call& call, size_t first = 0);

/// Throws unless one value can hold that many bytes.
void CheckTextSize(int64_t bytes);

/// Makes arrays of strings: `split` adds the parts for each row in which no argument is NULL.
ArrayPtr MapRowsToTexts(const KernelInput& input,
                        const std::function<void(int64_t row, std::vector<Text>& parts)>& split);

// The lists that `StringFunctions` joins to its own.
std::vector<Function> StringSearchFunctions();
std::vector<Function> StringEncodingFunctions();
std::vector<Function> StringFormatFunctions();

/// `like` or `ilike`, as `call.name` says.
ExprPtr BindLike(Call& call);

/// `startswith`, `endswith` or `contains`, as `call.name` says.
ExprPtr BindTextTest(Call& call);

}  // namespace firth::sql
