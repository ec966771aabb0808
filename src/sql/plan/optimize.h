#pragma once

#include "base/context.h"
#include "sql/plan/plan.h"

namespace firth::sql {

/// Returns a plan with the same rows and columns that reads less: each scan asks only for the
/// columns and struct fields that are used and knows what the conditions above it rule out, and
/// counts that a source knows are taken from it. The engine does this to every plan that it runs.
PlanPtr Optimize(const Plan& plan, const Context& context);

}  // namespace firth::sql
