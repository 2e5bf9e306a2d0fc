// The ranks of a job that several programs do together.
#pragma once

#include <span>

namespace espalier {

/// All ranks must make the same calls in the same order.
class Communicator {
public:
    virtual ~Communicator() = default;

    /// From 0. The first rank is the one that writes.
    virtual int rank() const = 0;
    virtual int size() const = 0;
    /// Replaces each value with its sum over all ranks.
    virtual void allReduce(std::span<float> values) = 0;
    virtual void allReduce(std::span<double> values) = 0;

    bool holdsOnAnyRank(bool condition) {
        double count = condition ? 1 : 0;
        allReduce(std::span(&count, 1));
        return count > 0;
    }
    /// Returns once all ranks have called it.
    void barrier() { holdsOnAnyRank(false); }
};

}  // namespace espalier
