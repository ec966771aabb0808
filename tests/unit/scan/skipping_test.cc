#include "scan/skipping.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "base/calendar.h"
#include "protocol/statistics.h"
#include "support/arrays.h"

namespace firth {
namespace {

using enum TypeId;
using enum Comparison;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

TableSchema TableOf(const Schema& columns) {
  return {{.schema_json = SchemaToJson(columns)}, Protocol()};
}

TEST(SkippingTest, T7T8T9T10T11T13OtherWritersStatisticsSkipOnlyWhatTheyProve) {
  const std::string a32(32, 'a');
  const int64_t noon = *ParseDate("2024-01-01") * kMicrosPerDay + kMicrosPerDay / 2;
  const int64_t in_1850 = *ParseDate("1850-01-01") * kMicrosPerDay;
  const struct {
    const char* why;
    DataType type;
    std::string max;
    Value above;
    bool may_match;
  } cases[] = {
      {"below the maximum", kLong, "20", int64_t{19}, true},
      {"at the maximum", kLong, "20", int64_t{20}, false},
      {"the maximum may leave NaN out", kDouble, "1.0", 5.0, true},
      {"a quoted NaN", kDouble, R"("NaN")", kInfinity, true},
      {"nothing is above NaN", kDouble, R"("Infinity")", kNan, false},
      {"cut to the millisecond", kTimestamp, R"("2024-01-01T12:00:00.000Z")", noon + 300, true},
      {"also without a zone", kTimestampNtz, R"("2024-01-01T12:00:00.000")", noon + 998, true},
      {"but by no more", kTimestamp, R"("2024-01-01T13:00:00.000+01:00")", noon + 1000, false},
      {"an offset that lost its seconds", kTimestamp, R"("1849-12-31T16:07:02.000-07:52")",
       in_1850 - 1, true},
      {"a cut string", kString, '"' + a32 + '"', a32 + "z", true},
      {"an old mark below an emoji", kString, '"' + a32 + "\uFFFD\"", a32 + "😀", true},
      {"a whole string", kString, R"("b")", std::string("b"), false},
      {"a decimal through a double", DataType::Decimal(18, 0), "1.2345678901234566E17",
       Int128{123456789012345678}, true},
      {"an exponent", DataType::Decimal(20, 10), "0E-10", Int128{0}, false},
      {"an unreadable bound", kLong, R"("soon")", int64_t{5}, true},
      {"a bound of another shape", kLong, R"({"x":1})", int64_t{5}, true},
      {"no bound", kLong, "null", int64_t{5}, true},
      {"malformed statistics", kLong, "1,,", int64_t{5}, true},
  };
  for (const auto& c : cases) {
    const TableSchema table = TableOf({{"x", c.type}});
    const Predicate predicate = Predicate::Compare({"x"}, kGreater, c.above);
    const AddFile file{.stats = R"({"numRecords":2,"maxValues":{"x":)" + c.max + "}}"};
    EXPECT_EQ(FileJudge(table, predicate, {}).Judge(file).may_be_true, c.may_match) << c.why;
  }
}

/// A column, and the values that lie on the edges of what statistics can tell.
struct Domain {
  Field column;
  std::vector<Value> values;
};

const std::vector<Domain>& Domains() {
  using Text = std::string;
  static const std::vector<Domain> kDomains{
      {{"n", kLong}, {{}, INT64_MIN, int64_t{-1}, int64_t{0}, int64_t{1}, INT64_MAX}},
      {{"f", kFloat}, {{}, -kInfinity, -0.0, 0.0, double{0.1F}, kInfinity, kNan}},
      {{"d", kDouble}, {{}, -kInfinity, -0.0, 0.1, double{0.1F}, 1e300, kNan}},
      {{"m", DataType::Decimal(38, 2)},
       {{}, Int128{-1}, Int128{0}, PowerOfTen(37), PowerOfTen(37) + 1}},
      {{"t", kTimestamp},
       {{}, int64_t{-1}, int64_t{0}, int64_t{1} << 50, (int64_t{1} << 50) + 1, int64_t{1} << 60}},
      {{"b", kBoolean}, {{}, false, true}},
      {{"s", kString},
       {{},
        Text(),
        Text("a"),
        Text("ab"),
        Text("abc"),
        Text("ab\x7F"),
        Text("ab\x7Fz"),
        Text("ab😀"),
        Text("a\uFFFD"),
        Text("a😀"),
        Text("ab\U0010FFFFz"),
        Text("b")}},
  };
  return kDomains;
}

size_t Below(size_t count) { return *rc::gen::resize(100, rc::gen::inRange<size_t>(0, count)); }
Value AnyOf(const Domain& domain) { return domain.values[Below(domain.values.size())]; }

Predicate AnyPredicate(int depth) {
  const Domain& domain = Domains()[Below(Domains().size())];
  const ColumnPath column{domain.column.name};
  switch (Below(depth == 0 ? 5 : 10)) {
    case 0: return Predicate::IsNull(column);
    case 1: return Predicate::In(column, {AnyOf(domain), AnyOf(domain)});
    case 2: return Predicate::StartsWith({"s"}, ValueToString(AnyOf(Domains().back()), kString));
    case 3:
    case 4: return Predicate::Compare(column, static_cast<Comparison>(Below(5)), AnyOf(domain));
    case 5:
    case 6: return Predicate::Not(AnyPredicate(depth - 1));
    case 7: return Predicate::And({AnyPredicate(depth - 1), AnyPredicate(depth - 1)});
    default: return Predicate::Or({AnyPredicate(depth - 1), AnyPredicate(depth - 1)});
  }
}

/// In this order AND is the minimum, and OR the maximum.
enum Truth { kFalse, kUnknown, kTrue };

Truth Compared(const Value& a, Comparison comparison, const Value& b) {
  if (IsNull(a) || IsNull(b)) return kUnknown;
  const auto order = CompareValues(a, b);
  const std::array holds{order == 0, order < 0, order <= 0, order > 0, order >= 0};
  return holds[static_cast<size_t>(comparison)] ? kTrue : kFalse;
}

Truth TruthOf(const Predicate& predicate, const arrow::RecordBatch& rows, int64_t row) {
  using Kind = Predicate::Kind;
  const Value value =
      predicate.column.empty() ? Value() : ValueAt(*rows.GetColumnByName(predicate.column[0]), row);
  std::vector<Truth> parts;
  for (const Predicate& operand : predicate.operands) parts.push_back(TruthOf(operand, rows, row));
  switch (predicate.kind) {
    case Kind::kNot: return static_cast<Truth>(kTrue - parts[0]);
    case Kind::kAnd: return std::ranges::min(parts);
    case Kind::kIn:
      for (const Value& listed : predicate.values) parts.push_back(Compared(value, kEqual, listed));
      [[fallthrough]];
    case Kind::kOr: return std::ranges::max(parts);
    case Kind::kCompare: return Compared(value, predicate.comparison, predicate.values[0]);
    case Kind::kIsNull: return IsNull(value) ? kTrue : kFalse;
    case Kind::kStartsWith:
      if (IsNull(value)) return kUnknown;
      return std::get<std::string>(value).starts_with(std::get<std::string>(predicate.values[0]))
                 ? kTrue
                 : kFalse;
    default: return Compared(predicate.values[0], kEqual, true);
  }
}

TEST(SkippingTest, NeverHidesARowNorClaimsThatAllMatchWrongly) {
  Schema columns;
  for (const Domain& domain : Domains()) columns.push_back(domain.column);
  const TableSchema table = TableOf(columns);
  int skipped = 0;
  int proven = 0;
  EXPECT_TRUE(rc::check([&] {
    const size_t count = 1 + Below(3);
    std::vector<std::pair<std::string, ArrayPtr>> arrays;
    for (const Domain& domain : Domains()) {
      std::vector<Value> values;
      while (values.size() < count) values.push_back(AnyOf(domain));
      arrays.emplace_back(domain.column.name, ArrayOfValues(domain.column.type, values));
    }
    const BatchPtr rows = BatchOf(arrays);
    AddFile file{
        .stats = StatsToJson(ComputeStats(*rows, table.stats_columns()), table.stats_columns(), 2)};
    if (Below(2) == 0) file.tags.emplace_back(kExactFloatBoundsTag, "true");
    RC_LOG() << rows->ToString() << file.stats;

    for (int i = 0; i < 200; ++i) {
      const Predicate predicate = AnyPredicate(2);
      const Outcomes outcomes = FileJudge(table, predicate, {}).Judge(file);
      skipped += outcomes.may_be_true ? 0 : 1;
      proven += outcomes.all_match() ? 1 : 0;
      const std::array allowed{outcomes.may_be_false, outcomes.may_be_null, outcomes.may_be_true};
      for (int64_t row = 0; row < rows->num_rows(); ++row) {
        RC_ASSERT(allowed[TruthOf(predicate, *rows, row)]);
      }
    }
  }));
  EXPECT_GT(skipped, 1000);
  EXPECT_GT(proven, 1000);
}

}  // namespace
}  // namespace firth
