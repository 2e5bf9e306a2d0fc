// What a network takes: parameters, arithmetic and memory.
#pragma once

#include "core/project/network/lowering.h"

namespace espalier {

struct Cost {
    int64_t parameters = 0;
    /// In the products and convolutions of one sample's way forward.
    double multiplyAdds = 0;
    /// Of its parameters, statistics and optimiser state, and of its output for one batch.
    double bytes = 0;

    Cost& operator+=(const Cost& other);
};

/// One for each expanded layer. Optimiser state is left out unless it is given the training program.
std::vector<Cost> costsOfLayers(const LoweredNetwork& network, int64_t batch,
                                const Program* training = nullptr);

/// In the products and convolutions of one sample's way forward and back, counted as they are defined.
double multiplyAddsOfStep(const Program& training);

}  // namespace espalier
