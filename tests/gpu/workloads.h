// The benchmark's networks, and a few steps of training on the host fixture.
#pragma once

#include "core/data/io/files.h"
#include "core/steps/stepper.h"
#include "tests/gpu/fixture/host_machine.h"
#include "tests/support/support.h"

namespace espalier::test {

inline Project workload(const std::string& name, const std::vector<std::string>& overrides) {
    return loadProject(fmt::format("{}/tests/bench/workloads/{}.espalier", ESPALIER_SOURCE, name), overrides);
}

inline Snapshot afterSteps(const Project& project, const Dataset& dataset, const HostGpu& gpu,
                           int64_t steps) {
    Stepper stepper(project, dataset.forTraining(), gpu.open());
    for (int64_t step = 0; step < steps; ++step) stepper.take(step);
    return stepper.snapshot();
}

}  // namespace espalier::test
