#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "protocol/value.h"
#include "sql/expr/kernel.h"

namespace firth::sql {

struct Expr;
struct Plan;

/// Expressions are immutable, and may be shared between trees and threads.
using ExprPtr = std::shared_ptr<const Expr>;
using Exprs = std::vector<ExprPtr>;

/// Names a column. Unique within a statement.
using ColumnId = int;

/// What an engine runs itself, because it has exactly Spark's meaning there. Operands that are
/// compared or combined have one type, except that decimal arithmetic keeps its operands' types.
enum class Op {
  kAnd,  ///< Two or more operands, as kOr has. One that decides keeps later ones from failing.
  kOr,
  kNot,
  kEqual,  ///< Comparisons are of types that are not nested. `a <> b` is NOT of kEqual.
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kNullSafeEqual,
  kIsNull,
  kIn,        ///< The value, then the list.
  kCase,      ///< Condition, result, condition, result ... and always the ELSE.
  kCoalesce,  ///< Like kCase, evaluates no more than it must.
  kCast,      ///< Between numbers; never fails, and keeps order and distinctness.
  kToDouble,  ///< From bigint, rounding.
  kField,     ///< The struct field at `Expr::index`.
  kAdd,       ///< Arithmetic that needs no rounding of decimals, and fails on overflow.
  kSubtract,
  kMultiply,
  kDivide,      ///< Of doubles. The divisor is not zero unless the dividend is NULL.
  kStartsWith,  ///< The text, then the part to find; as are the next two.
  kEndsWith,
  kContains,
};

/// The primitive aggregates and window functions. The aggregates skip NULL unless noted.
enum class Aggregate {
  kCount,  ///< Counts rows if it has no argument.
  kSum,    ///< Of bigint or double, giving the same; or of a decimal, giving ten more digits.
  kMin,
  kMax,
  kFirst,  ///< Skips NULL only with `ignore_nulls`, as does kLast.
  kLast,
  kMinBy,  ///< The value, which may be NULL, then the key.
  kMaxBy,
  kList,  ///< NULL if there is no value.
  kBitAnd,
  kBitOr,
  kBitXor,
  kCovariancePop,
  kCovarianceSample,
  // Only over a window.
  kRowNumber,
  kRank,
  kDenseRank,
  kPercentRank,
  kCumeDist,
  kNtile,
  kLag,  ///< The value, the offset and the default.
  kLead,
  kNthValue,
};

struct SortKey {
  ExprPtr expr;
  bool descending = false;
  bool nulls_first = true;
};

struct FrameBound {
  enum class Kind { kUnboundedPreceding, kPreceding, kCurrentRow, kFollowing, kUnboundedFollowing };

  Kind kind;
  /// For kPreceding and kFollowing; not negative. A literal, except that an interval outside UTC
  /// is each row's own count of microseconds.
  ExprPtr offset;
};

/// An OVER clause. The default frame is SQL's.
struct Window {
  Exprs partition_by;
  std::vector<SortKey> order_by;
  bool rows = false;  ///< ROWS, not RANGE.
  FrameBound start{FrameBound::Kind::kUnboundedPreceding};
  FrameBound end{FrameBound::Kind::kCurrentRow};
};

/// The clauses that may go with an aggregate or window function.
struct Modifiers {
  bool distinct = false;
  bool ignore_nulls = false;
  ExprPtr filter;
  std::vector<SortKey> within_group;
  std::optional<Window> window;
};

enum class SubqueryKind { kScalar, kExists, kIn };

/// A typed expression. Make one with the functions below, or by binding a function.
struct Expr {
  enum class Kind {
    kLiteral,    ///< `literal`
    kColumn,     ///< `column`, `name`
    kVariable,   ///< A lambda's parameter: `index`. Gone once its function is bound.
    kOperation,  ///< `op`, `args`
    kKernel,     ///< `kernel`, `args`
    kAggregate,  ///< `aggregate`, `args`, `modifiers`
    kWindow,     ///< The same, with `modifiers.window`.
    kSubquery,   ///< `subquery`, `plan`; for IN, `args` are the values looked for.
  };

  bool is(Op wanted) const { return kind == Kind::kOperation && op == wanted; }
  bool is_literal() const { return kind == Kind::kLiteral; }
  bool is_null_literal() const { return is_literal() && literal->IsNull(0); }

  /// Of a literal whose type is not nested.
  Value value() const { return ValueAt(*literal, 0); }

  Kind kind = Kind::kLiteral;
  DataType type;
  Exprs args;

  ArrayPtr literal;     ///< One row.
  bool folded = false;  ///< Computed, not written: Spark types `1.5 * 2` and `1.5 * (1 + 1)` apart.
  ColumnId column = 0;
  std::string name;  ///< For messages only.
  int64_t index = 0;
  Op op = Op::kAnd;
  std::shared_ptr<const Kernel> kernel;  ///< An operation too; it has no `run` if it is lazy.
  Aggregate aggregate = Aggregate::kCount;
  Modifiers modifiers;
  SubqueryKind subquery = SubqueryKind::kScalar;
  std::shared_ptr<const Plan> plan;
};

// Whatever is made of constants is folded to a literal at once. If that fails it stays as it is,
// and fails only if a row ever reaches it.

ExprPtr MakeLiteral(DataType type, ArrayPtr one_row);
ExprPtr MakeLiteral(const DataType& type, const Value& value);
/// `expr`, marked as `folded` if it is a literal.
ExprPtr AsComputed(ExprPtr expr);
ExprPtr MakeNull(const DataType& type = {});
ExprPtr MakeBoolean(bool value);
ExprPtr MakeInteger(int32_t value);
ExprPtr MakeString(std::string value);
ExprPtr MakeColumn(ColumnId column, DataType type, std::string name = {});
/// A variable unlike any other.
ExprPtr MakeVariable(DataType type);
ExprPtr MakeKernelCall(Kernel kernel, DataType type, Exprs args);
ExprPtr MakeOperation(Op op, DataType type, Exprs args, KernelFunction run);
/// A kWindow if `modifiers` has a window.
ExprPtr MakeAggregate(Aggregate aggregate, DataType type, Exprs args, Modifiers modifiers = {});
ExprPtr MakeSubquery(SubqueryKind kind, DataType type, std::shared_ptr<const Plan> plan,
                     Exprs args = {});

// These take operands that already have the right types. `BindFunction` coerces and checks.

/// Of any number of operands. Nested ANDs are flattened.
ExprPtr MakeAnd(const Exprs& operands);
ExprPtr MakeOr(const Exprs& operands);
ExprPtr MakeNot(ExprPtr operand);
ExprPtr MakeIsNull(ExprPtr operand);
/// `op` is kEqual to kNullSafeEqual. Nested values are compared by their `MakeOrderKey`.
ExprPtr MakeComparison(Op op, ExprPtr left, ExprPtr right);
/// What to sort by in place of `value`: itself, or its `OrderKeys` if it is nested.
ExprPtr MakeOrderKey(ExprPtr value);
ExprPtr MakeIn(ExprPtr value, const Exprs& list);
/// Condition, result ... and optionally the ELSE.
ExprPtr MakeCase(Exprs args);
ExprPtr MakeCoalesce(const Exprs& args);
ExprPtr MakeField(ExprPtr structure, size_t index);
/// `type` is a struct type with a field for each of `fields`.
ExprPtr MakeStruct(DataType type, Exprs fields);

/// Whether both compute the same in the same way. Subqueries must share their plan.
bool SameExpr(const Expr& a, const Expr& b);

/// `args`, and the expressions in `modifiers`. Never what is inside a subquery's plan.
Exprs Children(const Expr& expr);

/// `expr` with each of its `Children` replaced by one of the same type.
ExprPtr MapChildren(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& map);

/// From the top down. `replace` returns null to keep a node and look inside it.
ExprPtr Rewrite(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replace);

/// From the top down. `visit` returns whether to look inside the node.
void Visit(const ExprPtr& expr, const std::function<bool(const ExprPtr&)>& visit);

bool AnyNode(const Expr& expr, const std::function<bool(const Expr&)>& test);
bool Contains(const Expr& expr, Expr::Kind kind);

/// False if `rand` or the like is in it. Does not look inside subqueries.
bool IsDeterministic(const Expr& expr);

/// Whether it is deterministic and made of literals alone. If it is no literal, it fails.
bool IsConstant(const Expr& expr);

/// Whether some row could make it throw. Errs towards yes.
bool MayFail(const Expr& expr);

/// The operands of a top-level AND, or `condition` itself. None for TRUE.
Exprs Conjuncts(const ExprPtr& condition);

/// For messages and EXPLAIN.
std::string ToString(const Expr& expr);

}  // namespace firth::sql
