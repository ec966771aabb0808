#pragma once

#include "sql/functions/function_table.h"

namespace firth::sql {

/// Gives a window's frame, whose offsets are as written, the form that is run: each offset is
/// positive and of a type that suits the sort key. Where its length depends on the time zone, it
/// becomes a bigint of microseconds that reads the key. Throws `errors::kDatatypeMismatch` if the
/// frame is not valid.
Window ResolveFrame(Window window, const BindContext& context);

}  // namespace firth::sql
