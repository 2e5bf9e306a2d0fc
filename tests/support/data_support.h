// What the tests of reading data share.
#pragma once

#include "core/data/new_project.h"
#include "tests/support/support.h"

namespace espalier::test {

using Adjust = std::function<void(DataSpec&)>;

/// As `new` would, from a path or from a table's text.
Dataset loadAt(const Path& path, const Adjust& adjust = {});
Dataset load(const std::string& text, const Adjust& adjust = {});

/// Everything that reaches the network in training, as text, so that NaN equals NaN.
std::string encoded(const Dataset& dataset);
std::string problemsOf(const Dataset& dataset);
std::vector<float> sampleOf(const Samples& samples, int32_t row, std::string_view field = kMainInput);
/// What the network's input layer gives for each sample.
Array inputsOf(const Schema& schema, const Samples& samples);

/// The plants with another column in front.
std::string withColumn(const std::string& name, const std::function<std::string(int)>& cell);
std::string firstReplaced(std::string text, std::string_view from, std::string_view to);

/// A zip archive of these entries.
std::string zipped(const std::map<std::string, std::string>& entries);
/// Folders "light" and "dark" of noisy PNG files, 0.png and so on, under `folder`.
Path writePictures(const Scratch& scratch, const std::string& folder, int each, uint64_t seed = 1);

}  // namespace espalier::test
