#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Text counted in characters (code points), as Spark counts it.

namespace firth::sql {

inline bool IsContinuationByte(char byte) { return (static_cast<uint8_t>(byte) & 0xC0) == 0x80; }

inline int64_t CountCharacters(std::string_view text) {
  int64_t count = 0;
  for (const char byte : text) count += IsContinuationByte(byte) ? 0 : 1;
  return count;
}

/// The bytes that the first `count` characters take, or all if there are fewer.
inline size_t BytesOfCharacters(std::string_view text, int64_t count) {
  size_t at = 0;
  for (; count > 0 && at < text.size(); --count) {
    ++at;
    while (at < text.size() && IsContinuationByte(text[at])) ++at;
  }
  return at;
}

inline std::string_view FirstCharacters(std::string_view text, int64_t count) {
  return text.substr(0, BytesOfCharacters(text, count));
}

/// Removes the first character from `text` and returns it.
inline std::string_view TakeCharacter(std::string_view& text) {
  const std::string_view first = FirstCharacters(text, 1);
  text.remove_prefix(first.size());
  return first;
}

/// `text` must not be empty.
std::string_view LastCharacter(std::string_view text);

/// The first character of `text`, which must not be empty.
int32_t CodePointOf(std::string_view text);
void AppendCodePoint(int32_t code_point, std::string& out);

/// Full Unicode case mappings, in no particular language: `ß` becomes `SS`.
void AppendUpper(std::string_view text, std::string& out);
void AppendLower(std::string_view text, std::string& out);

/// In lower case, but for title case at the start and after each space.
void AppendCapitalized(std::string_view text, std::string& out);

}  // namespace firth::sql
