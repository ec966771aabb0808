#include "engine/key_set.h"

#include <gtest/gtest.h>

namespace firth::engine {
namespace {

Predicate PredicateOf(const DataType& column, const DataType& keys,
                      const std::vector<Value>& values) {
  KeySet set(column);
  set.Add(*ArrayOfValues(keys, values));
  return std::move(set).ToPredicate({"k"});
}

Outcomes On(const Predicate& predicate, const Value& value) {
  const ColumnRange range = ColumnRange::Exactly(value);
  return Evaluate(predicate, [&](const ColumnPath&) -> const ColumnRange& { return range; });
}

TEST(KeySetTest, FewKeysRuleOutWhatLiesBetweenThem) {
  const Predicate keys = PredicateOf(TypeId::kByte, TypeId::kLong,
                                     {int64_t{7}, Value(), int64_t{1}, int64_t{256 + 4}});
  EXPECT_TRUE(On(keys, int64_t{1}).may_be_true);
  EXPECT_TRUE(On(keys, int64_t{7}).may_be_true);
  EXPECT_FALSE(On(keys, int64_t{4}).may_be_true);
  EXPECT_FALSE(On(keys, Value()).may_be_true);
}

TEST(KeySetTest, NoKeysRuleOutEverything) {
  EXPECT_FALSE(On(PredicateOf(TypeId::kLong, TypeId::kLong, {Value()}), int64_t{0}).may_be_true);
}

TEST(KeySetTest, FloatsMatchAsTheyDoInAJoin) {
  const Predicate keys = PredicateOf(TypeId::kDouble, TypeId::kDouble, {std::nan(""), -0.0});
  EXPECT_TRUE(On(keys, std::nan("")).may_be_true);
  EXPECT_TRUE(On(keys, 0.0).may_be_true);
  EXPECT_FALSE(On(keys, 1.0).may_be_true);
}

TEST(KeySetTest, ManyKeysBecomeARangeThatProvesNoMatch) {
  std::vector<Value> values;
  for (int64_t i = 1; i <= 300'000; ++i) values.emplace_back(i % 2 == 0 ? 2 * i : -2 * i);
  const Predicate keys = PredicateOf(TypeId::kLong, TypeId::kLong, values);
  EXPECT_TRUE(On(keys, int64_t{600'000}).may_be_true);
  EXPECT_TRUE(On(keys, int64_t{-599'998}).may_be_true);
  EXPECT_FALSE(On(keys, int64_t{600'001}).may_be_true);
  EXPECT_FALSE(On(keys, int64_t{-599'999}).may_be_true);
  EXPECT_FALSE(On(keys, int64_t{1}).all_match());
}

}  // namespace
}  // namespace firth::engine
