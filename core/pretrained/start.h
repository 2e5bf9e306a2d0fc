// Projects that start from a published network: first with its body frozen, and then with its last blocks
// free.
#pragma once

#include "core/data/dataset.h"
#include "core/model/device.h"
#include "core/pretrained/catalogue.h"
#include "core/project/templates.h"

namespace espalier {

struct PretrainedStart {
    PretrainedNetwork network;
    /// The user's own weights for it; empty for the published ones.
    Path file;

    /// `dataset` is what `data` gives.
    Project projectFor(const DataSpec& data, const Dataset& dataset) const;
};

/// For a safetensors file that the user has. None if it is of no network in the catalogue.
std::optional<PretrainedStart> pretrainedStartFrom(const Path& file);

/// Whether its samples are picture files, which can be resized.
bool canStartPretrained(const DataSpec& data);
/// Whether it is the kind of data that the network reads. Only its cells can tell whether a table has text.
bool suitsData(const PretrainedNetwork& network, const DataSpec& data);
/// Throws unless it is.
void requireSuited(const PretrainedNetwork& network, const DataSpec& data);
/// With the size and the levels, or the tokeniser, that the network takes.
DataSpec dataForPretrained(const PretrainedNetwork& network, DataSpec data);
/// Of its own pictures, or short texts, and two classes, for where there is no data yet.
Schema standInSchema(const PretrainedNetwork& network);

/// The frozen body and a new head, or for scenes a decoder. `data` is from dataForPretrained().
Project pretrainedProject(const PretrainedNetwork& network, DataSpec data, const DataOutline& outline);
/// The second stage. It starts from `run`, and trains the last frozen layers too, slowly.
void unfreezeLastBlocks(Project& project, const DataOutline& outline, const Path& run);

/// Whether it keeps the detail that masks and boxes need.
bool suitsScenes(const PretrainedNetwork& network);
/// The most accurate one that takes no more than a few minutes on a small computer.
PretrainedNetwork suggestedPretrained(int64_t pictures, bool forScenes = false);
/// How long the body takes for one picture, or one sentence, on this machine's CPU. It is measured, in under
/// a second.
double secondsForASample(const PretrainedNetwork& network);

}  // namespace espalier
