#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "protocol/data_type.h"
#include "protocol/value.h"
#include "sql/syntax/span.h"

/// Expressions, relations and queries as they were written, with nothing resolved. Names keep their
/// letter case and have lost their backquotes. A pointer is null where the text left the part out.
/// The parser bounds the depth of every tree, so it is safe to walk one recursively.
namespace firth::sql::ast {

struct Expr;
struct Relation;
struct Query;
using ExprPtr = std::shared_ptr<const Expr>;
using RelationPtr = std::shared_ptr<const Relation>;
using QueryPtr = std::shared_ptr<const Query>;

/// The parts of a dotted name.
using Name = std::vector<std::string>;

// Expressions.

/// NULL (of type void), a boolean, number, string, binary, date, timestamp_ntz or interval. A minus
/// sign before a number is part of it.
struct Literal {
  DataType type;
  Value value;
};

/// `TIMESTAMP '…'`, whose instant depends on the session's zone. `ParseTimestamp` takes the text.
struct TimestampLiteral {
  std::string text;
};

/// `:name`, or `?` with an empty name.
struct Parameter {
  std::string name;
  int position = 0;  ///< Of a `?` among the statement's others, from 0.
};

/// `a` or `a.b.c`: a column, a field of one or a lambda's variable. `current_date` and
/// `current_timestamp` without parentheses are calls instead.
struct ColumnRef {
  Name name;
};

/// `*` or `t.*`: in a select list, or as an argument as in `count(*)` and `struct(t.*)`.
struct Star {
  Name qualifier;
  std::vector<Name> except;
};

/// `expr AS name`: in a select list or in `struct(…)`. There are several names
/// in `explode(m) AS (k, v)`.
struct Alias {
  ExprPtr child;
  std::vector<std::string> names;
};

/// `base.field`, where `base` is not a plain name.
struct FieldAccess {
  ExprPtr base;
  std::string field;
};

/// `base[index]`.
struct Subscript {
  ExprPtr base;
  ExprPtr index;
};

struct SortKey {
  ExprPtr expr;
  bool descending = false;
  bool nulls_first = true;  ///< With the default applied: first if ascending, else last.
};

struct FrameBound {
  enum class Kind { kUnboundedPreceding, kPreceding, kCurrentRow, kFollowing, kUnboundedFollowing };
  Kind kind = Kind::kCurrentRow;
  ExprPtr offset;  ///< For `kPreceding` and `kFollowing`.
};

struct WindowFrame {
  bool is_rows = false;  ///< Otherwise RANGE.
  FrameBound start;
  FrameBound end;
};

/// What follows OVER: either the `name` of a window of the WINDOW clause, or the other members.
struct Window {
  std::string name;
  std::vector<ExprPtr> partition_by;
  std::vector<SortKey> order_by;
  std::optional<WindowFrame> frame;
};

/// A function call. Operators and special forms are calls too:
///
///     + - * / % div & | ^ << >> >>> = <=> < <= > >= and or      two arguments
///     not negative positive ~ isnull isnotnull                  one argument
///     a || b                      concat(a, b); a chain is one call
///     a <> b, a NOT …             not(a = b), not(a …)
///     a IS DISTINCT FROM b        not(a <=> b)
///     a IS TRUE, a IS UNKNOWN     a <=> true, isnull(a)
///     a IN (b, c)                 in(a, b, c)
///     a BETWEEN b AND c           between(a, b, c)
///     a LIKE b [ESCAPE 'c']       like(a, b[, 'c']); so too ilike; RLIKE and REGEXP are rlike
///     a LIKE ANY (b, c)           like(a, b) or like(a, c); `and` for ALL
///     (a, b), struct(a, b AS c)   struct(…), whose arguments may be an Alias
///     extract(YEAR FROM a)        extract('YEAR', a)
///     position(a IN b)            locate(a, b)
///     substring(a FROM b FOR c)   substring(a, b, c)
///     overlay(a PLACING b FROM c FOR d)     overlay(a, b, c, d)
///     trim(BOTH b FROM a)         trim(b, a); LEADING is ltrim and TRAILING rtrim
///     timestampadd(DAY, a, b)     timestampadd('DAY', a, b); so too dateadd and date_add
///     timestampdiff(DAY, a, b)    timestampdiff('DAY', a, b); so too datediff, date_diff, timediff
///
/// A long chain of AND or OR is a balanced tree, as in Spark.
struct Call {
  std::string name;  ///< In lower case.
  std::vector<ExprPtr> args;
  bool bare = false;  ///< Written without parentheses, so a column of this name comes first.
  bool distinct = false;
  std::optional<bool> ignore_nulls;   ///< IGNORE NULLS or RESPECT NULLS.
  std::vector<SortKey> within_group;  ///< WITHIN GROUP (ORDER BY …).
  ExprPtr filter;
  std::optional<Window> over;
};

/// CAST, TRY_CAST and `::`.
struct Cast {
  ExprPtr child;
  DataType type;
  bool is_try = false;
};

/// `CASE x WHEN y` has become `CASE WHEN x = y`.
struct Case {
  struct Branch {
    ExprPtr condition;
    ExprPtr result;
  };
  std::vector<Branch> branches;
  ExprPtr otherwise;
};

struct Lambda {
  std::vector<std::string> parameters;
  ExprPtr body;
};

struct Subquery {
  enum class Kind { kScalar, kExists, kIn };
  Kind kind = Kind::kScalar;
  QueryPtr query;
  std::vector<ExprPtr> values;  ///< The left side of IN: two of them in `(a, b) IN (SELECT …)`.
};

struct Expr {
  std::variant<Literal, TimestampLiteral, Parameter, ColumnRef, Star, Alias, FieldAccess, Subscript,
               Call, Cast, Case, Lambda, Subquery>
      node;
  Span span;

  /// The node if it is a `T`, or null.
  template <typename T>
  const T* As() const {
    return std::get_if<T>(&node);
  }
};

// Relations.

/// At most one is set. `t@v3` and `t@20240101000000000` have become literals.
struct TimeTravel {
  ExprPtr version;
  ExprPtr timestamp;
};

/// A table, a view, a CTE, or a path: ``delta.`/data/t` `` is the two parts `delta` and `/data/t`.
struct TableRef {
  Name name;
  TimeTravel as_of;
};

/// `(SELECT …)` in FROM.
struct DerivedTable {
  QueryPtr query;
  bool lateral = false;
};

/// `VALUES (1, 'a'), (2, 'b')`. The rows may differ in length.
struct Values {
  std::vector<std::vector<ExprPtr>> rows;
};

/// `range(10)`, `explode(xs)` or `table_changes('t', 1)` in FROM.
struct TableFunction {
  std::string name;  ///< In lower case.
  std::vector<ExprPtr> args;
  bool lateral = false;
};

enum class JoinKind { kInner, kCross, kLeft, kRight, kFull, kSemi, kAnti };

/// A comma is an inner join without a condition, and binds as tightly as any other join.
struct Join {
  JoinKind kind = JoinKind::kInner;
  RelationPtr left;
  RelationPtr right;
  ExprPtr on;
  std::vector<std::string> using_columns;
  bool natural = false;
};

/// `input LATERAL VIEW [OUTER] generator table AS columns`.
struct LateralView {
  RelationPtr input;
  ExprPtr generator;  ///< A Call.
  bool outer = false;
  std::string table;
  std::vector<std::string> columns;
};

struct Relation {
  std::variant<TableRef, DerivedTable, Values, TableFunction, Join, LateralView> node;
  std::string alias;                        ///< Empty if there is none.
  std::vector<std::string> column_aliases;  ///< `AS t(a, b)`.
  Span span;

  template <typename T>
  const T* As() const {
    return std::get_if<T>(&node);
  }
};

// Queries.

/// ROLLUP, CUBE, GROUPING SETS and their mixtures have all been multiplied out into `sets`.
struct GroupBy {
  bool all = false;  ///< `GROUP BY ALL`, which has no keys.
  /// Every expression in the order written. With `sets`, one may be there more than once.
  std::vector<ExprPtr> keys;
  /// Places in `keys`. Empty for a plain GROUP BY; the grand total is an empty set.
  std::vector<std::vector<size_t>> sets;
};

struct NamedWindow {
  std::string name;
  Window window;  ///< Never just a name: `w2 AS w1` has been resolved.
};

/// `VALUES …` and `TABLE t` as queries are `SELECT * FROM` those.
struct Select {
  bool distinct = false;
  std::vector<ExprPtr> items;
  RelationPtr from;
  ExprPtr where;
  std::optional<GroupBy> group_by;
  ExprPtr having;
  std::vector<NamedWindow> windows;
  ExprPtr qualify;
};

/// A chain of one operator is one node, to be applied from the left.
struct SetOperation {
  enum class Kind { kUnion, kIntersect, kExcept };
  Kind kind = Kind::kUnion;
  bool all = false;
  std::vector<QueryPtr> inputs;  ///< At least two.
};

struct Cte {
  std::string name;
  std::vector<std::string> column_aliases;
  QueryPtr query;
  Span span;
};

/// SORT BY, DISTRIBUTE BY and CLUSTER BY promise no order across partitions. SORT BY and CLUSTER BY
/// have become `order_by`, as for one partition, and DISTRIBUTE BY is dropped.
struct Query {
  std::vector<Cte> with;
  /// A QueryPtr is a query in parentheses that has clauses of its own.
  std::variant<Select, SetOperation, QueryPtr> body;
  std::vector<SortKey> order_by;  ///< `ORDER BY ALL` is one key, the ColumnRef `ALL`.
  ExprPtr limit;
  ExprPtr offset;
  Span span;
};

}  // namespace firth::sql::ast
