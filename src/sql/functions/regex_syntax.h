#pragma once

#include <string>
#include <string_view>

namespace firth::sql {

/// Rewrites a Java regular expression so that ICU gives it the same meaning. The two share their
/// syntax, but Java keeps `\d`, `\w`, `\s`, the POSIX classes and `(?i)` to ASCII, ends lines at
/// fewer characters, and has no set operators but `&&`. Mistakes are left for ICU to report.
std::string JavaRegexToIcu(std::string_view pattern);

}  // namespace firth::sql
