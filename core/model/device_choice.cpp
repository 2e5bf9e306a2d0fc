#include "core/model/device_choice.h"

#include <algorithm>

#include "core/project/network/costs.h"
#include "core/project/network/programs.h"

namespace espalier {
namespace {

// Of the right order for a processor with AVX2.
constexpr double kMultiplyAddsASecond = 2e10, kMultiplyAddsForAThread = 2e6, kLeastStepSeconds = 3e-5;
constexpr double kStateValuesASecond = 2e9;
/// How long each device is timed for, going by the estimate.
constexpr double kTrialSeconds = 0.1;

double estimatedCpuStep(const Device& device, const Project& project, const TrainingData& data) {
    const int64_t batch = std::min(project.training.batchSize(), data.split.trainingSamples());
    const Program program = trainingProgram(project, modelSchema(project, data.schema));
    const double work = multiplyAddsOfStep(program) * static_cast<double>(batch);
    // Each step updates every weight, which is most of the work for a large table of embeddings.
    double states = 0;
    for (const auto& [name, spec] : program.states) states += static_cast<double>(elementCount(spec.shape));
    const double threads = std::clamp<double>(work / kMultiplyAddsForAThread, 1, device.cpu().threads);
    return std::max(kLeastStepSeconds, work / threads / kMultiplyAddsASecond + states / kStateValuesASecond);
}

/// On one batch, over and over, so that the data is not copied to a GPU that may not be chosen.
double measuredStep(const Device& device, const Project& project, const TrainingData& data, int64_t steps) {
    const Samples batch = trainingStepOf(project, data).batch;
    const Split split{.training = allRows(batch.count)};
    Stepper stepper(project, {data.schema, batch, split}, device.open());
    const auto timeAfter = [&](int64_t count) {
        for (int64_t step = 0; step < count; ++step) stepper.take(step, 0);
        stepper.backend().refusedSteps();  // Waits for a device that runs behind.
        return device.type == DeviceType::Cuda ? device.gpu->now() : steadySeconds();
    };
    // A GPU records its step once for each of two sets of inputs.
    const double start = timeAfter(2);
    return (timeAfter(steps) - start) / static_cast<double>(steps);
}

}  // namespace

bool mayRepayGpu(const Device& device, const Project& project, const TrainingData& data, int64_t steps) {
    return estimatedCpuStep(device, project, data) * static_cast<double>(steps) >
           2 * device.gpu->secondsToStart();
}

int64_t stepsOfRun(const Project& project, const TrainingData& data) {
    return project.training.inForceAt(INT64_MAX).epochs *
           project.training.stepsPerEpoch(data.split.trainingSamples());
}

DeviceChoice fasterDevice(const Device& onGpu, const Project& project, const TrainingData& data) {
    if (!mayRepayGpu(onGpu, project, data, stepsOfRun(project, data)))
        return {onGpu.cpu(), "The CPU was chosen, as this run is too short to repay starting the GPU."};
    onGpu.verifyTraining(project, data);
    const double estimate = estimatedCpuStep(onGpu, project, data);
    const auto steps = static_cast<int64_t>(std::clamp(kTrialSeconds / estimate, 1.0, 50.0));
    const double gpu = measuredStep(onGpu, project, data, steps);
    // A large network would keep the user waiting for the CPU to lose.
    if (estimate > kTrialSeconds && estimate > 10 * gpu)
        return {onGpu,
                fmt::format("The GPU was chosen: a step takes {:.3g} ms there, and far longer on the CPU.",
                            gpu * 1e3)};
    const double cpu = measuredStep(onGpu.cpu(), project, data, steps);
    return {gpu < cpu ? onGpu : onGpu.cpu(),
            fmt::format("The {} was chosen: a step takes {:.3g} ms on the GPU, and {:.3g} ms on the CPU.",
                        gpu < cpu ? "GPU" : "CPU", gpu * 1e3, cpu * 1e3)};
}

}  // namespace espalier
