#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace firth::sql {

inline constexpr std::string_view kUpperHexDigits = "0123456789ABCDEF";
inline constexpr std::string_view kLowerHexDigits = "0123456789abcdef";

void AppendHex(std::string_view bytes, std::string_view digits, std::string& out);

/// On one line, with padding.
void AppendBase64(std::string_view bytes, std::string& out);

/// As Java's MIME decoder: padding is optional, and characters outside the alphabet are skipped.
std::optional<std::string> DecodeBase64(std::string_view text);

}  // namespace firth::sql
