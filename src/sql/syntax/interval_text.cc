#include "sql/syntax/interval_text.h"

#include <algorithm>
#include <string>

#include "base/calendar.h"
#include "base/decimal.h"
#include "base/text.h"
#include "protocol/value.h"

namespace firth::sql {
namespace {

struct Unit {
  std::string_view name;
  IntervalUnit field;
  int64_t size;    ///< In months or microseconds.
  char separator;  ///< What comes before it when it is not the first field.
};

/// The first six are in the order of `IntervalUnit`.
constexpr Unit kUnits[] = {
    {"year", IntervalUnit::kYear, 12},
    {"month", IntervalUnit::kMonth, 1, '-'},
    {"day", IntervalUnit::kDay, kMicrosPerDay},
    {"hour", IntervalUnit::kHour, 3600 * kMicrosPerSecond, ' '},
    {"minute", IntervalUnit::kMinute, 60 * kMicrosPerSecond, ':'},
    {"second", IntervalUnit::kSecond, kMicrosPerSecond, ':'},
    {"week", IntervalUnit::kDay, 7 * kMicrosPerDay},
    {"millisecond", IntervalUnit::kSecond, 1000},
    {"microsecond", IntervalUnit::kSecond, 1},
};

constexpr size_t kMaxFractionDigits = 9;

const Unit* FindUnit(std::string_view word) {
  std::string name = FoldCase(word);
  if (name.ends_with('s')) name.pop_back();
  const Unit* unit = std::ranges::find(kUnits, name, &Unit::name);
  return unit == std::end(kUnits) ? nullptr : unit;
}

std::string_view TakeWhile(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

int TakeSign(std::string_view& text) {
  const int sign = text.starts_with('-') ? -1 : 1;
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  return sign;
}

std::string_view TakeNumber(std::string_view& text) { return TakeWhile(text, "0123456789."); }

/// `number` times `unit`. Only seconds take a fraction, which is cut after the microsecond.
std::optional<Int128> Amount(std::string_view number, const Unit& unit) {
  const size_t point = number.find('.');
  if (point == std::string_view::npos) {
    const auto count = ParseInteger(number);
    return count ? std::optional(Int128{*count} * unit.size) : std::nullopt;
  }
  if (unit.name != "second" || number.size() - point - 1 > kMaxFractionDigits) return std::nullopt;
  const auto nanos = ParseDecimal(number, kMaxFractionDigits);
  return nanos ? std::optional(*nanos / 1000) : std::nullopt;
}

bool IsYearMonth(IntervalUnit unit) { return unit <= IntervalUnit::kMonth; }

bool Fits(Int128 value, IntervalUnit unit) {
  return FitsInteger(value, IsYearMonth(unit) ? TypeId::kInteger : TypeId::kLong);
}

}  // namespace

std::optional<int64_t> ParseIntervalFields(std::string_view text, const DataType& type) {
  text = Trim(text);
  const int sign = TakeSign(text);
  const auto first = static_cast<size_t>(type.first_unit());
  Int128 total = 0;
  for (size_t i = first; i <= static_cast<size_t>(type.last_unit()); ++i) {
    if (i > first) {
      if (!text.starts_with(kUnits[i].separator)) return std::nullopt;
      text.remove_prefix(1);
    }
    const auto amount = Amount(TakeNumber(text), kUnits[i]);
    if (!amount || (i > first && *amount >= kUnits[i - 1].size)) return std::nullopt;
    total += sign * *amount;
  }
  if (!text.empty() || !Fits(total, type.first_unit())) return std::nullopt;
  return static_cast<int64_t>(total);
}

std::optional<IntervalValue> ParseIntervalUnits(std::string_view text) {
  const std::string folded = FoldCase(Trim(text));
  text = folded;
  if (text.starts_with("interval ")) text.remove_prefix(std::string_view("interval").size());

  IntervalUnit first = IntervalUnit::kSecond;
  IntervalUnit last = IntervalUnit::kYear;
  Int128 total = 0;
  do {
    text = Trim(text);
    const int sign = TakeSign(text);
    text = Trim(text);
    const std::string_view number = TakeNumber(text);
    if (TakeWhile(text, " \t\r\n").empty()) return std::nullopt;
    const Unit* unit = FindUnit(TakeWhile(text, "abcdefghijklmnopqrstuvwxyz"));
    const auto amount = unit ? Amount(number, *unit) : std::nullopt;
    if (!amount) return std::nullopt;
    total += sign * *amount;
    first = std::min(first, unit->field);
    last = std::max(last, unit->field);
    if (IsYearMonth(first) != IsYearMonth(last) || !Fits(total, first)) return std::nullopt;
  } while (!text.empty());
  return IntervalValue{DataType::Interval(first, last), static_cast<int64_t>(total)};
}

bool IsIntervalUnit(std::string_view word) { return FindUnit(word) != nullptr; }

}  // namespace firth::sql
