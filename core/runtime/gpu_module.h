// Finds the CUDA module at run time, so that one program starts with or without NVIDIA's libraries.
#pragma once

#include <chrono>

#include "core/runtime/backend.h"

namespace espalier {

inline double steadySeconds() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

class Gpu {
public:
    virtual ~Gpu() = default;

    /// Whether the machine has both a driver and the module. It is quick, and does not start the GPU.
    virtual bool isInstalled() const { return true; }
    // These throw a DeviceError that says why there is no GPU to use.
    virtual std::string description() const = 0;
    virtual std::unique_ptr<Backend> open() const = 0;

    /// What starting it and compiling a network's kernels are taken to cost.
    virtual double secondsToStart() const { return 5; }
    /// The clock by which its work is timed.
    virtual double now() const { return steadySeconds(); }
};

struct GpuRequest {
    /// Among the GPUs that the process can see. Past the last, it goes round again.
    int index = 0;
    /// If not, each command of a step is launched by itself and waited for, so a fault shows where it
    /// happens.
    bool usesGraphs = true;
    using OnCommand = std::function<void(const std::string& command, double seconds)>;
    /// Is told how long each command of a graph took, which slows the graph. May be null.
    OnCommand onCommand;
};

/// It loads nothing until it is asked for something.
std::unique_ptr<Gpu> findGpu(GpuRequest request);
/// The first GPU that the process can see.
const Gpu& installedGpu();

}  // namespace espalier

/// The module's one export. The caller owns the result.
extern "C" [[gnu::visibility("default")]] espalier::Gpu* espalierGpu(const espalier::GpuRequest& request);
