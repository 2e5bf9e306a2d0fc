// Divides a kernel's scratch memory into typed arrays, with one set of them for each thread.
#pragma once

#include "core/cpu/simd/simd.h"
#include "core/runtime/host_backend.h"

namespace espalier::cpu {

/// Where one array lies in a thread's part of the workspace.
template <class T>
struct WorkspaceArray {
    size_t offset = 0, count = 0;

    std::span<T> in(std::byte* part) const { return {reinterpret_cast<T*>(part + offset), count}; }
};

class WorkspaceLayout {
public:
    /// Each array starts at a whole vector.
    template <class T>
    WorkspaceArray<T> add(int64_t count) {
        const WorkspaceArray<T> array{partBytes_, static_cast<size_t>(count)};
        partBytes_ += roundUp(count * static_cast<int64_t>(sizeof(T)), kMostLanes * int64_t{sizeof(float)});
        return array;
    }

    size_t bytes(int parts) const { return parts * partBytes_; }
    std::byte* part(const KernelMemory& memory, int index) const {
        return memory.workspace + index * partBytes_;
    }

private:
    size_t partBytes_ = 0;
};

}  // namespace espalier::cpu
