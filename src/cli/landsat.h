#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

// The data and statements of the Landsat experiment, for the demo and the benchmark.

namespace firth::cli {

/// Writes a stand-in for the Landsat 8 scene list: a gzipped CSV file with the same columns and
/// realistic distributions, the same every time. Calls `checkpoint`, which may throw, now and then.
void WriteSceneList(const std::string& path, int64_t rows, const std::function<void()>& checkpoint);

/// A script that makes the temporary view `LandsatData`: the scene list at `path`, with its types.
std::string SceneViewScript(std::string_view path);

/// The columns of that view, for CREATE TABLE.
inline constexpr std::string_view kSceneColumns =
    "entityId STRING, acquisitionDate TIMESTAMP, cloudCover FLOAT, processingLevel STRING, "
    "path INT, row INT, min_lat FLOAT, min_lon FLOAT, max_lat FLOAT, max_lon FLOAT, "
    "download_url STRING, year INT, month INT";

/// The experiment's query: a summary of each month and processing level, the busiest first.
std::string LandsatQuery(std::string_view table);

}  // namespace firth::cli
