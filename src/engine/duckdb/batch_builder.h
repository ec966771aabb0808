#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "base/batches.h"
#include "engine/duckdb/abi.h"
#include "protocol/data_type.h"

namespace firth::engine::duckdb {

/// Where the values of a flat vector are, and those of the vectors inside it.
struct VectorView {
  const void* data = nullptr;
  const uint64_t* validity = nullptr;  ///< Null if all rows are valid.
  std::vector<VectorView> children;
};

/// Some columns of a chunk, ready to be read. The chunk must outlive it.
class ChunkView {
 public:
  enum class From { kResult, kArguments };

  /// Takes a column for each of `types`, from `first_column` on, and checks that it has that type.
  ChunkView(Chunk* chunk, From from, size_t first_column, std::span<const DataType> types);

  int64_t rows() const { return rows_; }
  const VectorView& column(size_t index) const { return columns_[index]; }

 private:
  int64_t rows_;
  std::vector<VectorView> columns_;
  std::vector<Owned<Vector>> copies_;
};

/// Copies the first `rows` rows into the form that `ToArrow` gives.
ArrayPtr ToArray(const VectorView& vector, const DataType& type, int64_t rows);

class ColumnBuilder;

/// Joins chunks into batches of a size that suits Arrow. For one thread at a time.
class BatchBuilder {
 public:
  /// A batch ends once it has `max_bytes`. Only a huge row makes it over twice that size.
  BatchBuilder(const Schema& schema, int64_t max_bytes);
  ~BatchBuilder();
  BatchBuilder(const BatchBuilder&) = delete;
  BatchBuilder& operator=(const BatchBuilder&) = delete;

  /// Adds the chunk's first columns, and calls `emit` with each batch that becomes full.
  void Append(Chunk* chunk, ChunkView::From from, const std::function<void(BatchPtr)>& emit);

  /// Calls `emit` with the rows that are left, if there are any.
  void Flush(const std::function<void(BatchPtr)>& emit);

 private:
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<DataType> types_;
  std::vector<ColumnBuilder> columns_;
  int64_t max_bytes_;
  int64_t rows_ = 0;
  int64_t bytes_ = 0;
};

}  // namespace firth::engine::duckdb
