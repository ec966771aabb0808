#include "engine/observed_plan.h"

#include <algorithm>
#include <mutex>

#include "engine/rewrite.h"

namespace firth::engine {

class ObservedPlan::ObservedSource final : public Source {
 public:
  explicit ObservedSource(SourcePtr source) : source_(std::move(source)) {}

  std::string name() const override { return source_->name(); }
  const Schema& schema() const override { return source_->schema(); }
  Schema hidden_columns() const override { return source_->hidden_columns(); }

  std::unique_ptr<Scan> Open(const ScanRequest& request, const Context& context) const override {
    auto scan = source_->Open(request, context);
    const std::lock_guard lock(mutex_);
    passes_.push_back(scan->counters());
    return scan;
  }

  /// Null if it was never opened.
  std::shared_ptr<const ScanCounters> Total() const {
    const std::lock_guard lock(mutex_);
    if (passes_.empty()) return nullptr;
    const auto total = std::make_shared<ScanCounters>();
    for (const auto& pass : passes_) {
      total->files_total = std::max(total->files_total.load(), pass->files_total.load());
      total->files_read += pass->files_read;
      total->row_groups_read += pass->row_groups_read;
      total->rows_read += pass->rows_read;
      total->bytes_read += pass->bytes_read;
      total->time_us += pass->time_us;
    }
    return total;
  }

 private:
  SourcePtr source_;
  mutable std::mutex mutex_;
  mutable std::vector<std::shared_ptr<ScanCounters>> passes_;
};

ObservedPlan::ObservedPlan(const sql::PlanPtr& plan) {
  plan_ = RewriteBottomUp(plan, [&](const sql::PlanPtr& node) -> sql::PlanPtr {
    if (!node->As<sql::ScanNode>()) return node;
    auto observed = std::make_shared<sql::Plan>(*node);
    SourcePtr& source = std::get<sql::ScanNode>(observed->node).source;
    source = sources_.emplace_back(std::make_shared<ObservedSource>(source));
    return observed;
  });
}

std::vector<ScanReport> ObservedPlan::Reports() const {
  std::vector<ScanReport> reports;
  for (const auto& source : sources_) {
    if (auto total = source->Total()) reports.push_back({source->name(), std::move(total)});
  }
  return reports;
}

}  // namespace firth::engine
