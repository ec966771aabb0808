#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// The proleptic Gregorian calendar. A date is days since 1970-01-01. An instant is microseconds
// since 1970-01-01 00:00 UTC, and a local time the same count on some wall clock.

namespace firth {

inline constexpr int64_t kMicrosPerSecond = 1'000'000;
inline constexpr int64_t kMicrosPerDay = 86'400 * kMicrosPerSecond;

constexpr int64_t FloorDiv(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }
constexpr int64_t FloorMod(int64_t a, int64_t b) { return a % b + (a % b < 0 ? b : 0); }

struct CivilDate {
  int64_t year;
  int month;  ///< 1 to 12
  int day;    ///< 1 to 31
};

int DaysInMonth(int64_t year, int month);
int64_t DaysFromCivil(CivilDate date);
CivilDate CivilFromDays(int64_t days);

/// A region's rules, or a fixed offset. Cheap to copy. UTC by default.
class TimeZone {
 public:
  /// Takes `Europe/Warsaw`, `Z`, `UTC`, `+02:00`, `-0800`, `GMT+1`, `-07:52:58` and Java's short
  /// names such as `PST`.
  static std::optional<TimeZone> Find(std::string_view name);

  /// As `Find`, but throws `errors::kInvalidTimeZone`.
  static TimeZone Named(std::string_view name);

  const std::string& name() const { return name_; }
  bool is_utc() const { return rules_ == nullptr && offset_seconds_ == 0; }

  int32_t OffsetSecondsAt(int64_t instant) const;
  int64_t ToLocal(int64_t instant) const;

  /// As Java resolves it: a time in a gap moves forward by the gap's length, and a repeated time
  /// is the earlier of the two.
  int64_t ToInstant(int64_t local) const;

 private:
  struct Rules;

  std::string name_ = "UTC";
  const Rules* rules_ = nullptr;
  int32_t offset_seconds_ = 0;
};

/// Reads a date as Spark's CAST does: `2024`, `2024-3`, `2024-03-05`, `2024-03-05 anything`.
std::optional<int32_t> ParseDate(std::string_view text);

struct ParsedTimestamp {
  int64_t local;
  std::optional<TimeZone> zone;  ///< Present if the text named one.

  int64_t Instant(const TimeZone& default_zone) const {
    return (zone ? *zone : default_zone).ToInstant(local);
  }
};

/// Reads a date with an optional time and zone as Spark's CAST does, such as `2024-03-05 1:02`
/// or `2024-03-05T01:02:03.5+02:00`. Digits past the microsecond are dropped.
std::optional<ParsedTimestamp> ParseTimestamp(std::string_view text);

/// `2024-03-05`; a year past 9999 gets a plus sign.
std::string FormatDate(int64_t days);

/// `2024-03-05 01:02:03.5`. The fraction has `fraction_digits` digits (cut, not rounded), or by
/// default as many as it needs.
std::string FormatTimestamp(int64_t local, char separator = ' ',
                            std::optional<int> fraction_digits = std::nullopt);

}  // namespace firth
