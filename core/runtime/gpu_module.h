// Finds the CUDA module at run time, so that one program starts with or without NVIDIA's libraries.
#pragma once

#include "core/runtime/backend.h"

namespace espalier {

class Gpu {
public:
    virtual ~Gpu() = default;

    /// Whether the machine has both a driver and the module. It is quick, and does not start the GPU.
    virtual bool isInstalled() const { return true; }
    // These throw a DeviceError that says why there is no GPU to use.
    virtual std::string description() const = 0;
    virtual std::unique_ptr<Backend> open() const = 0;
};

/// The first GPU that the process can see.
const Gpu& installedGpu();

}  // namespace espalier

/// The module's one export.
extern "C" [[gnu::visibility("default")]] const espalier::Gpu* espalierGpu();
