// What a new run takes over from a checkpoint of another.
#pragma once

#include "core/train/checkpoint.h"

namespace espalier {

struct Inheritance {
    /// What became of one tensor. A shape is empty where there is no such tensor.
    struct Match {
        std::string name, wanted, found, outcome;
    };

    NamedArrays weights;
    /// "run-1, step 120"
    std::string origin;
    /// Which layers keep their weights, in a sentence or two.
    std::string summary;
    /// Why held-out samples may not be new to these weights; empty if they are.
    std::string caution;
    std::vector<Match> matches;
    /// What the weights came from, less its tensors. Null if the project itself names them.
    std::shared_ptr<const Checkpoint> source;
};

/// A layer keeps its weights if all of them match in name and shape; a dot in a name matches an underscore.
/// Throws if no layer does.
Inheritance inheritWeights(NamedArrays offered, const std::string& origin, const Project& project,
                           const Dataset& dataset);

/// Also throws if samples that the checkpoint has seen would now be held out.
Inheritance inherit(const Path& checkpoint, const Project& project, const Dataset& dataset);

/// All that may flatter the scores of a new run.
Names cautionsOf(const Dataset& dataset, const Inheritance& inheritance);

/// Whether it starts from a pretrained network's own file, and not from a run.
bool startsFromPublishedFormat(const Training& training);
/// From the run or the pretrained network that the project starts from. If it starts afresh, there are only
/// the weights that follow from the data.
Inheritance startOf(const Project& project, const Dataset& dataset);

}  // namespace espalier
