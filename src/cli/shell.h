#pragma once

#include "cli/output.h"
#include "firth/session.h"

namespace firth::cli {

/// Reads statements from the terminal and runs them, until the user leaves. A statement that fails
/// or is interrupted is reported, and the shell goes on.
void RunShell(Session& session, Format format);

}  // namespace firth::cli
