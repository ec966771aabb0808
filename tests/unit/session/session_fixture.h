#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include <arrow/record_batch.h>
#include <gtest/gtest.h>

#include "base/text.h"
#include "firth/session.h"

namespace firth {

using Texts = std::vector<std::string>;

/// A session on a warehouse of its own.
class SessionTest : public testing::Test {
 protected:
  ~SessionTest() override { std::filesystem::remove_all(folder_); }

  Session NewSession() const { return Session({.warehouse = folder_ / "warehouse"}); }

  /// The values of all rows as text, column by column within each batch.
  Texts Read(Rows rows) const {
    Texts texts;
    while (const auto batch = rows.Next()) {
      for (int i = 0; i < batch->num_columns(); ++i) {
        for (const auto& text :
             session_.FormatColumn(*rows.schema()->field(i), *batch->column(i))) {
          texts.push_back(text.value_or("NULL"));
        }
      }
    }
    return texts;
  }

  Texts Ask(std::string_view query, const Parameters& parameters = {}) {
    return Read(session_.Sql(query, parameters));
  }

  /// The code of the Error that `action` throws, or `ok`.
  static std::string Outcome(const std::function<void()>& action) {
    try {
      action();
      return "ok";
    } catch (const Error& error) {
      return std::string(error.code().name);
    }
  }

  const std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / ("firth-session-" + RandomUuid());
  Session session_ = NewSession();
};

}  // namespace firth
