// Runs that share one machine's cores.
#pragma once

#include <functional>

#include "core/model/device.h"

namespace espalier {

/// `mustStop` also holds once another run has thrown.
using SharedWork =
    std::function<void(size_t run, const Device& share, const std::function<bool()>& mustStop)>;

/// Each run takes one core if there are runs enough, as that loses least to sharing, and if memory allows.
void runSideBySide(size_t runs, const Device& device, double bytesOfStep,
                   const std::function<bool()>& mustStop, const SharedWork& work);

}  // namespace espalier
