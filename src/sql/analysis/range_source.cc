#include "sql/analysis/range_source.h"

#include <algorithm>
#include <atomic>
#include <limits>
#include <utility>

#include <arrow/builder.h>

#include "base/check.h"

namespace firth::sql {
namespace {

constexpr int64_t kSplitRows = 65'536;

struct Range {
  int64_t start;
  int64_t step;
  int64_t rows;
};

class RangeScan : public Scan {
 public:
  RangeScan(Range range, Schema columns) : range_(range), columns_(std::move(columns)) {}

  std::optional<ScanSplit> NextSplit() override {
    const int64_t index = next_split_++;
    const Int128 first = Int128{index} * kSplitRows;
    if (first >= range_.rows) return std::nullopt;
    const auto rows = static_cast<int64_t>(std::min<Int128>(kSplitRows, range_.rows - first));
    arrow::Int64Builder ids;
    Check(ids.Reserve(rows));
    for (int64_t row = 0; row < rows; ++row) {
      ids.UnsafeAppend(static_cast<int64_t>(range_.start + (first + row) * range_.step));
    }
    counters()->rows_read += rows;
    const arrow::ArrayVector arrays(columns_.size(), Unwrap(ids.Finish()));
    return ScanSplit{index, StreamOf({arrow::RecordBatch::Make(ToArrow(columns_), rows, arrays)})};
  }

  int64_t estimated_rows() const override { return range_.rows; }

 private:
  Range range_;
  Schema columns_;
  std::atomic<int64_t> next_split_{0};
};

class Numbers : public Source {
 public:
  explicit Numbers(Range range) : range_(range) {}

  std::string name() const override { return "range"; }
  const Schema& schema() const override { return schema_; }
  std::optional<int64_t> CountRows(const Context& /*context*/) const override {
    return range_.rows;
  }

  std::unique_ptr<Scan> Open(const ScanRequest& request,
                             const Context& /*context*/) const override {
    return std::make_unique<RangeScan>(range_, request.columns);
  }

 private:
  Range range_;
  Schema schema_{{"id", TypeId::kLong, false}};
};

}  // namespace

SourcePtr RangeSource(int64_t start, int64_t end, int64_t step) {
  const Int128 distance = step > 0 ? Int128{end} - start : Int128{start} - end;
  const Int128 stride = step > 0 ? Int128{step} : -Int128{step};
  const Int128 rows = distance <= 0 ? 0 : (distance + stride - 1) / stride;
  if (rows > std::numeric_limits<int64_t>::max()) {
    Fail(errors::kUnsupportedFeature, "A range cannot have more rows than a bigint can count.");
  }
  return std::make_shared<Numbers>(Range{start, step, static_cast<int64_t>(rows)});
}

}  // namespace firth::sql
