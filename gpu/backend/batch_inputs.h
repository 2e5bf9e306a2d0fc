// The inputs of one executable, on their way from the host to the device. There are two sets: while one step
// runs, the host fills the other set and its copy is under way.
#pragma once

#include "gpu/backend/device_store.h"

namespace espalier::gpu {

class BatchInputs {
public:
    /// Inputs whose fields the store has been offered are drawn on the device. The caller fills the others.
    BatchInputs(DeviceStore& store, const Plan& plan, int64_t batch);

    /// In pinned memory. Empty if it is not wanted.
    template <class T>
    std::span<T> toFill(std::string_view name, size_t set) const {
        return spanIn<T>(sets_[set].pinned, name);
    }
    std::span<PictureChange> pictureChanges(size_t set) const;
    /// Reads the samples that are not kept on the device, and says what to copy.
    Transfer complete(size_t set) const;

    std::byte* addressOf(BufferId id, size_t set) const;
    void addDraws(size_t set, Lowering& to) const;

private:
    /// Something that comes from the host.
    struct Fed {
        size_t offset, bytes;
        const std::type_info* type;
    };
    struct Drawn {
        const DeviceStore::Source* source;
        Allocation batch, columnSums;
    };
    struct Set {
        Allocation pinned, onDevice;
    };

    template <class T>
    void feed(const std::string& name, int64_t count);
    void addDrawn(BufferId id, const DeviceStore::Source& source, Machine& machine);

    template <class T>
    std::span<T> spanIn(const Allocation& memory, std::string_view name) const {
        const auto found = fed_.find(name);
        if (found == fed_.end() || *found->second.type != typeid(T)) return {};
        return {reinterpret_cast<T*>(memory.get() + found->second.offset), found->second.bytes / sizeof(T)};
    }

    const Plan& plan_;
    int64_t batch_;
    std::map<std::string, Fed, std::less<>> fed_;
    size_t fedBytes_ = 0;
    std::map<BufferId, Drawn> drawn_;
    std::array<Set, 2> sets_;
};

}  // namespace espalier::gpu
