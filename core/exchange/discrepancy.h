// How far two sets of outputs lie apart.
#pragma once

#include <span>

namespace espalier {

struct Discrepancy {
    /// Infinite if the two differ in number, or in where they are NaN.
    double largest = 0;
    /// The largest size among the expected values, or else 1.
    double scale = 1;

    Discrepancy(std::span<const float> expected, std::span<const float> found);
    bool isWithin(double share) const { return largest <= share * scale; }
    /// Returns the largest difference, or throws if that is not within `share`.
    double required(double share) const;
};

}  // namespace espalier
