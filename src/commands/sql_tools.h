#pragma once

#include "engine/engine.h"
#include "sql/analysis/analyzer.h"

namespace firth {

/// Binds and runs the SQL inside a command. Both must outlive it.
struct SqlTools {
  sql::Analyzer& analyzer;
  const engine::Engine& engine;
};

}  // namespace firth
