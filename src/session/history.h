#pragma once

#include <cstdint>
#include <optional>

#include "firth/rows.h"
#include "log/snapshot.h"

namespace firth::session {

/// The rows of DESCRIBE HISTORY, newest first.
Rows HistoryOf(const Snapshot& latest, std::optional<int64_t> limit, const Context& context);

}  // namespace firth::session
