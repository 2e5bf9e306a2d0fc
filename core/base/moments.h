// The mean and the deviation of values, in one pass.
#pragma once

#include <cmath>

#include "core/base/types.h"

namespace espalier {

struct Moments {
    double mean = 0;
    /// Exactly zero if all values are equal.
    double deviation = 0;
};

class RunningMoments {
public:
    /// What is not finite is passed over.
    void add(double value) {
        if (!std::isfinite(value)) return;
        const double step = value - mean_;
        mean_ += step / ++count_;
        squares_ += step * (value - mean_);
    }
    Moments moments() const { return {mean_, count_ == 0 ? 0 : std::sqrt(squares_ / count_)}; }

private:
    double count_ = 0, mean_ = 0, squares_ = 0;
};

template <class Values>
Moments momentsOf(const Values& values, const Rows& rows) {
    RunningMoments running;
    for (const int32_t row : rows) running.add(values[row]);
    return running.moments();
}

}  // namespace espalier
