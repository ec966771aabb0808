#pragma once

#include <filesystem>
#include <string>
#include <vector>

// Reads the files that tests/sql/README.md describes.

namespace firth::sql_runner {

struct Step {
  enum class Kind { kStatement, kQuery, kError, kFile, kRestart };

  Kind kind = Kind::kStatement;
  int line = 0;
  std::string text;                   ///< SQL, or a file's content.
  std::string name;                   ///< An error's code, or a file's name.
  std::vector<std::string> expected;  ///< A query's rows, or parts of an error's message.

  size_t column_count = 0;
  bool sort_rows = false;
  bool has_header = false;
  std::vector<std::string> kept_columns;  ///< All if empty.
};

struct Script {
  std::filesystem::path path;
  std::vector<Step> steps;
  std::vector<std::string> modes;  ///< All that apply if empty.
};

/// Throws `std::runtime_error` if the file is malformed.
Script ReadTestFile(const std::filesystem::path& path);

/// A statement step for each `sql` block of a Markdown page, and a file step for each block whose
/// language is followed by a file's name.
Script ReadExamples(const std::filesystem::path& path);

}  // namespace firth::sql_runner
