#pragma once

#include <span>
#include <vector>

#include "sql/functions/function_table.h"

namespace firth::sql {

/// The lambda that is argument `position`. Throws if that is none, or has other parameters.
const Lambda& RequireLambda(const Call& call, size_t position, size_t min_parameters,
                            size_t max_parameters);

/// A lambda's body, which a kernel evaluates over the elements of a batch's arrays. What the body
/// takes from the query around it becomes further arguments of the kernel call, so the engine never
/// sees a lambda.
class Closure {
 public:
  /// Binds the lambda that is argument `position`, whose parameters have the first of `types`.
  /// It must have at least `min_parameters`, by default all.
  Closure(Call& call, size_t position, const std::vector<DataType>& types,
          size_t min_parameters = 0);

  const DataType& type() const { return body_->type; }

  /// Throws `errors::kDatatypeMismatch` unless the body has the type, or is NULL.
  void RequireType(const Call& call, const DataType& wanted);

  /// `parameters` has an array for each of `types`, and `rows` says for each of their values which
  /// row of `input` it belongs to.
  ArrayPtr Apply(const KernelInput& input, std::span<const ArrayPtr> parameters,
                 std::span<const int64_t> rows) const;

  /// The call of a kernel that applies `closures`, which are those of all the lambdas of `call`.
  static ExprPtr Finish(Call& call, DataType result, std::initializer_list<const Closure*> closures,
                        KernelFunction run);

 private:
  /// Column i is parameter i. The columns after the parameters are the kernel's arguments.
  ExprPtr body_;
};

}  // namespace firth::sql
