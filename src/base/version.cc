#include "firth/version.h"

namespace firth {

std::string_view LibraryVersion() { return FIRTH_VERSION; }

}  // namespace firth
