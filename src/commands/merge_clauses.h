#pragma once

#include <set>
#include <vector>

#include "commands/row_changer.h"

namespace firth {

/// One list of WHEN clauses, bound. The first whose condition is true applies to a row.
class MergeClauses {
 public:
  /// Conditions and values may name what is in `scope`; `*` takes the columns of `source`.
  MergeClauses(const std::vector<sql::ast::MergeClause>& clauses, const RowChanger& table,
               const sql::Scope& scope, const sql::Scope& source);

  struct Clause {
    sql::ExprPtr condition;  ///< Null if there is none.
    sql::Exprs values;       ///< One per column of the table; none for DELETE.

    bool deletes() const { return values.empty(); }
  };

  const std::vector<Clause>& all() const { return clauses_; }
  bool empty() const { return clauses_.empty(); }

  /// The number of the clause that applies, or -1.
  sql::ExprPtr Choice() const;

  /// The new values of a row, given the number of its clause, which is not a DELETE.
  sql::Exprs Values(const sql::ExprPtr& choice) const;

  /// Adds the columns that the clauses read.
  void AddColumnsRead(std::set<sql::ColumnId>& columns) const;

 private:
  std::vector<Clause> clauses_;
};

/// The clauses as history shows them.
std::string ClausesParameter(const std::vector<sql::ast::MergeClause>& clauses);

}  // namespace firth
