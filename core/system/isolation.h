// Runs checks in processes of their own, as one fault on a GPU spoils all later work in its process.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace espalier {

struct IsolatedCheck {
    std::string name;
    /// Prints to the standard output, and says whether all was well.
    std::function<bool()> work;
};

struct IsolatedResult {
    bool passed;
    /// What it printed, and a line on how it ended if it did not return.
    std::string text;
};

/// Reports in the order of `checks`. The caller must have no other threads, and must not have started a GPU.
void runIsolated(const std::vector<IsolatedCheck>& checks, size_t atOnce, unsigned mostSeconds,
                 const std::function<void(const IsolatedResult&)>& report);

}  // namespace espalier
