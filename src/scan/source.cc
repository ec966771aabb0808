#include "scan/source.h"

#include <algorithm>
#include <deque>
#include <mutex>

#include "base/check.h"
#include "base/parallel.h"

namespace firth {
namespace {

ArrayPtr SelectFields(const ArrayPtr& array, const DataType& type) {
  if (type.id() != TypeId::kStruct) return array;
  const auto wanted = ToArrow(type);
  if (array->type()->Equals(wanted)) return array;
  const auto& from = static_cast<const arrow::StructType&>(*array->type());
  auto data = array->data()->Copy();
  data->type = wanted;
  data->child_data.clear();
  for (const Field& field : type.fields()) {
    const auto& child = array->data()->child_data.at(from.GetFieldIndex(field.name));
    data->child_data.push_back(SelectFields(arrow::MakeArray(child), field.type)->data());
  }
  return arrow::MakeArray(data);
}

class OrderedReader {
 public:
  OrderedReader(std::shared_ptr<Scan> scan, const Context& context)
      : scan_(std::move(scan)),
        window_(context.threads == 1 ? 1 : 2 * context.threads),
        bytes_per_split_(context.memory_limit_bytes / 8 / static_cast<int64_t>(window_)),
        ahead_(context) {}

  BatchPtr Next() {
    while (true) {
      if (!current_.decoded.empty()) {
        BatchPtr batch = std::move(current_.decoded.front());
        current_.decoded.pop_front();
        return batch;
      }
      if (current_.rest) {
        if (BatchPtr batch = current_.rest()) return batch;
        current_.rest = nullptr;
      }
      FillWindow();
      if (ahead_.empty()) return nullptr;
      current_ = ahead_.Pop();
    }
  }

 private:
  /// The start of a split, and the rest of it if it was too large to hold.
  struct Prefetched {
    std::deque<BatchPtr> decoded;
    BatchStream rest;
  };

  void FillWindow() {
    while (scan_ && ahead_.size() < window_) {
      auto split = scan_->NextSplit();
      if (!split) {
        scan_ = nullptr;
        return;
      }
      ahead_.Push([batches = std::move(split->batches), budget = bytes_per_split_]() mutable {
        Prefetched start;
        while (BatchPtr batch = batches()) {
          budget -= ByteSize(*batch) + 1024;
          start.decoded.push_back(std::move(batch));
          if (budget > 0) continue;
          start.rest = std::move(batches);
          break;
        }
        return start;
      });
    }
  }

  std::shared_ptr<Scan> scan_;
  size_t window_;
  int64_t bytes_per_split_;
  Prefetched current_;
  OrderedTasks<Prefetched> ahead_;
};

class StreamScan final : public Scan {
 public:
  StreamScan(BatchStream batches, Schema columns, int64_t estimated_rows)
      : batches_(std::move(batches)),
        columns_(std::move(columns)),
        estimated_rows_(estimated_rows) {}

  std::optional<ScanSplit> NextSplit() override {
    const std::lock_guard lock(mutex_);
    // Put back only if it gave a batch: a stream that ended or failed is not read again.
    BatchStream batches = std::exchange(batches_, nullptr);
    const BatchPtr batch = batches ? batches() : nullptr;
    if (!batch) return std::nullopt;
    batches_ = std::move(batches);
    counters()->rows_read += batch->num_rows();
    return ScanSplit{next_index_++, StreamOf({SelectColumns(*batch, columns_)})};
  }

  int64_t estimated_rows() const override { return estimated_rows_; }

 private:
  std::mutex mutex_;
  BatchStream batches_;
  Schema columns_;
  int64_t estimated_rows_;
  int64_t next_index_ = 0;
};

class Streamed final : public Source {
 public:
  Streamed(std::string name, Schema schema, int64_t rows, bool is_exact,
           std::function<BatchStream()> open)
      : name_(std::move(name)),
        schema_(std::move(schema)),
        rows_(rows),
        is_exact_(is_exact),
        open_(std::move(open)) {}

  std::string name() const override { return name_; }
  const Schema& schema() const override { return schema_; }

  std::optional<int64_t> CountRows(const Context&) const override {
    return is_exact_ ? std::optional(rows_) : std::nullopt;
  }

  std::unique_ptr<Scan> Open(const ScanRequest& request, const Context&) const override {
    return std::make_unique<StreamScan>(open_(), request.columns, rows_);
  }

 private:
  std::string name_;
  Schema schema_;
  int64_t rows_;
  bool is_exact_;
  std::function<BatchStream()> open_;
};

}  // namespace

BatchStream ReadInOrder(std::shared_ptr<Scan> scan, const Context& context) {
  return [reader = std::make_shared<OrderedReader>(std::move(scan), context)] {
    return reader->Next();
  };
}

void ReadInParallel(Scan& scan, const Context& context,
                    const std::function<void(int64_t, BatchPtr)>& consume) {
  std::atomic<bool> failed{false};
  ParallelFor(context, context.threads, [&](size_t) {
    try {
      while (auto split = scan.NextSplit()) {
        while (BatchPtr batch = split->batches()) {
          context.ThrowIfCancelled();
          if (failed) return;
          consume(split->index, std::move(batch));
        }
      }
    } catch (...) {
      failed = true;
      throw;
    }
  });
}

SourcePtr MemorySource(std::string name, Schema schema, std::vector<BatchPtr> batches) {
  const int64_t rows = CountRows(batches);
  return std::make_shared<Streamed>(std::move(name), std::move(schema), rows, true,
                                    [batches = std::move(batches)] { return StreamOf(batches); });
}

SourcePtr StreamSource(std::string name, Schema schema, int64_t estimated_rows,
                       std::function<BatchStream()> open) {
  return std::make_shared<Streamed>(std::move(name), std::move(schema), estimated_rows, false,
                                    std::move(open));
}

BatchPtr SelectColumns(const arrow::RecordBatch& batch, const Schema& columns) {
  arrow::ArrayVector arrays;
  for (const Field& field : columns) {
    const ArrayPtr column = batch.GetColumnByName(field.name);
    FIRTH_CHECK(column != nullptr);
    arrays.push_back(SelectFields(column, field.type));
  }
  return arrow::RecordBatch::Make(ToArrow(columns), batch.num_rows(), std::move(arrays));
}

}  // namespace firth
