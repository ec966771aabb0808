#include "scan/partitions.h"

#include <mutex>
#include <set>

#include "protocol/partition_values.h"

namespace firth {

std::vector<std::vector<Value>> DistinctPartitions(const Snapshot& snapshot, const Schema& columns,
                                                   const Context& context) {
  std::mutex mutex;
  std::set<std::vector<Value>> distinct;
  const FileFilter note = [&](const AddFile& file) {
    std::vector<Value> values;
    for (const Field& column : columns) {
      values.push_back(
          PartitionValueOf(file, column, snapshot.schema().mapping(), context.time_zone));
    }
    const std::lock_guard lock(mutex);
    distinct.insert(std::move(values));
    return false;
  };
  snapshot.Files(context, [&] { return FileFilter(note); });
  return {distinct.begin(), distinct.end()};
}

}  // namespace firth
