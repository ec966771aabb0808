#pragma once

#include <string>
#include <vector>

#include "sql_runner/script.h"

namespace firth::sql_runner {

/// A way to store a script's tables, which must not change any of its answers.
struct TableMode {
  std::string name;
  std::string layout;    ///< The clause that `${layout(columns)}` starts with, if any.
  std::string property;  ///< Set for every new table, if any; without `delta.`.
  std::string value;
};

/// The modes that make a difference to `script`, and that it allows.
std::vector<TableMode> ModesFor(const Script& script);

/// Runs `script` in an empty scratch folder, verifies the tables that it leaves, and reports faults
/// to GoogleTest. Changes the working directory meanwhile.
void Play(const Script& script, const TableMode& mode);

}  // namespace firth::sql_runner
