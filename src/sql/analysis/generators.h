#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sql/analysis/binder.h"

namespace firth::sql {

/// A call of a function that gives rows, such as `explode`.
struct Generator {
  GenerateNode node;
  std::vector<Column> generated;   ///< What `node` adds to its input.
  std::vector<NamedExpr> outputs;  ///< What the call gives, made of `generated`.
};

/// `name` is in lower case.
bool IsGenerator(std::string_view name);

/// `aliases` renames the outputs unless it is empty.
Generator BindGenerator(std::string_view name, const std::vector<ast::ExprPtr>& args,
                        const std::vector<std::string>& aliases, const Span& span, Binder& binder);

/// The rows of `input`, each with each of the generator's. The scope has only the generator's
/// names.
Relation Generate(PlanPtr input, const Generator& generator);

}  // namespace firth::sql
