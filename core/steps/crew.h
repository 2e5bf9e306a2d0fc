// Programs that do one job together, each on its own part of it.
#pragma once

#include <span>

namespace espalier {

/// All members must make the same calls in the same order.
class Crew {
public:
    virtual ~Crew() = default;

    /// From 0. The first member is the one that writes.
    virtual int rank() const = 0;
    virtual int size() const = 0;
    /// Replaces each value with its sum over all members.
    virtual void sum(std::span<float> values) = 0;
    virtual void sum(std::span<double> values) = 0;

    bool anyHas(bool condition) {
        double count = condition ? 1 : 0;
        sum(std::span(&count, 1));
        return count > 0;
    }
};

}  // namespace espalier
