#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <vector>

#include "commands/row_changer.h"
#include "layout/spool.h"

namespace firth {

/// A MERGE's source, evaluated once and kept in memory or on disk, with its rows numbered from 0.
class MergeSource {
 public:
  /// Keeps only the columns of `rows` that are in `needed`.
  MergeSource(const sql::PlanPtr& rows, const std::set<sql::ColumnId>& needed,
              const SqlTools& tools, const Context& context);

  int64_t size() const { return first_rows_.back(); }
  int64_t size_bytes() const { return size_bytes_; }

  /// The kept columns, with the ids that they had, and then `number()`.
  const std::vector<sql::Column>& columns() const { return columns_; }
  const sql::Column& number() const { return columns_.back(); }

  /// All rows but those whose numbers are in `except`, in order.
  sql::PlanPtr Scan(RowSet except = {}) const;

  /// The rows are kept in pieces of consecutive numbers.
  size_t piece_count() const { return pieces_.size(); }
  size_t PieceOf(int64_t number) const;
  int64_t FirstRowOf(size_t piece) const { return first_rows_[piece]; }
  BatchPtr Load(size_t piece) const { return Spool::Load(*pieces_[piece]); }

 private:
  std::vector<sql::Column> columns_;
  std::vector<Spool::PiecePtr> pieces_;
  std::vector<int64_t> first_rows_{0};
  int64_t size_bytes_ = 0;
};

/// A plan that gives `columns`, under their own ids, from the batches of each stream that `open`
/// makes. The batches' names do not matter.
sql::PlanPtr ScanStream(std::vector<sql::Column> columns, int64_t rows,
                        std::function<BatchStream()> open);

/// The size of the batches that a MERGE keeps, of which several are in use at once.
int64_t MergeBatchBytes(const Context& context);

}  // namespace firth
