// The little that the backend asks of a GPU. Work is done in the order in which it is given.
// Whatever fails throws a DeviceError.
#pragma once

#include <memory>

#include "gpu/lowering/convolution.h"
#include "gpu/lowering/source.h"

namespace espalier::gpu {

using Allocation = std::shared_ptr<std::byte>;

/// From pinned memory to the device.
struct Transfer {
    void* target = nullptr;
    const void* source = nullptr;
    size_t bytes = 0;
};

/// Commands that are launched as one. Its destructor waits for its last launch.
class Recording {
public:
    virtual ~Recording() = default;

    /// Returns at once. The transfer comes before this launch, but may overlap with earlier ones.
    virtual void launch(const Transfer& inputs) = 0;
    virtual void wait() = 0;
};

class Machine {
public:
    virtual ~Machine() = default;

    /// Aligned to 256 bytes, and not cleared.
    virtual Allocation allocate(size_t bytes) = 0;
    /// Host memory from which the device can copy by itself.
    virtual Allocation allocatePinned(size_t bytes) = 0;
    virtual size_t freeBytes() = 0;

    // These return when they, and all before them, are done.
    virtual void upload(void* target, const void* source, size_t bytes) = 0;
    virtual void download(void* target, const void* source, size_t bytes) = 0;
    virtual void finish() = 0;

    virtual size_t sortScratchBytes(int count, int bits) = 0;
    /// The ways in which an installed library does it, the same bits each time, best first. None past the
    /// last. Their plans last as long as the machine.
    virtual std::optional<ConvolutionMethod> libraryMethod(const Convolution& convolution, size_t rank) = 0;
    /// Returns the entries, in order. They last as long as the machine.
    virtual std::vector<void*> compile(const SourceFile& file) = 0;
    virtual std::unique_ptr<Recording> record(std::vector<Command> commands) = 0;
};

}  // namespace espalier::gpu
