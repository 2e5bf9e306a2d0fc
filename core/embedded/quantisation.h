// The pass that turns a program's layers into 8-bit integer arithmetic, with batch norm folded.
#pragma once

#include "core/graph/program.h"

namespace espalier {

/// A value's layer, and its place among that layer's nodes. It is the same in each program of a network.
using Site = std::pair<int, int>;

struct ValueRange {
    double least = -1, most = 1;
    /// Of each channel, if they were measured.
    Numbers leastOfChannels, mostOfChannels;
};

struct Int8Scheme {
    std::map<Site, ValueRange> ranges;
    /// These stay as they are.
    std::set<int> floatLayers;
    /// Each channel is scaled to its own range, and the weights on both sides undo that. It saves networks
    /// whose channels differ greatly in size, but all that lies between two products is then in floats,
    /// except relu.
    bool balancesChannels = false;
};

struct Quantised {
    Program program;
    /// The levels of its weights.
    NamedArrays weights;
    /// The values whose ranges it used, as nodes of the program that was given.
    std::map<Site, NodeId> sites;
    /// The layers whose products are in integers, each with its number of weights.
    std::map<int, int64_t> products;
    /// The layers that compute in floats, and those of them whose sums could have overflowed 32 bits.
    std::set<int> floatLayers, overflowing;
};

/// With no `weights`, the result has the right shapes and made-up numbers.
Quantised quantised(const Program& program, const NamedArrays& weights, const Int8Scheme& scheme);

}  // namespace espalier
