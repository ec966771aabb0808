#pragma once

#include <string>

#include "base/context.h"
#include "engine/program.h"
#include "sql/plan/plan.h"

namespace firth::engine {

/// Writes one DuckDB SELECT that gives the plan's columns by position and its rows in order, and
/// adds the scans and kernels that it refers to to `program`. No name of the user's is in it.
std::string EmitPlan(const sql::Plan& plan, Program& program, const Context& context);

}  // namespace firth::engine
