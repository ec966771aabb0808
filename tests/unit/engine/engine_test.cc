#include <filesystem>
#include <future>

#include "base/text.h"
#include "engine/scans.h"
#include "unit/engine/fixture.h"

namespace firth::engine {
namespace {

using testing::ExitedWithCode;
using Texts = std::vector<std::string>;
using namespace std::chrono_literals;

/// Numbers in splits of 1,000. It calls `on_split` as each is read, on the thread that reads it.
class WatchedSource final : public Source {
 public:
  WatchedSource(int64_t splits, std::function<void(int64_t)> on_split)
      : splits_(splits), on_split_(std::move(on_split)) {}

  std::string name() const override { return "watched"; }
  const Schema& schema() const override { return schema_; }

  std::unique_ptr<Scan> Open(const ScanRequest& request, const Context& context) const override {
    std::vector<BatchPtr> batches;
    for (int64_t split = 0; split < splits_; ++split) {
      const ArrayPtr values = RepeatValue(TypeId::kLong, split, 1000);
      batches.push_back(arrow::RecordBatch::Make(ToArrow(schema_), 1000, {values}));
    }
    const auto watch = [on_split = on_split_](const BatchStream& split) -> BatchStream {
      return [=] {
        BatchPtr batch = split();
        if (batch) on_split(std::get<int64_t>(ValueAt(*batch->column(0), 0)));
        return batch;
      };
    };
    return TransformSplits(MemorySource("", schema_, batches)->Open(request, context), watch);
  }

 private:
  Schema schema_{{"n", TypeId::kLong}};
  int64_t splits_;
  std::function<void(int64_t)> on_split_;
};

TEST_F(EngineTest, RowStepsKeepTheOrderOfArrival) {
  Store("t", "SELECT id FROM range(300000)", 3000);
  int64_t expected = 0;
  for (const BatchPtr& batch : Drain(Open(R"(
      SELECT id * 2 + half FROM t LATERAL VIEW explode(array(0, 1)) AS half
      WHERE id % 10 IN (0, 1, 2, 3, 4, 5, 6, 7, 8, 9))"))) {
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      ASSERT_EQ(ValueAt(*batch->column(0), row), Value(expected++));
    }
  }
  EXPECT_EQ(expected, 600000);
}

TEST_F(EngineTest, UsesSeveralThreads) {
  for (const char* query : {"SELECT n + 1 FROM t WHERE n >= 0", "SELECT sum(n) FROM t"}) {
    SCOPED_TRACE(query);
    std::mutex mutex;
    std::set<std::thread::id> threads;
    tables_["t"] = std::make_shared<WatchedSource>(200, [&](int64_t) {
      std::this_thread::sleep_for(1ms);
      const std::lock_guard lock(mutex);
      threads.insert(std::this_thread::get_id());
    });
    Drain(Open(query));
    EXPECT_GT(threads.size(), 1);
  }
}

TEST_F(EngineTest, ForEachGivesEveryRowOnce) {
  Store("t", "SELECT id FROM range(200000)", 7000);
  for (const char* query : {"SELECT id FROM t", "SELECT id FROM t WHERE id + 1 > 0",
                            "SELECT a.id FROM t a JOIN t b ON a.id = b.id"}) {
    SCOPED_TRACE(query);
    std::vector<std::atomic<int>> seen(200000);
    engine_.ForEach(*Plan(query), context_, [&](const BatchPtr& batch) {
      EXPECT_EQ(batch->column_name(0), "id");
      for (int64_t row = 0; row < batch->num_rows(); ++row) {
        ++seen.at(std::get<int64_t>(ValueAt(*batch->column(0), row)));
      }
    });
    EXPECT_EQ(std::count(seen.begin(), seen.end(), 1), 200000);
  }
}

TEST_F(EngineTest, ALimitReadsLittleAndCrossesSplits) {
  std::atomic<int> reads{0};
  tables_["t"] = std::make_shared<WatchedSource>(100, [&](int64_t) { ++reads; });
  EXPECT_EQ(Lines("SELECT n FROM t LIMIT 2"), (Texts{"0", "0"}));
  EXPECT_EQ(reads, 1);
  EXPECT_EQ(Lines("SELECT n + 1 FROM t WHERE n > 4 LIMIT 2 OFFSET 2999"), (Texts{"8", "9"}));
  EXPECT_LT(reads, 30);
}

TEST_F(EngineTest, StreamsAreIndependentOfEachOtherAndOfTheEngine) {
  Store("t", "SELECT id FROM range(400000)", 10000);
  const BatchStream sorted = Open("SELECT id FROM t ORDER BY id DESC");
  const BatchStream filtered = Open("SELECT id FROM t WHERE id > 0");
  BatchStream dropped = Open("SELECT a.id FROM t a, t b");
  EXPECT_NE(dropped(), nullptr);
  const int64_t sorted_rows = sorted()->num_rows();
  const int64_t filtered_rows = filtered()->num_rows();
  dropped = nullptr;
  EXPECT_EQ(Lines("SELECT max(id) FROM t"), Texts{"399999"});
  engine_ = Engine();
  tables_.clear();
  EXPECT_EQ(sorted_rows + CountRows(Drain(sorted)), 400000);
  EXPECT_EQ(filtered_rows + CountRows(Drain(filtered)), 399999);
  EXPECT_EQ(sorted(), nullptr);
}

TEST_F(EngineTest, BatchesAreBoundedByBytes) {
  const auto batches = Drain(Open("SELECT repeat('x', 50000) FROM range(3000) ORDER BY id DESC"));
  EXPECT_EQ(CountRows(batches), 3000);
  for (const BatchPtr& batch : batches) EXPECT_LE(ByteSize(*batch), 2 * MaxBatchBytes(context_));
}

TEST_F(EngineTest, CancellingInterruptsWorkThatReadsNothing) {
  const BatchStream endless = Open(R"(SELECT max(a.id + b.id + c.id)
      FROM range(8000) a, range(8000) b, range(8000) c)");
  auto code = std::async(std::launch::async, [&] { return CodeOf([&] { endless(); }); });
  std::this_thread::sleep_for(100ms);
  context_.activity->cancelled = true;
  EXPECT_EQ(code.get(), errors::kCancelled.name);

  context_.activity = std::make_shared<Activity>();
  EXPECT_EQ(Lines("SELECT sum(id) FROM range(4)"), Texts{"6"});
}

TEST_F(EngineTest, ErrorsPassThroughUnchanged) {
  const Error failure(errors::kStorageFailure, "The disk is gone.", "Find it.");
  tables_["t"] = std::make_shared<WatchedSource>(200, [&](int64_t split) {
    if (split == 150) throw Error(failure);
  });
  for (const char* query : {"SELECT n FROM t WHERE n > 0", "SELECT sum(n) FROM t",
                            "SELECT n FROM t JOIN range(200000) ON n = id"}) {
    SCOPED_TRACE(query);
    const BatchStream stream = Open(query);
    try {
      Drain(stream);
      FAIL();
    } catch (const Error& error) {
      EXPECT_STREQ(error.what(), failure.what());
    }
    // A stream that failed must not go on to look complete.
    EXPECT_EQ(CodeOf([&] { stream(); }), failure.code().name);
  }
  EXPECT_EQ(CodeOf([&] {
              engine_.ForEach(*Plan("SELECT id FROM range(200000) ORDER BY id"), context_,
                              [&](const BatchPtr&) { throw Error(failure); });
            }),
            failure.code().name);
}

TEST_F(EngineTest, SpillsWithinTheBudgetAndCleansUp) {
  const auto folder = std::filesystem::temp_directory_path() / RandomUuid();
  std::filesystem::create_directory(folder);
  context_.temp_directory = folder;
  context_.threads = 2;
  context_.memory_limit_bytes = 100 << 20;
  const BatchStream sorted = Open("SELECT id, repeat('x', 100) FROM range(1500000) ORDER BY -id");
  const BatchPtr first = sorted();
  EXPECT_EQ(ValueAt(*first->column(0), 0), Value(int64_t{1499999}));
  EXPECT_FALSE(std::filesystem::is_empty(folder));
  EXPECT_EQ(first->num_rows() + CountRows(Drain(sorted)), 1500000);
  engine_ = Engine();
  EXPECT_TRUE(std::filesystem::remove(folder));
}

TEST_F(EngineTest, SaysWhenTheBudgetOrTheSpillFolderFails) {
  context_.threads = 2;
  context_.memory_limit_bytes = 100 << 20;
  EXPECT_EQ(CodeOf([&] { Lines("SELECT size(collect_list(id)) FROM range(30000000)"); }),
            errors::kOutOfMemory.name);
  context_.temp_directory = __FILE__ "/not-a-folder";
  EXPECT_EQ(CodeOf([&] { Open("SELECT id, repeat('x', 100) FROM range(1500000) ORDER BY -id")(); }),
            errors::kStorageFailure.name);
}

TEST_F(EngineTest, PlainScansAndConstantsNeedNoDuckDb) {
  // In a new process, which has not loaded it.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run_without_library = [&] {
    setenv("FIRTH_DUCKDB_LIBRARY", "/no/such/library", 1);
    Store("t", "SELECT * FROM VALUES (1, 'a'), (1 + 1, upper('b')) AS v(n, s)", 1);
    const bool ok = Lines("SELECT s, n FROM t LIMIT 1 OFFSET 1") == Texts{"B | 2"} &&
                    Lines("SELECT 6 * 7") == Texts{"42"} &&
                    CodeOf([&] { Lines("SELECT sum(n) FROM t"); }) == "ENGINE_UNAVAILABLE";
    std::_Exit(ok ? 0 : 1);
  };
  EXPECT_EXIT(run_without_library(), ExitedWithCode(0), "");
}

}  // namespace
}  // namespace firth::engine
