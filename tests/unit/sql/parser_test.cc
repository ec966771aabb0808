#include "sql/syntax/parser.h"

#include <gtest/gtest.h>

#include "unit/sql/syntax_printer.h"

namespace firth::sql {
namespace {

struct Case {
  const char* text;
  const char* tree;
};

void ExpectExpressions(std::initializer_list<Case> cases) {
  for (const Case& c : cases) {
    SCOPED_TRACE(c.text);
    EXPECT_NO_THROW(EXPECT_EQ(Print(ParseExpression(c.text)), c.tree));
  }
}

void ExpectQueries(std::initializer_list<Case> cases) {
  for (const Case& c : cases) {
    SCOPED_TRACE(c.text);
    EXPECT_NO_THROW(EXPECT_EQ(Print(ParseQuery(c.text)), c.tree));
  }
}

TEST(ParserTest, NumbersGetSparksTypes) {
  ExpectExpressions({
      {"2147483647", "2147483647"},
      {"-2147483648", "-2147483648"},
      {"2147483648", "2147483648:bigint"},
      {"-9223372036854775808", "-9223372036854775808:bigint"},
      {"9223372036854775808", "9223372036854775808:decimal(19,0)"},
      {"-128Y", "-128:tinyint"},
      {"1s", "1:smallint"},
      {"10L", "10:bigint"},
      {"1.50", "1.50:decimal(3,2)"},
      {"00012.30", "12.30:decimal(4,2)"},
      {"0.00", "0.00:decimal(2,2)"},
      {".05", "0.05:decimal(2,2)"},
      {"1.", "1:decimal(1,0)"},
      {"1e2BD", "100:decimal(3,0)"},
      {"1.5e-3BD", "0.0015:decimal(4,4)"},
      {"1.e2", "100.0:double"},
      {"1e-400", "0.0:double"},
      {"1D", "1.0:double"},
      {"0.1F", "0.1:float"},
      {"1 -1", "-(1, 1)"},
      {"- 1::string", "cast(-1, string)"},
  });
}

TEST(ParserTest, StringsAndTypedLiteralsAreDecoded) {
  ExpectExpressions({
      {R"('it\'s')", "'it's'"},
      {"'it''s'", "'it's'"},
      {R"("a""b" 'c')", R"('a"bc')"},
      {R"(r'\d\' 'x')", R"('\d\x')"},
      {R"('\q\%\_\101\t')", "'q\\%\\_A\t'"},
      {R"('\u00e9\U0001F600\ud83d\ude00')", "'é😀😀'"},
      {"'-- /* ; */'", "'-- /* ; */'"},
      {"x'4869'", "Hi:binary"},
      {"DATE'2024-2-9'", "2024-02-09:date"},
      {"date 'epoch'", "1970-01-01:date"},
      {"TIMESTAMP '2024-01-01 10:00'", "timestamp '2024-01-01 10:00'"},
      {"TIMESTAMP_NTZ'2020-01-01 00:00:00Z'", "2020-01-01 00:00:00:timestamp_ntz"},
      {"null", "NULL:void"},
  });
}

TEST(ParserTest, IntervalsSpanTheUnitsNamed) {
  ExpectExpressions({
      {"INTERVAL 14 months", "14:interval month"},
      {"INTERVAL '1' year '2' month", "14:interval year to month"},
      {"INTERVAL '-1-2' YEAR TO MONTH", "-14:interval year to month"},
      {"INTERVAL 1 WEEK", "604800000000:interval day"},
      {"INTERVAL 1 MILLISECOND", "1000:interval second"},
      {"INTERVAL -1.5 SECONDS", "-1500000:interval second"},
      {"INTERVAL -'-1' HOUR", "3600000000:interval hour"},
      {"INTERVAL 2 hours 1 day", "93600000000:interval day to hour"},
      {"INTERVAL '1 day -1 minute'", "86340000000:interval day to minute"},
      {"INTERVAL '-1 2:3:4.5' DAY TO SECOND", "-93784500000:interval day to second"},
      {"INTERVAL '100:30' HOUR TO MINUTE", "361800000000:interval hour to minute"},
      {"INTERVAL 1 DAY + 1", "+(86400000000:interval day, 1)"},
      {"interval + 1", "+(interval, 1)"},
  });
}

TEST(ParserTest, OperatorsBindAsInSpark) {
  ExpectExpressions({
      {"1 | 2 & 4", "|(1, &(2, 4))"},
      {"1 + 2 * 3 ^ 1", "^(+(1, *(2, 3)), 1)"},
      {"1 & 1 << 2 + 1", "&(1, <<(1, +(2, 1)))"},
      {"a >>> 1 >> 2 > 3", ">(>>(>>>(a, 1), 2), 3)"},
      {"a - b - c", "-(-(a, b), c)"},
      {"2 * 3 DIV 2", "div(*(2, 3), 2)"},
      {"1 || 2 || 3 + 4", "+(concat(1, 2, 3), 4)"},
      {"-a * ~+b", "*(negative(a), ~(positive(b)))"},
      {"a<-1", "<(a, -1)"},
      {"a == b <=> c", "<=>(=(a, b), c)"},
      {"a <> b OR a != b", "or(not(=(a, b)), not(=(a, b)))"},
      {"1 < 2 IS NULL", "isnull(<(1, 2))"},
      {"! a = b AND NOT c OR d", "or(and(not(=(a, b)), not(c)), d)"},
      {"a AND b AND c AND d", "and(and(a, b), and(c, d))"},
      {"a NOT BETWEEN 1 AND 2 AND b", "and(not(between(a, 1, 2)), b)"},
      {"s.xs[0].v::int", "cast(s.xs[0]->v, int)"},
  });
}

TEST(ParserTest, SpecialFormsBecomeCalls) {
  ExpectExpressions({
      {"a IS NOT TRUE", "not(<=>(a, true:boolean))"},
      {"a IS NOT UNKNOWN", "isnotnull(a)"},
      {"a IS DISTINCT FROM b", "not(<=>(a, b))"},
      {"a IS NOT DISTINCT FROM b", "<=>(a, b)"},
      {"a NOT IN (1, 2)", "not(in(a, 1, 2))"},
      {"a ILIKE 'x' ESCAPE 'é'", "ilike(a, 'x', 'é')"},
      {"a NOT LIKE ANY ('x', 'y')", "or(not(like(a, 'x')), not(like(a, 'y')))"},
      {"a LIKE ALL ('x', 'y')", "and(like(a, 'x'), like(a, 'y'))"},
      {"a REGEXP 'x'", "rlike(a, 'x')"},
      {"(a, b AS c)", "struct(a, b as c)"},
      {"extract(YEAR FROM a)", "extract('YEAR', a)"},
      {"position('a' IN b)", "locate('a', b)"},
      {"position('a', b, 2)", "position('a', b, 2)"},
      {"SUBSTRING(a FROM 1 FOR 2)", "substring(a, 1, 2)"},
      {"overlay(a PLACING b FROM 1)", "overlay(a, b, 1)"},
      {"trim(LEADING 'x' FROM a)", "ltrim('x', a)"},
      {"trim(TRAILING FROM a)", "rtrim(a)"},
      {"trim(both)", "trim(both)"},
      {"date_add(day, f(1, 2), a)", "timestampadd('day', f(1, 2), a)"},
      {"date_add(day, f(1, 2))", "date_add(day, f(1, 2))"},
      {"datediff(MONTH, a, b)", "timestampdiff('MONTH', a, b)"},
      {"CURRENT_DATE", "current_date()"},
      {"CASE a WHEN 'x' THEN 1 ELSE 2 END", "case(=(a, 'x') ? 1; 2)"},
      {"try_cast(a AS map<int, array<varchar(3)>>)", "try_cast(a, map<int,array<string>>)"},
      {"exists(xs, (x, i) -> x > i)", "exists(xs, (x, i => >(x, i)))"},
      {"f(?, :name, ?)", "f(?0, :name, ?1)"},
  });
}

TEST(ParserTest, AggregatesAndWindowsKeepTheirClauses) {
  ExpectExpressions({
      {"count(DISTINCT a, b) FILTER (WHERE c)", "count(distinct a, b) filter c"},
      {"count(*) OVER w", "count(*)[w]"},
      {"first(a IGNORE NULLS)", "first(a) ignore"},
      {"lag(a) RESPECT NULLS OVER (PARTITION BY b ORDER BY c DESC)",
       "lag(a) respect[by b order c desc last]"},
      {"sum(a) OVER (ORDER BY b NULLS LAST ROWS 2 PRECEDING)",
       "sum(a)[ order b last rows -2..here]"},
      {"sum(a) OVER (RANGE BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)", "sum(a)[ range +1..end]"},
      {"mode() WITHIN GROUP (ORDER BY a DESC NULLS FIRST)", "mode() within a desc"},
  });
}

TEST(ParserTest, ParenthesesAreToldFromSubqueries) {
  ExpectExpressions({
      {"((SELECT 1) + 1)", "+({1}, 1)"},
      {"((SELECT 1) UNION (SELECT 2))", "{union {1}, {2}}"},
      {"(a, b) NOT IN (SELECT 1, 2)", "not(a, b in {1, 2})"},
      {"a IN (VALUES 1, 2)", "a in {* from values(1)(2)}"},
      {"NOT EXISTS (TABLE t)", "not(exists{* from t})"},
      {"(values + 1) IN (table, from)", "in(+(values, 1), table, from)"},
  });
}

TEST(ParserTest, KeywordsAreNotReserved) {
  ExpectQueries({
      {"SELECT row, year, first, at, s.inner.b, current, version, end, case, date FROM values",
       "{row, year, first, at, s.inner.b, current, version, end, case, date from values}"},
      {"SELECT 1 left, 2 order, 3 limit, 4 window, 5 offset FROM t",
       "{1 as left, 2 as order, 3 as limit, 4 as window, 5 as offset from t}"},
      {"SELECT from FROM t WHERE from IS NULL", "{from from t where isnull(from)}"},
      {"SELECT t.1st, `a``b` FROM t VERSION AS OF 2 old LEFT JOIN t new ON true",
       "{t.1st, a`b from (t version 2 as old left t as new on true:boolean)}"},
      {"SELECT /*+ HINT(t) */ /* a /* b */ c */ 1 -- d\n AS x", "{1 as x}"},
  });
}

TEST(ParserTest, RelationsJoinFromTheLeft) {
  ExpectQueries({
      {"FROM a, b RIGHT OUTER JOIN c USING (x, y)", "{* from ((a inner b) right c using x, y)}"},
      {"FROM a NATURAL FULL JOIN (b LEFT ANTI JOIN c ON p) d",
       "{* from (a natural full (b anti c on p) as d)}"},
      {"FROM a CROSS JOIN LATERAL (SELECT 1) s(x) SELECT x",
       "{x from (a cross lateral {1} as s: x)}"},
      {"FROM a, LATERAL explode(xs)", "{* from (a inner lateral explode(xs))}"},
      {"FROM a LATERAL VIEW OUTER posexplode(xs) e AS p, x",
       "{* from (a view outer posexplode(xs) e: p, x)}"},
      {"FROM a LATERAL VIEW explode(xs) AS x", "{* from (a view explode(xs) : x)}"},
      {"FROM VALUES (1, 'a'), struct(2 AS x, 'b') AS t(a, b)",
       "{* from values(1, 'a')(2, 'b') as t: a, b}"},
      {"FROM delta.`/a b`@v3 t", "{* from delta./a b version 3:bigint as t}"},
      {"FROM t@20240102030405678", "{* from t time timestamp '2024-01-02 03:04:05.678'}"},
      {"FROM t FOR SYSTEM_TIME AS OF '2024-01-01' u", "{* from t time '2024-01-01' as u}"},
  });
}

TEST(ParserTest, QueriesKeepTheScopeOfTheirClauses) {
  ExpectQueries({
      {"SELECT DISTINCT t.* EXCEPT (a, b.c), explode(m) AS (k, v) FROM t",
       "{distinct t* except a, b.c, explode(m) as k, v from t}"},
      {"SELECT * EXCEPT (SELECT 1)", "{except {*}, {1}}"},
      {"SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3 MINUS SELECT 4 INTERSECT SELECT 5 LIMIT 1",
       "{except {union all {1}, {2}, {3}}, {intersect {4}, {5}} limit 1}"},
      {"(SELECT a FROM t LIMIT 2) ORDER BY a OFFSET 1", "{{a from t limit 2} order a offset 1}"},
      {"WITH a(x) AS (SELECT 1) (WITH a AS (SELECT 2) TABLE a)",
       "{with a(x) {1} {with a() {2} * from a}}"},
      {"SELECT a FROM t DISTRIBUTE BY b SORT BY a LIMIT ALL", "{a from t order a}"},
      {"SELECT 1 FROM t WINDOW v AS w, w AS (ORDER BY a) QUALIFY p",
       "{1 from t window v[ order a] window w[ order a] qualify p}"},
  });
}

TEST(ParserTest, GroupingSetsAreMultipliedOut) {
  ExpectQueries({
      {"SELECT 1 GROUP BY ALL HAVING p", "{1 group all having p}"},
      {"SELECT 1 GROUP BY a, b", "{1 group a, b}"},
      {"SELECT 1 GROUP BY a, b WITH ROLLUP", "{1 group a, b [[0, 1], [0], []]}"},
      {"SELECT 1 GROUP BY CUBE ((a, b), c)", "{1 group a, b, c [[0, 1, 2], [0, 1], [2], []]}"},
      {"SELECT 1 GROUP BY a, ROLLUP (b)", "{1 group a, b [[0, 1], [0]]}"},
      {"SELECT 1 GROUP BY GROUPING SETS ((a) + 1, (), ROLLUP (b))",
       "{1 group +(a, 1), b [[0], [], [1], []]}"},
  });
}

std::string Repeat(std::string_view text, int times) {
  std::string out;
  for (int i = 0; i < times; ++i) out += text;
  return out;
}

TEST(ParserTest, FlatListsOfAnyLengthAreTaken) {
  for (const std::string& text : {
           "SELECT a = 0" + Repeat(" OR a = 1 AND b + 1 < 2", 20'000),
           "SELECT a IN (0" + Repeat(", 1", 100'000) + ")",
           "VALUES (0, 'a')" + Repeat(", (1, 'b')", 20'000),
           "SELECT 0" + Repeat(" UNION ALL SELECT 1", 5'000),
           "SELECT a" + Repeat(" || a", 5'000),
           "SELECT a" + Repeat(" + a", 900),
           "SELECT " + Repeat("f(", 150) + "a" + Repeat(")", 150),
           Repeat("SELECT * FROM (", 100) + "SELECT 1" + Repeat(")", 100),
       }) {
    EXPECT_EQ(ParseStatement(text).span.text().size(), text.size());
  }
}

TEST(ParserTest, DeepNestingIsAnErrorAndNotACrash) {
  constexpr int kDeep = 20'000;
  for (const std::string& text : {
           "SELECT " + Repeat("(", kDeep),
           "SELECT " + Repeat("NOT ", kDeep),
           "SELECT " + Repeat("~", kDeep),
           "SELECT " + Repeat("a IN (", kDeep),
           "SELECT " + Repeat("x -> ", kDeep),
           "SELECT a" + Repeat(" + a", kDeep),
           "SELECT a" + Repeat("[0]", kDeep),
           "SELECT " + Repeat("(", 50) + "a" + Repeat(Repeat(" + a", 100) + ")", 50),
           "SELECT a::" + Repeat("array<", kDeep),
           "SELECT 1 FROM " + Repeat("(", kDeep),
           "SELECT 1 FROM t" + Repeat(", t", kDeep),
           "SELECT 1 GROUP BY " + Repeat("GROUPING SETS (", kDeep),
           "SELECT 1 GROUP BY CUBE (a" + Repeat(", a", 40) + ")",
           "SELECT 1" + Repeat(" UNION SELECT 1 EXCEPT SELECT 1", kDeep),
           Repeat("(", kDeep),
           Repeat("WITH a AS (", kDeep),
           Repeat("EXPLAIN ", kDeep),
       }) {
    SCOPED_TRACE(text.substr(0, 40));
    try {
      ParseStatement(text);
      ADD_FAILURE() << "It was accepted.";
    } catch (const Error& error) {
      EXPECT_EQ(error.code().name, "FAILED_TO_PARSE_TOO_COMPLEX");
    }
  }
}

TEST(ParserTest, ColumnsKeepCommentsLengthsAndNullability) {
  const Schema schema = ParseSchema(
      "a CHAR(3) COMMENT 'key' NOT NULL, s: STRUCT<x VARCHAR(2) NOT NULL COMMENT 'inner', y: INT>, "
      "d DEC");
  EXPECT_EQ(DataType::Struct(schema).ToString(),
            "struct<a:string,s:struct<x:string,y:int>,d:decimal(10,0)>");
  EXPECT_FALSE(schema[0].nullable);
  EXPECT_EQ(schema[0].metadata.Dump(),
            R"j({"comment":"key","__CHAR_VARCHAR_TYPE_STRING":"char(3)"})j");
  EXPECT_EQ(schema[1].metadata.Dump(),
            R"j({"__CHAR_VARCHAR_TYPE_STRING":"struct<x:varchar(2),y:int>"})j");
  EXPECT_FALSE(schema[1].type.fields()[0].nullable);
  EXPECT_EQ(schema[1].type.fields()[0].metadata.Dump(), R"({"comment":"inner"})");
}

TEST(ParserTest, ATypeIsToldFromASchema) {
  for (const Case& c : std::initializer_list<Case>{
           {"MAP<STRING, DOUBLE>", "map<string,double>"},
           {"struct<>", "struct<>"},
           {"date date, map INT", "struct<date:date,map:int>"},
           {"interval day to hour", "interval day to hour"},
           {"interval int", "struct<interval:int>"},
       }) {
    EXPECT_EQ(ParseTypeOrSchema(c.text).ToString(), c.tree);
  }
}

}  // namespace
}  // namespace firth::sql
