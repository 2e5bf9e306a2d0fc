// Whole runs on small made-up data.
#pragma once

#include "core/train/trainer.h"
#include "tests/support/support.h"

namespace espalier::test {

/// What `new` would make of the plants, for 30 epochs.
Project plantsProject(const Scratch& scratch, const std::string& target = {});
/// A convolutional network with batch norm and dropout, on the stripes.
Project stripesProject(const Scratch& scratch, const std::string& training = "{}", int pictures = 90);

/// Each stops after `steps`, if the run is longer.
void train(const Project& project, const Path& folder, int64_t steps = INT64_MAX, const Device& device = {});
void resume(const Path& folder, int64_t steps = INT64_MAX);

/// Says in what two runs' checkpoints or curves differ, their times aside; empty if they do not.
std::string differenceBetween(const Path& run, const Path& other);

}  // namespace espalier::test
