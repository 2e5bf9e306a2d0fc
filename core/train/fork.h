// What a new run takes over from a checkpoint of another.
#pragma once

#include "core/train/checkpoint.h"

namespace espalier {

struct Inheritance {
    NamedArrays weights;
    /// "run-1, step 120"
    std::string origin;
    /// Which layers keep their weights, in a sentence or two.
    std::string summary;
    /// Why held-out samples may not be new to these weights; empty if they are.
    std::string caution;
};

/// A layer keeps its weights if all of them match in name and shape. Throws if none does, or if samples that
/// the checkpoint has seen would now be held out.
Inheritance inherit(const Path& checkpoint, const Project& project, const Dataset& dataset);

}  // namespace espalier
