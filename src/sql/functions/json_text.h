#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

// JSON text as Spark's functions read and write it.

namespace firth::sql {

/// Reads the first value in `text` and ignores what follows. Beyond the standard, strings may have
/// single quotes. With `for_extraction` they may hold control characters; without it, a bare NaN
/// or Infinity is read as that string.
std::optional<Json> ParseLooseJson(std::string_view text, bool for_extraction);

/// Compact, with each fraction written as a double: `1.50` becomes `1.5`.
void AppendJson(const Json& json, std::string& out);

/// A path such as `$.a[0]['b c'][*]`.
class JsonPath {
 public:
  /// A malformed path matches nothing.
  explicit JsonPath(std::string_view text);

  /// What the path leads to, as JSON; but a lone string has no quotes.
  std::optional<std::string> Extract(const Json& root) const;

  struct Step {
    enum class Kind { kMember, kIndex, kEach };

    Kind kind;
    std::string name;
    size_t index = 0;
  };

 private:
  std::optional<std::vector<Step>> steps_;
};

}  // namespace firth::sql
