// Aligned host memory, and a check that refuses what cannot fit before anything is allocated.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <string_view>

#include "core/system/pages.h"

namespace espalier {

/// Throws an Error that names `what`, its size and `advice` if the machine, or the container or job on it,
/// has less memory than that.
void requireMemory(double bytes, std::string_view what, std::string_view advice);

class AlignedMemory {
public:
    /// Grows to at least `bytes`, all zero, and says whether it had to.
    bool reserve(std::size_t bytes);

    template <class T>
    T* as() const {
        return static_cast<T*>(data_.get());
    }

private:
    struct Free {
        void operator()(void* data) const { std::free(data); }
    };
    std::unique_ptr<void, Free> data_;
    std::size_t bytes_ = 0;
};

}  // namespace espalier
