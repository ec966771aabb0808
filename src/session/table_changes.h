#pragma once

#include <span>

#include "session/catalog.h"

namespace firth::session {

/// `table_changes(table, from [, to])`, or with `by_path` `table_changes_by_path`. The ends are
/// versions or timestamps.
SourcePtr TableChanges(Catalog& catalog, std::span<const sql::Constant> args, bool by_path,
                       const Context& context);

}  // namespace firth::session
