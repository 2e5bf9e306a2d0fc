// Chooses where the arithmetic runs.
#pragma once

#include "core/runtime/gpu_module.h"
#include "core/runtime/plan.h"
#include "core/steps/stepper.h"
#include "core/steps/verification.h"

namespace espalier {

enum class DeviceType { Auto, Cpu, Cuda, Reference };
inline constexpr std::array kDeviceNames{"auto", "cpu", "cuda", "reference"};
/// Throws unless it is one of kDeviceNames.
DeviceType deviceTypeNamed(std::string_view name);

struct Device {
    DeviceType type = DeviceType::Auto;
    /// 0 for all the cores that the process may use.
    int threads = 0;
    const Gpu* gpu = &installedGpu();
    /// Other programs that share a run's batches, if any.
    Communicator* communicator = nullptr;
    /// Those that its backends prefer.
    Methods methods;

    const char* name() const { return kDeviceNames[static_cast<size_t>(type)]; }
    bool writes() const { return communicator == nullptr || communicator->rank() == 0; }
    /// With nothing left to choose: "auto" is the GPU if one is installed.
    Device resolved() const;
    /// The same, but "auto" is the CPU: a short job is over before a GPU has started.
    Device forShortJob() const;
    Device cpu() const { return Device{DeviceType::Cpu, threads, gpu, communicator}.resolved(); }

    /// "CPU, 2 threads". For a GPU that cannot be used, it throws a DeviceError that says why.
    std::string description() const;
    std::unique_ptr<Backend> open() const;
    /// What its backend would run, without opening one.
    Plan plan(const Program& program, int64_t batch) const;
    /// On a GPU, throws a DeviceError unless the step gives the CPU's results. Elsewhere it is not even made.
    void verify(const std::function<VerificationStep()>& makeStep) const;
    void verifyTraining(const Project& project, const TrainingData& data) const;

    /// Calls `work` with the resolved device. If that fails, "auto" calls it again with the CPU and says so.
    void withFallback(const std::function<void(const Device&)>& work,
                      const std::function<void(const std::string&)>& tell) const;
};

}  // namespace espalier
