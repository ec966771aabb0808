#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include <gtest/gtest.h>

#include "base/check.h"
#include "base/text.h"

namespace firth {

/// A folder that is removed with all that is in it.
class ScratchFolder {
 public:
  ScratchFolder() { std::filesystem::create_directory(path_); }
  ~ScratchFolder() { std::filesystem::remove_all(path_); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  std::string operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_ = std::filesystem::temp_directory_path() / ("firth-" + RandomUuid());
};

/// Whether `action` throws `code`, with `mention` in its cause.
inline testing::AssertionResult Fails(const std::function<void()>& action, ErrorCode code,
                                      std::string_view mention = "") {
  try {
    action();
  } catch (const Error& error) {
    if (error.code() == code && error.cause().find(mention) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "it threw " << error.what();
  }
  return testing::AssertionFailure() << "it did not throw";
}

/// How many files under `folder`, at any depth, have a name that ends in `suffix`.
inline int CountFiles(const std::string& folder, std::string_view suffix = "") {
  int count = 0;
  std::error_code missing;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder, missing)) {
    if (entry.is_regular_file() && entry.path().native().ends_with(suffix)) ++count;
  }
  return count;
}

}  // namespace firth
