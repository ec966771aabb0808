#pragma once

#include <string>

#include "sql/plan/plan.h"

namespace firth::sql {

/// One line per node, each input indented below its reader. For people: the form may change.
std::string Explain(const Plan& plan);

}  // namespace firth::sql
