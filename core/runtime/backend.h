// What the rest of Espalier knows about a device: it holds states, and runs compiled programs on them.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "core/base/error.h"
#include "core/base/picture_change.h"
#include "core/graph/program.h"

namespace espalier {

/// The device has failed, or cannot do this work. Another device may well succeed.
class DeviceError : public Error {
public:
    using Error::Error;
};

class UnsupportedPrecision : public DeviceError {
public:
    using DeviceError::DeviceError;
};

/// A program compiled for one batch size. It must not outlive its backend.
class Executable {
public:
    virtual ~Executable() = default;

    /// Host memory to ask for and fill before each step; empty if the step does not want that input.
    virtual std::span<float> realInput(std::string_view name) = 0;
    virtual std::span<int32_t> indexInput(std::string_view name) = 0;
    /// The same for a device that augments pictures by itself: one for each sample. They start as no change.
    virtual std::span<PictureChange> pictureChanges() { return {}; }

    virtual void computeGradients() = 0;
    /// Checks the guard, then changes states and adds to the totals.
    virtual void update() = 0;

    virtual void run() {
        computeGradients();
        update();
    }

    /// Does as computeGradients(), and times it by layer. Empty if the device cannot tell.
    virtual std::map<int, double> secondsByLayer() { return {}; }

    /// Outputs last until the backend next compiles or runs anything. `into` keeps its memory if that
    /// suffices.
    virtual void readOutput(const std::string& name, Array& into) = 0;

    Array output(const std::string& name) {
        Array array;
        readOutput(name, array);
        return array;
    }
};

using Totals = std::map<std::string, double>;

/// One input's values for all samples, in the type in which they are stored.
struct OfferedField {
    std::string name;
    DType type;
    int64_t samples, width;
    /// Several threads may call it at once.
    std::function<void(int32_t row, std::byte* out)> read;
    /// False if its samples are worked out from something far smaller.
    bool isWorthKeeping = true;
    /// If its samples are pictures to augment: their height and width, and whether a rectangle is cut out.
    Size2d augmentedSize{};
    bool cutsOut = false;
};

/// The index input that takes the place of offered fields: a sample's number for each row of the batch.
constexpr const char* kRowsInput = "step.rows";

/// For each operation that a device can do in several ways, the way that it uses. They round differently.
using Methods = std::map<std::string, std::string>;

/// Create and use it on one thread.
class Backend {
public:
    virtual ~Backend() = default;

    /// All the states that the program uses must have been written.
    virtual std::unique_ptr<Executable> compile(const Program& program, int64_t batch) = 0;
    /// A device with memory of its own then draws their batches by itself, for executables that have not yet
    /// been filled. It keeps a copy of those that fit.
    virtual void offer(std::span<const OfferedField> /*fields*/) {}

    /// Those chosen so far, and those that it was asked to prefer.
    virtual Methods methods() const { return {}; }
    /// Programs compiled from now on use these, where they are at hand and sound.
    virtual void prefer(const Methods& /*methods*/) {}

    using RangeWork = std::function<void(int64_t begin, int64_t end)>;
    /// Lends its threads between steps, for `count` pieces of work that cost about `cost` in all.
    virtual void parallelFor(int64_t count, int64_t /*cost*/, const RangeWork& work) { work(0, count); }

    /// Whether a step may still be under way when run() returns. All that reads a result waits for it.
    virtual bool queuesSteps() const { return false; }

    virtual void write(const std::string& name, const Array& value) = 0;
    virtual Array read(const std::string& name) = 0;

    /// The sums so far, over all executables.
    virtual Totals totals() = 0;
    /// Totals that are not named become zero.
    virtual void setTotals(const Totals& totals) = 0;
    /// The guarded steps from the first whose guard failed. States are as they were before that one.
    virtual int64_t refusedSteps() = 0;
};

using OpenBackend = std::function<std::unique_ptr<Backend>()>;

}  // namespace espalier
