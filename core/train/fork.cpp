#include "core/train/fork.h"

#include <algorithm>

#include "core/data/files.h"
#include "core/layers/wording.h"
#include "core/project/lowering.h"

namespace espalier {
namespace {

bool overlap(const Rows& some, const Rows& sorted) {
    return std::ranges::any_of(some, [&](int32_t row) { return std::ranges::binary_search(sorted, row); });
}

bool holdsOutSeenRows(const Split& before, const Split& now) {
    if (before.run > 1) return before != now;
    return overlap(now.validation, before.training) || overlap(now.test, before.training) ||
           overlap(now.test, before.validation);
}

}  // namespace

Inheritance inherit(const Path& checkpoint, const Project& project, const Dataset& dataset) {
    Checkpoint parent = loadCheckpoint(checkpoint);
    const std::string run = std::filesystem::absolute(checkpoint).lexically_normal().parent_path().filename();
    Inheritance inheritance{.origin = fmt::format("{}, step {}", run, parent.progress.step)};
    const Split& split = dataset.binding.split;
    if (parent.fingerprint == dataset.binding.fingerprint && holdsOutSeenRows(parent.split, split)) {
        throw Error("{} has learnt from samples that this project holds out, so a fork would score too well. "
                    "Give the data the target, "
                    "split and exclusions of that run, or train afresh.",
                    inQuotes(run));
    }
    if (parent.fingerprint != dataset.binding.fingerprint &&
        (parent.split != split || parent.model.project.data.path != project.data.path)) {
        inheritance.caution = fmt::format("Its first weights come from {}, which had other data. A sample "
                                          "that is in both may be held out here and yet have been learnt.",
                                          inQuotes(run));
    }

    const LoweredNetwork network =
        lowerNetwork(project, modelSchema(project, dataset.binding.schema), Mode::Training);
    network.requireSound();
    NamedArrays& known = parent.model.weights;
    std::map<int, bool> fits;
    for (const auto& [name, spec] : network.program.states)
        fits.try_emplace(spec.layer, true).first->second &=
            known.contains(name) && known[name].shape == spec.shape;
    for (const auto& [name, spec] : network.program.states) {
        if (fits[spec.layer]) inheritance.weights[name] = std::move(known[name]);
    }
    if (inheritance.weights.empty())
        throw Error("no layer has the name and the shape that it has in {}, so there are no weights to keep. "
                    "Train afresh.",
                    inQuotes(run));
    Names fresh;
    for (const auto& [place, kept] : fits) {
        if (!kept) fresh.push_back(network.expanded[place].name);
    }
    inheritance.summary = fmt::format(
        "Keeps the weights of {} from {}.{}", counted(std::ssize(fits) - std::ssize(fresh), "layer"),
        inheritance.origin, fresh.empty() ? "" : fmt::format(" Starting afresh: {}.", listed(fresh)));
    return inheritance;
}

}  // namespace espalier
