#pragma once

#include <memory>
#include <set>
#include <vector>

#include "commands/merge_source.h"

namespace firth {

/// Matches of a MERGE, at most one for each target row. It brings the two rows of each together
/// without a second join, whose sides could both be far larger than memory: the source rows are
/// sorted by their targets' addresses, out of core, and laid beside a scan of just those targets.
class MergePairs {
 public:
  /// Both must outlive this object.
  MergePairs(const RowChanger& table, const MergeSource& source);

  /// Takes rows of: file, position, source row number, clause. From one thread at a time.
  void Add(const BatchPtr& matches);

  int64_t size() const { return CountRows(*targets_); }

  /// A row per match, in the order of the table: the source's columns, the target's address,
  /// `clause`, and those of the target's columns that are in `needed`. Call it once.
  sql::PlanPtr Scan(const sql::Column& clause, const std::set<sql::ColumnId>& needed);

 private:
  void FlushPending();
  std::vector<std::vector<Spool::PiecePtr>> SortByTarget();

  const RowChanger& table_;
  const MergeSource& source_;
  std::shared_ptr<RowsByFile> targets_ = std::make_shared<RowsByFile>();
  std::vector<BatchPtr> pending_;
  int64_t pending_rows_ = 0;
  Spool by_source_piece_;
};

}  // namespace firth
