// Builds a project's layers into a graph, and so finds their shapes and their faults.
#pragma once

#include "core/graph/program.h"
#include "core/project/network/wiring.h"
#include "core/project/problem.h"
#include "core/project/project.h"
#include "core/project/schema.h"

namespace espalier {

/// Validation is inference in the midst of training: it reads the running averages of parameters, if any are
/// kept. In shared training, a rank has only a part of the batch.
enum class Mode { Training, SharedTraining, Validation, Inference };

struct LoweredLayer {
    /// None if the layer is faulty, or comes after one that is.
    Tensor output;
    /// Of one member. Those of a block are counted for its layers.
    int64_t parameters = 0;
};

struct NetworkCopy {
    int64_t member = 0;
    bool isMirrored = false;
    /// Its own outputs, none of which is a mean.
    std::vector<LoweredLayer> layers;
};

struct LoweredNetwork {
    Program program;
    /// The project's layers with their blocks expanded. All indices of layers, in the graph too, are in this
    /// list.
    std::vector<Layer> expanded;
    Wiring wiring;
    std::vector<LoweredLayer> layers;
    std::vector<Problem> problems;
    /// The sum of all losses, and a head for each target. Both are there if no problem is an error. Where the
    /// network reads no target, the head's truth is the first loss's second input, or none.
    Tensor loss;
    std::vector<Head> heads;
    /// What training lowers: the losses of all members, and the penalties of layers.
    Tensor objective;
    int64_t members = 1;
    /// The network as it is built for each member and each view.
    std::vector<NetworkCopy> copies;
    /// By the node of each padded sequence.
    std::map<NodeId, Tensor> masks;

    /// The one that results and exports show.
    const Head& head() const { return heads.front(); }
    /// Null if there is none of that name.
    const LoweredLayer* find(const std::string& name) const;
    /// The layer whose parameters the one at `index` uses, which may be itself.
    const Layer& ownerOf(int index) const;
    /// Its own, and its owner's where it has none.
    SettingValues settingsOf(int index) const;
    int64_t parameters() const;
    /// Those that are not frozen, by layer.
    Integers trainableParameters() const;
    /// Adds a problem that opens with its layer's name.
    void report(Problem::Severity severity, int index, const std::string& message, Problem::Cause cause = {});
    /// Throws the first problem that is an error.
    void requireSound() const;
};

/// The data's schema, with the task of reconstruction if this network does not read its target.
Schema modelSchema(const Project& project, Schema schema);

/// Begins the names of a member's states. Members count from 0, and the first has none.
std::string memberPrefix(int64_t member);
/// The field of the samples that holds the output of one of Schema::precomputed.
std::string precomputedField(const std::string& layer, bool isMirrored);

/// With several members, a layer's output is the first member's. But outside training, the prediction and all
/// that a loss reads are the mean over the members. Faults are reported in the result, and every layer that
/// does not depend on one is still built.
LoweredNetwork lowerNetwork(const Project& project, const Schema& schema, Mode mode);

}  // namespace espalier
