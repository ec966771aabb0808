#include <algorithm>

#include <unicode/uchar.h>

#include "firth/errors/value.h"
#include "sql/expr/arrays.h"
#include "sql/functions/categories.h"
#include "sql/functions/string_kernel.h"
#include "sql/functions/string_utf8.h"

namespace firth::sql {
namespace {

using enum TypeId;

/// Counts a string in characters and a binary value in bytes.
struct Units {
  TypeId type;

  int64_t Count(Text text) const {
    return type == kBinary ? std::ssize(text) : CountCharacters(text);
  }
  Text First(Text text, int64_t count) const {
    return type == kBinary ? text.substr(0, std::max<int64_t>(count, 0))
                           : FirstCharacters(text, count);
  }
  Text Substring(Text text, int64_t position, int64_t length) const {
    const int64_t start = position > 0 ? position - 1 : position < 0 ? Count(text) + position : 0;
    text.remove_prefix(First(text, start).size());
    return First(text, length + std::min<int64_t>(start, 0));
  }
};

Units UnitsOfFirst(Call& call) {
  return {call.type(0).id() == kBinary ? kBinary : call.Coerce(0, kString)->type.id()};
}

ExprPtr BindConcat(Call& call) {
  const auto is_array = [](const ExprPtr& arg) { return arg->type.id() == kArray; };
  if (std::ranges::any_of(call.args, is_array)) return BindArrayConcat(call);
  const TypeId type = CoerceToTextOrBinary(call);
  return call.ReturnsSafely(type, [](const KernelInput& input) {
    std::vector<Reader<Text>> parts;
    for (const ArrayPtr& arg : input.args) parts.emplace_back(*arg);
    const ValidRows valid(input.args, input.rows);
    Writer out(input.type, input.rows);
    for (int64_t row = 0; row < input.rows; ++row) {
      if (!valid[row]) continue;
      std::string& text = RowBuffer();
      for (const Reader<Text>& part : parts) text += part[row];
      out.Set(row, text);
    }
    return out.Finish();
  });
}

ArrayPtr ConcatWithSeparator(const KernelInput& input) {
  const Reader<Text> separators(*input.args[0]);
  Writer out(input.type, input.rows);
  for (int64_t row = 0; row < input.rows; ++row) {
    if (input.args[0]->IsNull(row)) continue;
    std::string& text = RowBuffer();
    bool first = true;
    const auto add = [&](const arrow::Array& strings, int64_t at) {
      if (strings.IsNull(at)) return;
      if (!std::exchange(first, false)) text += separators[row];
      text += Reader<Text>(strings)[at];
    };
    for (const ArrayPtr& arg : input.args.subspan(1)) {
      if (arg->type_id() != arrow::Type::LIST) {
        add(*arg, row);
      } else if (arg->IsValid(row)) {
        const auto& lists = static_cast<const arrow::ListArray&>(*arg);
        for (int64_t at = lists.value_offset(row); at < lists.value_offset(row + 1); ++at) {
          add(*lists.values(), at);
        }
      }
    }
    out.Set(row, text);
  }
  return out.Finish();
}

ExprPtr BindConcatWs(Call& call) {
  for (size_t i = 0; i < call.size(); ++i) {
    call.Coerce(i, i > 0 && call.type(i).id() == kArray ? DataType::Array(kString) : kString);
  }
  return call.ReturnsSafely(kString, ConcatWithSeparator);
}

ExprPtr BindLength(Call& call) {
  const Units units = UnitsOfFirst(call);
  return call.ReturnsSafely(
      kInteger, PerRow([units](Text text) { return static_cast<int32_t>(units.Count(text)); }));
}

template <int kPerByte>
ExprPtr BindByteLength(Call& call) {
  CoerceToTextOrBinary(call);
  return call.ReturnsSafely(
      kInteger, PerRow([](Text text) { return static_cast<int32_t>(text.size() * kPerByte); }));
}

template <void (*kAppend)(Text, std::string&)>
ExprPtr BindCaseMapping(Call& call) {
  return call.Coerce({kString}).ReturnsSafely(kString, PerRow([](Text text) {
                                                std::string& out = RowBuffer();
                                                kAppend(text, out);
                                                return Text(out);
                                              }));
}

ExprPtr BindSubstring(Call& call) {
  const Units units = UnitsOfFirst(call);
  call.Default(2, MakeInteger(INT32_MAX)).Coerce({units.type, kInteger});
  return call.ReturnsSafely(units.type,
                            PerRow([units](Text text, int32_t position, int32_t length) {
                              return units.Substring(text, position, length);
                            }));
}

ExprPtr BindLeft(Call& call) {
  return call.Bind("substring", {call.args[0], MakeInteger(1), call.args[1]});
}

ExprPtr BindRight(Call& call) {
  return call.Coerce({kString, kInteger})
      .ReturnsSafely(kString, PerRow([](Text text, int32_t count) {
                       return count <= 0 ? Text()
                                         : Units{kString}.Substring(text, -count, INT32_MAX);
                     }));
}

ExprPtr BindOverlay(Call& call) {
  const Units units = UnitsOfFirst(call);
  if ((units.type == kBinary) != (call.type(1).id() == kBinary)) {
    call.FailType(1, "of the first argument's type");
  }
  call.Default(3, MakeInteger(-1)).Coerce({units.type, units.type, kInteger});
  return call.ReturnsSafely(
      units.type, PerRow([units](Text text, Text part, int32_t at, int32_t length) {
        std::string& out = RowBuffer();
        out.append(units.First(text, int64_t{at} - 1)).append(part);
        out += units.Substring(text, at + (length >= 0 ? length : units.Count(part)), INT32_MAX);
        return Text(out);
      }));
}

template <bool kStart, bool kEnd>
ExprPtr BindTrim(Call& call) {
  if (call.size() == 2 && call.name != "btrim") std::swap(call.args[0], call.args[1]);
  call.Default(1, MakeString(" ")).Coerce({kString});
  return call.ReturnsSafely(
      kString, PerRow([](Text text, Text characters) {
        const auto is_trimmed = [&](Text c) { return characters.find(c) != Text::npos; };
        while (kStart && !text.empty() && is_trimmed(FirstCharacters(text, 1))) TakeCharacter(text);
        while (kEnd && !text.empty() && is_trimmed(LastCharacter(text))) {
          text.remove_suffix(LastCharacter(text).size());
        }
        return text;
      }));
}

void AppendRepeated(Text text, int64_t times, std::string& out) {
  CheckTextSize(std::ssize(text) * times);
  for (int64_t i = 0; i < times && !text.empty(); ++i) out += text;
}

template <bool kAtStart>
ExprPtr BindPad(Call& call) {
  const bool binary =
      call.type(0).id() == kBinary && (call.size() == 2 || call.type(2).id() == kBinary);
  const Units units{binary ? kBinary : kString};
  call.Default(2, MakeLiteral(units.type, std::string(1, binary ? '\0' : ' ')));
  call.Coerce({units.type, kInteger, units.type});
  return call.Returns(units.type, PerRow([units](Text text, int32_t length, Text pad) {
                        const int64_t missing = length - units.Count(text);
                        if (missing <= 0 || pad.empty()) return units.First(text, length);
                        std::string& out = RowBuffer();
                        if (!kAtStart) out += text;
                        AppendRepeated(pad, missing / units.Count(pad), out);
                        out += units.First(pad, missing % units.Count(pad));
                        if (kAtStart) out += text;
                        return Text(out);
                      }));
}

ExprPtr BindRepeat(Call& call) {
  return call.Coerce({kString, kInteger}).Returns(kString, PerRow([](Text text, int32_t times) {
                                                    std::string& out = RowBuffer();
                                                    AppendRepeated(text, times, out);
                                                    return Text(out);
                                                  }));
}

ExprPtr BindSpace(Call& call) { return call.Bind("repeat", {MakeString(" "), call.args[0]}); }

ExprPtr BindReverse(Call& call) {
  if (call.type(0).id() == kArray) return BindArrayReverse(call);
  const Units units = UnitsOfFirst(call);
  return call.ReturnsSafely(units.type, PerRow([units](Text text) {
                              std::string& out = RowBuffer();
                              while (!text.empty()) {
                                const Text last = units.type == kBinary
                                                      ? text.substr(text.size() - 1)
                                                      : LastCharacter(text);
                                out += last;
                                text.remove_suffix(last.size());
                              }
                              return Text(out);
                            }));
}

ExprPtr BindElt(Call& call) {
  call.Coerce(0, kInteger);
  const TypeId type = CoerceToTextOrBinary(call, 1);
  return call.Returns(type, [](const KernelInput& input) {
    const Reader<int32_t> indexes(*input.args[0]);
    Writer out(input.type, input.rows);
    for (int64_t row = 0; row < input.rows; ++row) {
      if (input.args[0]->IsNull(row)) continue;
      if (indexes[row] < 1 || indexes[row] >= std::ssize(input.args)) {
        Fail(errors::kInvalidArrayIndex, "`elt` has no value {}; there are {}.", indexes[row],
             input.args.size() - 1);
      }
      const arrow::Array& chosen = *input.args[indexes[row]];
      if (chosen.IsValid(row)) out.Set(row, Reader<Text>(chosen)[row]);
    }
    return out.Finish();
  });
}

ExprPtr BindMask(Call& call) {
  call.Default(1, MakeString("X")).Default(2, MakeString("x")).Default(3, MakeString("n"));
  call.Default(4, MakeNull(kString)).Coerce({kString});
  std::vector<std::string> masks;
  for (size_t i = 1; i < call.size(); ++i) {
    const Value mask = call.Constant(i);
    masks.push_back(IsNull(mask) ? "" : std::get<std::string>(mask));
    if (!IsNull(mask) && CountCharacters(masks.back()) != 1) call.FailType(i, "one character");
    call.args[i] = MakeString(masks.back());  // NULL keeps a character, and the result.
  }
  return call.ReturnsSafely(kString, PerRow([masks](Text text) {
                              std::string& out = RowBuffer();
                              while (!text.empty()) {
                                const Text character = TakeCharacter(text);
                                const int32_t c = CodePointOf(character);
                                const std::string& mask = masks[u_isupper(c)   ? 0
                                                                : u_islower(c) ? 1
                                                                : u_isdigit(c) ? 2
                                                                               : 3];
                                out += mask.empty() ? character : mask;
                              }
                              return Text(out);
                            }));
}

}  // namespace

std::vector<Function> StringFunctions() {
  std::vector<Function> functions{
      {"concat", 0, kAnyNumber, "(value, ...) -> string, binary or array",
       "Joins the values, as `||` does; NULL if any is.", BindConcat},
      {"concat_ws", 1, kAnyNumber, "(separator, str or array, ...) -> string",
       "Joins the strings that are not NULL.", BindConcatWs},
      {"length char_length character_length len", 1, 1, "(str) -> int",
       "The number of characters, or of bytes in a binary value.", BindLength},
      {"octet_length", 1, 1, "(str) -> int", "The number of bytes.", BindByteLength<1>},
      {"bit_length", 1, 1, "(str) -> int", "The number of bits.", BindByteLength<8>},
      {"upper ucase", 1, 1, "(str) -> string", "In upper case.", BindCaseMapping<AppendUpper>},
      {"lower lcase", 1, 1, "(str) -> string", "In lower case.", BindCaseMapping<AppendLower>},
      {"initcap", 1, 1, "(str) -> string",
       "In lower case, with a capital at the start of each word.",
       BindCaseMapping<AppendCapitalized>},
      {"substring substr", 2, 3, "(str, pos[, len]) -> string or binary",
       "The part from `pos`, counted from 1, or from the end if negative.", BindSubstring},
      {"left", 2, 2, "(str, len) -> string or binary", "The first `len` characters.", BindLeft},
      {"right", 2, 2, "(str, len) -> string", "The last `len` characters.", BindRight},
      {"overlay", 3, 4, "(str, part, pos[, len]) -> string or binary",
       "Puts `part` in the place of `len` characters from `pos`.", BindOverlay},
      {"trim", 1, 2, "([characters, ]str) -> string",
       "Without spaces, or `characters`, at either end.", BindTrim<true, true>},
      {"ltrim", 1, 2, "([characters, ]str) -> string", "The same, at the start.",
       BindTrim<true, false>},
      {"rtrim", 1, 2, "([characters, ]str) -> string", "The same, at the end.",
       BindTrim<false, true>},
      {"btrim", 1, 2, "(str[, characters]) -> string", "As `trim`, with the string first.",
       BindTrim<true, true>},
      {"lpad", 2, 3, "(str, len[, pad]) -> string or binary",
       "Padded at the start, or cut, to `len` characters.", BindPad<true>},
      {"rpad", 2, 3, "(str, len[, pad]) -> string or binary",
       "Padded at the end, or cut, to `len` characters.", BindPad<false>},
      {"repeat", 2, 2, "(str, n) -> string", "The string `n` times.", BindRepeat},
      {"space", 1, 1, "(n) -> string", "`n` spaces.", BindSpace},
      {"reverse", 1, 1, "(str or array) -> the same", "Back to front.", BindReverse},
      {"elt", 2, kAnyNumber, "(n, str, ...) -> string or binary",
       "The `n`th of the strings, from 1.", BindElt},
      {"mask", 1, 5, "(str[, upper[, lower[, digit[, other]]]]) -> string",
       "Hides letters and digits behind `X`, `x` and `n`.", BindMask},
  };
  for (const auto& more :
       {StringSearchFunctions(), StringEncodingFunctions(), StringFormatFunctions()}) {
    functions.insert(functions.end(), more.begin(), more.end());
  }
  return functions;
}

}  // namespace firth::sql
