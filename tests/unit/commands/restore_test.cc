#include "commands/restore.h"

#include "support/test_table.h"

namespace firth {
namespace {

/// Version 1 has the row 1, and version 2 no row.
class RestoreTest : public TableTest {
 protected:
  RestoreTest() {
    Create();
    Append("[[1]]");
    Transaction txn = Begin();
    txn.Remove(Files()[0]);
    txn.Commit({"DELETE"});
  }
};

TEST_F(RestoreTest, WaitsForARunningVacuumToEnd) {
  Begin().Commit({"VACUUM START"});
  EXPECT_TRUE(
      Fails([&] { Restore(Begin(), {.version = 1}); }, errors::kConcurrentWrite, "has not ended"));
  EXPECT_EQ(ReadIds(), Ids{});

  Begin().Commit({"VACUUM END"});
  Restore(Begin(), {.version = 1});
  EXPECT_EQ(ReadIds(), Ids{1});
}

TEST_F(RestoreTest, LosesToAVacuumThatStartsMeanwhile) {
  Transaction restore = Begin();
  Begin().Commit({"VACUUM START"});
  EXPECT_TRUE(Fails([&] { Restore(std::move(restore), {.version = 1}); }, errors::kConcurrentWrite,
                    "VACUUM START"));
  EXPECT_EQ(ReadIds(), Ids{});
}

}  // namespace
}  // namespace firth
