// Chooses where the arithmetic runs.
#pragma once

#include "core/runtime/backend.h"

namespace espalier {

struct Device {
    /// "auto", "cpu", "cuda" or "reference".
    std::string name = "auto";
    /// 0 for all the cores that the process may use.
    int threads = 0;

    /// With nothing left to choose. Throws if there is no such device here.
    Device resolved() const;
    std::unique_ptr<Backend> open() const;
};

}  // namespace espalier
