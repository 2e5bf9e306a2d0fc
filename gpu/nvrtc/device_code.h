// Compiles generated kernels with NVRTC, which needs no driver.
#pragma once

#include <map>
#include <mutex>

#include "gpu/lowering/source.h"

namespace espalier::gpu {

/// Machine code for a GPU of this compute capability, as in 86; or PTX, if NVRTC is older than that GPU.
std::string deviceCode(const SourceFile& file, int capability);

/// A network is checked, timed and then trained, each on a backend of its own, with the same kernels.
class DeviceCodeCache {
public:
    std::string codeOf(const SourceFile& file, int capability);

private:
    std::mutex mutex_;
    std::map<std::pair<std::string, int>, std::string> codes_;
};

}  // namespace espalier::gpu
