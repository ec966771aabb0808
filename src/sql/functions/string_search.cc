#include <algorithm>
#include <numeric>

#include "firth/errors/value.h"
#include "sql/functions/string_kernel.h"
#include "sql/functions/string_utf8.h"

namespace firth::sql {
namespace {

using enum TypeId;

int32_t Locate(Text part, Text text, int32_t start) {
  if (start < 1) return 0;
  if (part.empty()) return 1;
  const size_t at = text.find(part, BytesOfCharacters(text, start - 1));
  return at == Text::npos ? 0 : static_cast<int32_t>(CountCharacters(text.substr(0, at))) + 1;
}

ExprPtr BindLocate(Call& call) {
  call.Default(2, MakeInteger(1)).Coerce({kString, kString, kInteger});
  const ExprPtr place = call.ReturnsSafely(
      kInteger,
      PerRow([](Text part, Text text, int32_t start) { return Locate(part, text, start); }));
  return MakeCase({MakeIsNull(call.args[2]), MakeInteger(0), place});
}

ExprPtr BindInstr(Call& call) {
  call.Coerce({kString});
  return call.Bind("locate", {call.args[1], call.args[0]});
}

ExprPtr BindReplace(Call& call) {
  call.Default(2, MakeString("")).Coerce({kString});
  return call.ReturnsSafely(kString, PerRow([](Text text, Text from, Text to) {
                              if (from.empty()) return text;
                              std::string& out = RowBuffer();
                              for (size_t at = text.find(from); at != Text::npos;
                                   at = text.find(from)) {
                                out.append(text.substr(0, at)).append(to);
                                text.remove_prefix(at + from.size());
                              }
                              return Text(out += text);
                            }));
}

ExprPtr BindTranslate(Call& call) {
  return call.Coerce({kString}).ReturnsSafely(
      kString, PerRow([](Text text, Text from, Text to) {
        std::string& out = RowBuffer();
        while (!text.empty()) {
          const Text character = TakeCharacter(text);
          const int32_t place = Locate(character, from, 1);
          const Text other = FirstCharacters(to.substr(BytesOfCharacters(to, place - 1)), 1);
          // To Spark, the character with code zero means no character.
          out += place == 0 ? character : other.starts_with('\0') ? Text() : other;
        }
        return Text(out);
      }));
}

/// Removes the text up to the first `delimiter`, and that too. Nothing is left after the last part.
Text TakePart(std::optional<Text>& rest, Text delimiter) {
  const Text text = *rest;
  const size_t at = delimiter.empty() ? Text::npos : text.find(delimiter);
  rest = at == Text::npos ? std::nullopt : std::optional(text.substr(at + delimiter.size()));
  return text.substr(0, at);
}

Text SplitPart(Text text, Text delimiter, int64_t number) {
  if (number == 0) Fail(errors::kIndexOfZero, "`split_part` counts from 1, or back from -1.");
  if (number < 0) {
    for (std::optional rest = text; rest; ++number) TakePart(rest, delimiter);
    ++number;
  }
  for (std::optional rest = text; rest && number > 0;) {
    const Text part = TakePart(rest, delimiter);
    if (--number == 0) return part;
  }
  return {};
}

ExprPtr BindSplitPart(Call& call) {
  call.Coerce({kString, kString, kInteger});
  return call.Returns(kString, PerRow([](Text text, Text delimiter, int32_t number) {
                        return SplitPart(text, delimiter, number);
                      }));
}

// Delimiters may overlap here, as in Spark.
Text SubstringIndex(Text text, Text delimiter, int32_t count) {
  if (delimiter.empty() || count == 0) return {};
  size_t at = count > 0 ? text.find(delimiter) : text.rfind(delimiter);
  for (int64_t left = std::abs(int64_t{count}) - 1; left > 0 && at != Text::npos; --left) {
    at = count > 0 ? text.find(delimiter, at + 1)
         : at == 0 ? Text::npos
                   : text.rfind(delimiter, at - 1);
  }
  if (at == Text::npos) return text;
  return count > 0 ? text.substr(0, at) : text.substr(at + delimiter.size());
}

ExprPtr BindSubstringIndex(Call& call) {
  call.Coerce({kString, kString, kInteger});
  return call.ReturnsSafely(kString, PerRow([](Text text, Text delimiter, int32_t count) {
                              return SubstringIndex(text, delimiter, count);
                            }));
}

ExprPtr BindFindInSet(Call& call) {
  return call.Coerce({kString}).ReturnsSafely(kInteger, PerRow([](Text wanted, Text list) {
                                                int32_t place = 1;
                                                for (std::optional rest = list; rest; ++place) {
                                                  if (TakePart(rest, ",") == wanted) return place;
                                                }
                                                return 0;
                                              }));
}

int32_t Levenshtein(Text a, Text b) {
  std::vector<int32_t> edits(CountCharacters(b) + 1);
  std::iota(edits.begin(), edits.end(), 0);
  while (!a.empty()) {
    const Text character = TakeCharacter(a);
    int32_t diagonal = edits[0]++;
    Text rest = b;
    for (size_t i = 1; i < edits.size(); ++i) {
      const int32_t replaced = diagonal + (TakeCharacter(rest) == character ? 0 : 1);
      diagonal = std::exchange(edits[i], std::min({replaced, edits[i] + 1, edits[i - 1] + 1}));
    }
  }
  return edits.back();
}

ExprPtr BindLevenshtein(Call& call) {
  call.Default(2, MakeInteger(INT32_MAX)).Coerce({kString, kString, kInteger});
  return call.ReturnsSafely(kInteger, PerRow([](Text a, Text b, int32_t threshold) {
                              const int32_t edits = Levenshtein(a, b);
                              return edits <= threshold ? edits : -1;
                            }));
}

Text Soundex(Text text) {
  // By letter. A vowel (0) lets a code repeat; H and W (7) do not.
  static constexpr Text kCodes = "01230127022455012623017202";
  const auto code_of = [](char c) {
    const int letter = (c | 0x20) - 'a';
    return letter >= 0 && letter < 26 ? kCodes[letter] : '\0';
  };
  if (text.empty() || code_of(text[0]) == '\0') return text;
  std::string& out = RowBuffer();
  out += static_cast<char>(text[0] & ~0x20);
  char last = code_of(text[0]);
  for (const char c : text.substr(1)) {
    const char code = code_of(c);
    if (code == '7') continue;
    if (code > '0' && code != last) out += code;
    last = code;
  }
  out.resize(4, '0');
  return out;
}

ExprPtr BindSoundex(Call& call) {
  if (call.type(0).id() != kString && call.type(0).id() != kVoid) call.FailType(0, "a string");
  return call.Coerce({kString}).ReturnsSafely(kString,
                                              PerRow([](Text text) { return Soundex(text); }));
}

}  // namespace

ExprPtr BindTextTest(Call& call) {
  const TypeId type = CoerceToTextOrBinary(call);
  Op op = Op::kContains;
  KernelFunction run = PerRow([](Text text, Text part) { return text.find(part) != Text::npos; });
  if (call.name == "startswith") {
    op = Op::kStartsWith;
    run = PerRow([](Text text, Text part) { return text.starts_with(part); });
  } else if (call.name == "endswith") {
    op = Op::kEndsWith;
    run = PerRow([](Text text, Text part) { return text.ends_with(part); });
  }
  return type == kBinary ? call.ReturnsSafely(kBoolean, std::move(run))
                         : MakeOperation(op, kBoolean, call.args, std::move(run));
}

std::vector<Function> StringSearchFunctions() {
  return {
      {"startswith", 2, 2, "(str, part) -> boolean", "Whether the string starts with `part`.",
       BindTextTest},
      {"endswith", 2, 2, "(str, part) -> boolean", "Whether the string ends with `part`.",
       BindTextTest},
      {"contains", 2, 2, "(str, part) -> boolean", "Whether `part` is in the string.",
       BindTextTest},
      {"like", 2, 3, "(str, pattern[, escape]) -> boolean",
       "Whether all of the string matches, with `_` for a character and `%` for any number.",
       BindLike},
      {"ilike", 2, 3, "(str, pattern[, escape]) -> boolean", "As `like`, in any letter case.",
       BindLike},
      {"instr", 2, 2, "(str, part) -> int", "The place of `part`, from 1; 0 if it is not there.",
       BindInstr},
      {"locate position", 2, 3, "(part, str[, start]) -> int",
       "The place of `part` at or after `start`; 0 if it is not there.", BindLocate},
      {"replace", 2, 3, "(str, from[, to]) -> string",
       "Replaces every `from`, by default with nothing.", BindReplace},
      {"translate", 3, 3, "(str, from, to) -> string",
       "Replaces each character of `from` with the one at its place in `to`.", BindTranslate},
      {"split_part", 3, 3, "(str, delimiter, n) -> string",
       "The `n`th part, from 1, or from the end if negative.", BindSplitPart},
      {"substring_index", 3, 3, "(str, delimiter, n) -> string",
       "What is before the `n`th delimiter, or after it from the end if negative.",
       BindSubstringIndex},
      {"find_in_set", 2, 2, "(str, list) -> int",
       "The string's place in a list with commas; 0 if it is not there.", BindFindInSet},
      {"levenshtein", 2, 3, "(a, b[, limit]) -> int",
       "The number of edits between two strings; -1 if over `limit`.", BindLevenshtein},
      {"soundex", 1, 1, "(str) -> string", "The Soundex code of an English name.", BindSoundex},
  };
}

}  // namespace firth::sql
