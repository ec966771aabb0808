#include "sql/functions/string_utf8.h"

#include <algorithm>
#include <array>

#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/stringoptions.h>
#include <unicode/utf8.h>

#include "base/check.h"

namespace firth::sql {
namespace {

enum class Case { kUpper, kLower, kTitle };

void AppendInCase(std::string_view text, Case wanted, std::string& out) {
  if (std::ranges::all_of(text, [](char c) { return static_cast<uint8_t>(c) < 0x80; })) {
    const char from = wanted == Case::kLower ? 'A' : 'a';
    const size_t start = out.size();
    out += text;
    for (char& c : std::span(out).subspan(start)) c ^= c >= from && c < from + 26 ? 0x20 : 0;
    return;
  }
  icu::StringByteSink<std::string> sink(&out);
  const icu::StringPiece source(text.data(), static_cast<int32_t>(text.size()));
  UErrorCode status = U_ZERO_ERROR;
  if (wanted == Case::kTitle) {
    icu::CaseMap::utf8ToTitle("", U_TITLECASE_WHOLE_STRING | U_TITLECASE_NO_BREAK_ADJUSTMENT,
                              nullptr, source, sink, nullptr, status);
  } else if (wanted == Case::kUpper) {
    icu::CaseMap::utf8ToUpper("", 0, source, sink, nullptr, status);
  } else {
    icu::CaseMap::utf8ToLower("", 0, source, sink, nullptr, status);
  }
  FIRTH_CHECK(U_SUCCESS(status));
}

}  // namespace

std::string_view LastCharacter(std::string_view text) {
  size_t at = text.size() - 1;
  while (at > 0 && IsContinuationByte(text[at])) --at;
  return text.substr(at);
}

int32_t CodePointOf(std::string_view text) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  const auto size = static_cast<int32_t>(text.size());
  int32_t at = 0;
  UChar32 code_point = 0;
  U8_NEXT_OR_FFFD(bytes, at, size, code_point);
  return code_point;
}

void AppendCodePoint(int32_t code_point, std::string& out) {
  std::array<char, U8_MAX_LENGTH> bytes{};
  size_t size = 0;
  U8_APPEND_UNSAFE(bytes, size, code_point);
  out.append(bytes.data(), size);
}

void AppendUpper(std::string_view text, std::string& out) { AppendInCase(text, Case::kUpper, out); }
void AppendLower(std::string_view text, std::string& out) { AppendInCase(text, Case::kLower, out); }

void AppendCapitalized(std::string_view text, std::string& out) {
  while (!text.empty()) {
    const std::string_view word = text.substr(0, std::min(text.find(' '), text.size() - 1) + 1);
    text.remove_prefix(word.size());
    // The word is lowered whole, since the form of a Greek sigma depends on what precedes it.
    const size_t start = out.size();
    AppendLower(word, out);
    std::string lower;
    std::string title;
    AppendLower(FirstCharacters(word, 1), lower);
    AppendInCase(FirstCharacters(word, 1), Case::kTitle, title);
    out.replace(start, lower.size(), title);
  }
}

}  // namespace firth::sql
