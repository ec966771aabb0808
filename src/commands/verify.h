#pragma once

#include "log/delta_log.h"

namespace firth {

/// Checks that the commits, checkpoints and checksums in the log agree with each other, and that
/// the newest version's files match their sizes, statistics and deletion vectors.
/// Throws `errors::kVerificationFailed` with what is wrong.
VerifyResult Verify(const Location& root, const Context& context);

}  // namespace firth
