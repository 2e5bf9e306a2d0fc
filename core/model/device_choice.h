// What "auto" means for a new run on a machine with a GPU.
#pragma once

#include "core/model/device.h"

namespace espalier {

/// Whether so many steps would take the CPU long enough to repay starting the GPU. It goes by their
/// arithmetic, and so gives the same answer each time.
bool mayRepayGpu(const Device& device, const Project& project, const TrainingData& data, int64_t steps);
int64_t stepsOfRun(const Project& project, const TrainingData& data);

struct DeviceChoice {
    Device device;
    /// A sentence.
    std::string reason;
};

/// The GPU if the run is long enough, and its steps measure faster there. Throws a DeviceError if the GPU
/// fails or disagrees with the CPU.
DeviceChoice fasterDevice(const Device& onGpu, const Project& project, const TrainingData& data);

}  // namespace espalier
