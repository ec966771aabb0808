#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/expr/expr.h"

namespace firth::sql {

/// What a statement's expressions may depend on.
struct BindContext {
  TimeZone zone;
  int64_t now = 0;  ///< The instant at which the statement began.
};

/// An argument such as `(x, i) -> x + i`, whose body can be bound only once its function has
/// worked out the parameters' types.
struct Lambda {
  size_t position = 0;  ///< Among the call's arguments.
  size_t parameter_count = 0;
  /// Binds the body, with the parameters' names standing for `parameters`.
  std::function<ExprPtr(const Exprs& parameters)> bind;
};

/// A call that is being bound. The caller fills in the fields; the methods are for binders.
struct Call {
  std::string name;  ///< `BindFunction` puts it in lower case. May be an alias.
  Exprs args;        ///< Null where a lambda stands. `count(*)` has none.
  BindContext context;
  /// For `struct`: the name that each argument has by itself or by an alias, or else empty.
  std::vector<std::string> arg_names;
  std::vector<Lambda> lambdas;
  Modifiers modifiers;

  size_t size() const { return args.size(); }
  const DataType& type(size_t i) const { return args[i]->type; }
  const TimeZone& zone() const { return context.zone; }

  /// Casts argument `i` implicitly, in place, and returns it. Throws `errors::kDatatypeMismatch`.
  const ExprPtr& Coerce(size_t i, const DataType& to);

  /// Coerces each argument that is there to its type; the last type serves for all further ones.
  Call& Coerce(std::initializer_list<DataType> types);

  /// Casts the arguments from `first` on to their common type, and returns that.
  DataType Unify(size_t first = 0);

  /// Appends `value` if the call has exactly `i` arguments.
  Call& Default(size_t i, ExprPtr value);

  /// The value of argument `i`, which is not nested. Throws unless it is a constant.
  Value Constant(size_t i) const;

  /// Throws `errors::kDatatypeMismatch`: argument `i` should be `wanted`, such as "an array".
  [[noreturn]] void FailType(size_t i, std::string_view wanted) const;

  /// A kernel call with this name over all of `args`. Literal arguments cost nothing to pass.
  ExprPtr Returns(DataType result, KernelFunction run) const;

  /// The same, for a kernel that never throws.
  ExprPtr ReturnsSafely(DataType result, KernelFunction run) const;

  /// Binds another function, in the same context.
  ExprPtr Bind(std::string_view function, Exprs arguments) const;
};

enum class FunctionKind { kScalar, kAggregate, kWindow };

/// What else a function accepts than plain arguments and the clauses that all of its kind do.
enum class Takes { kValues, kLambdas, kIgnoreNulls, kWithinGroup };

/// As `Function::max_args`.
inline constexpr int kAnyNumber = 1 << 30;

struct Function {
  std::string_view names;  ///< The name and then its aliases, with spaces between.
  int min_args;
  int max_args;
  std::string_view signature;    ///< `(str, pos[, len]) -> string`
  std::string_view description;  ///< One sentence.
  /// Gets an allowed number of arguments.
  ExprPtr (*bind)(Call& call);
  Takes takes = Takes::kValues;

  std::string_view name() const { return names.substr(0, names.find(' ')); }
};

struct Category {
  std::string_view title;
  FunctionKind kind;
  std::vector<Function> functions;
};

/// Every function and operator, in the order of the manual.
const std::vector<Category>& FunctionTable();

/// Every name and alias, sorted.
std::vector<std::string> FunctionNames();

/// Nothing if no function has that name, in any letter case.
std::optional<FunctionKind> FindFunctionKind(std::string_view name);

/// Checks and coerces the arguments, and applies `call.modifiers` to each primitive aggregate that
/// the function is made of. Throws `errors::kUnresolvedRoutine` with the nearest names,
/// `errors::kWrongNumArgs`, `errors::kDatatypeMismatch`, or for a modifier that does not apply.
///
/// Operators go by their symbols (`-` and `+` with one argument or two), or are `and`, `or`, `not`,
/// `div`, `in` (value, list...), `between`, `isnull`, `isnotnull`, `when` (condition, result ...
/// [else]) and `[]`. `BindField` does `a.b`, and cast.h CAST.
ExprPtr BindFunction(Call call);
ExprPtr BindFunction(std::string_view name, Exprs args, const BindContext& context);

/// `base.name`: a struct's field in any letter case, that field of each struct in an array, or a
/// map's value. Throws `errors::kFieldNotFound` with the names there are.
ExprPtr BindField(ExprPtr base, std::string_view name, const BindContext& context);

/// The table as the Markdown that docs/sql.md holds.
std::string FunctionReference();

}  // namespace firth::sql
