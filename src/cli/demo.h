#pragma once

#include <cstdint>
#include <string>

#include "firth/session.h"

namespace firth::cli {

struct DemoOptions {
  int64_t rows = 3'000'000;  ///< Of the larger run. The smaller has a third as many.
  std::string csv;           ///< A scene list. If empty, a stand-in is made.
  std::string keep;          ///< A new folder to leave the tables in. If empty, nothing is left.
};

/// Runs the Landsat experiment and prints what it measures. `session_options.warehouse` is not
/// used. Throws `errors::kInternal` if the layouts do not all give the same answer.
void RunDemo(const DemoOptions& options, SessionOptions session_options);

}  // namespace firth::cli
