#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "firth/error.h"

namespace firth::sql {

/// A stretch of the user's text. It keeps the whole text alive, so a node of a view's query can be
/// shown wherever the view is used. Empty for a node that no one typed.
struct Span {
  std::shared_ptr<const std::string> source;
  uint32_t begin = 0;  ///< Bytes.
  uint32_t end = 0;

  std::string_view text() const {
    return source ? std::string_view(*source).substr(begin, end - begin) : std::string_view();
  }
};

/// Three lines without a last newline, or nothing for a span without a source:
///
///     At line 1, column 8:
///       SELECT nmae FROM t
///              ^^^^
std::string RenderSpan(const Span& span);

/// Throws an Error whose cause is `cause` followed by the rendered span.
[[noreturn]] void FailAt(const Span& span, ErrorCode code, std::string cause,
                         std::string remedy = {});

}  // namespace firth::sql
