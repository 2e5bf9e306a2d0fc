// What the rest of Espalier knows about a device: it holds states, and runs compiled programs on them.
#pragma once

#include <span>
#include <string_view>

#include "core/graph/program.h"

namespace espalier {

/// A program compiled for one batch size. It must not outlive its backend.
class Executable {
public:
    virtual ~Executable() = default;

    /// Host memory to fill before a step; empty if the program does not read that input.
    virtual std::span<float> realInput(std::string_view name) = 0;
    virtual std::span<int32_t> indexInput(std::string_view name) = 0;

    virtual void computeGradients() = 0;
    /// Checks the guard, then changes states and adds to the totals.
    virtual void update() = 0;

    void run() {
        computeGradients();
        update();
    }

    /// Valid until the backend next compiles or runs anything.
    virtual Array output(const std::string& name) = 0;
};

using Totals = std::map<std::string, double>;

/// Create and use it on one thread.
class Backend {
public:
    virtual ~Backend() = default;

    /// All the states that the program uses must have been written.
    virtual std::unique_ptr<Executable> compile(const Program& program, int64_t batch) = 0;

    virtual void write(const std::string& name, const Array& value) = 0;
    virtual Array read(const std::string& name) = 0;

    /// The sums so far, over all executables.
    virtual Totals totals() = 0;
    /// Totals that are not named become zero.
    virtual void setTotals(const Totals& totals) = 0;
    /// Whether a guard has failed. States are then as they were before that step.
    virtual bool halted() = 0;
};

}  // namespace espalier
