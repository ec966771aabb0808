#include "engine/direct.h"

#include <algorithm>

#include <arrow/array/concatenate.h>

#include "base/check.h"
#include "sql/expr/evaluate.h"

namespace firth::engine {
namespace {

using sql::Expr;

constexpr int64_t kBatchRows = 65536;

/// How many values to compute at a time when nothing says how large each will be.
constexpr int64_t kCautiousRows = 2048;

bool IsFasterInDuckDb(const Expr& expr) {
  return expr.kind == Expr::Kind::kOperation && !expr.is(sql::Op::kField) &&
         !expr.is(sql::Op::kCast);
}

bool ReadsValues(const sql::Plan& plan) {
  return plan.As<sql::ProjectNode>() ? ReadsValues(plan.input()) : IsDirectValues(plan);
}

bool MayBeLarge(const sql::ExprPtr& expr) {
  if (expr->is(sql::Op::kField)) return MayBeLarge(expr->args[0]);
  if (expr->kind == Expr::Kind::kColumn) return false;
  return !arrow::is_fixed_width(ToArrow(expr->type)->id());
}

BatchPtr Project(const sql::Plan& projection, const std::shared_ptr<arrow::Schema>& schema,
                 const arrow::RecordBatch& batch) {
  const auto& available = projection.input().columns;
  const auto column_values = [&](const Expr& column) {
    const auto found = std::ranges::find(available, column.column, &sql::Column::id);
    FIRTH_CHECK(found != available.end());
    return batch.column(static_cast<int>(found - available.begin()));
  };
  arrow::ArrayVector columns;
  for (const sql::ExprPtr& expr : projection.As<sql::ProjectNode>()->exprs) {
    columns.push_back(sql::Evaluate(*expr, batch.num_rows(), column_values));
  }
  return arrow::RecordBatch::Make(schema, batch.num_rows(), std::move(columns));
}

BatchStream Slices(BatchStream input, int64_t max_rows) {
  return [input = std::move(input), max_rows, rest = BatchPtr()]() mutable -> BatchPtr {
    if (!rest) rest = input();
    if (!rest || rest->num_rows() <= max_rows) return std::exchange(rest, nullptr);
    return std::exchange(rest, rest->Slice(max_rows))->Slice(0, max_rows);
  };
}

BatchPtr BatchOfValues(const sql::Plan& values) {
  const auto& rows = values.As<sql::ValuesNode>()->rows;
  arrow::ArrayVector columns;
  for (size_t column = 0; column < values.columns.size(); ++column) {
    arrow::ArrayVector cells;
    for (const auto& row : rows) cells.push_back(sql::EvaluateConstant(*row[column]));
    columns.push_back(Unwrap(arrow::Concatenate(cells)));
  }
  return arrow::RecordBatch::Make(ToArrow(values.schema()), std::ssize(rows), std::move(columns));
}

}  // namespace

bool IsDirectValues(const sql::Plan& plan) {
  if (!plan.As<sql::ValuesNode>()) return false;
  bool direct = true;
  sql::ForEachExpr(plan, [&](const sql::ExprPtr& expr) {
    direct = direct && !sql::Contains(*expr, Expr::Kind::kSubquery);
  });
  return direct;
}

bool IsDirectProjection(const sql::Plan& plan) {
  const auto* projection = plan.As<sql::ProjectNode>();
  if (projection == nullptr) return false;
  const bool few_rows = ReadsValues(plan.input());
  return std::ranges::none_of(projection->exprs, [&](const sql::ExprPtr& expr) {
    return sql::Contains(*expr, Expr::Kind::kSubquery) ||
           (!few_rows && sql::AnyNode(*expr, IsFasterInDuckDb));
  });
}

ScanPtr ScanValues(const sql::PlanPtr& values) {
  const int64_t rows = std::ssize(values->As<sql::ValuesNode>()->rows);
  auto batches = [values, done = rows == 0]() mutable -> BatchPtr {
    return std::exchange(done, true) ? nullptr : BatchOfValues(*values);
  };
  return ScanOfStream(std::move(batches), rows);
}

ScanPtr ProjectDirectly(ScanPtr input, const sql::PlanPtr& projection, const Context& context) {
  const bool cautious = std::ranges::any_of(projection->As<sql::ProjectNode>()->exprs, MayBeLarge);
  const auto schema = ToArrow(projection->schema());
  return TransformSplits(std::move(input), [=](BatchStream batches) {
    if (cautious) batches = Slices(std::move(batches), kCautiousRows);
    BatchStream projected = [=, batches = std::move(batches)]() -> BatchPtr {
      context.ThrowIfCancelled();
      const BatchPtr batch = batches();
      return batch ? Project(*projection, schema, *batch) : nullptr;
    };
    return cautious ? Rebatch(std::move(projected), kBatchRows, MaxBatchBytes(context)) : projected;
  });
}

}  // namespace firth::engine
