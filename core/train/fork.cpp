#include "core/train/fork.h"

#include <algorithm>

#include "core/data/files.h"
#include "core/layers/wording.h"
#include "core/project/lowering.h"
#include "core/train/run_folder.h"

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

std::string withUnderscores(std::string name) {
    std::ranges::replace(name, '.', '_');
    return name;
}

/// For each of the network's tensors, the one that is offered for it.
std::map<std::string, std::string> namesOffered(const NamedArrays& offered, const Program& program) {
    std::map<std::string, std::string> loosely, names;
    for (const auto& [name, array] : offered) loosely[withUnderscores(name)] = name;
    for (const auto& [name, spec] : program.states) {
        const auto found = loosely.find(withUnderscores(name));
        if (found != loosely.end()) names[name] = offered.contains(name) ? name : found->second;
    }
    return names;
}

}  // namespace

Inheritance inheritWeights(NamedArrays offered, const std::string& origin, const Project& project,
                           const Dataset& dataset) {
    const LoweredNetwork network =
        lowerNetwork(project, modelSchema(project, dataset.binding.schema), Mode::Training);
    network.requireSound();
    const std::map<std::string, std::string> names = namesOffered(offered, network.program);
    const auto shapeOffered = [&](const std::string& name) {
        return names.contains(name) ? describe(offered.at(names.at(name)).shape) : "";
    };
    std::map<int, bool> fits;
    for (const auto& [name, spec] : network.program.states)
        fits.try_emplace(spec.layer, true).first->second &= shapeOffered(name) == describe(spec.shape);
    Inheritance inheritance{.origin = origin};
    for (const auto& [name, spec] : network.program.states) {
        inheritance.matches.push_back(
            {name, describe(spec.shape), shapeOffered(name), fits[spec.layer] ? "taken" : "starts afresh"});
        if (fits[spec.layer]) inheritance.weights[name] = offered.at(names.at(name));
    }
    if (inheritance.weights.empty())
        throw Error("no layer has the name and the shape that it has in {}, so there are no weights to keep.",
                    inQuotes(origin));
    for (const auto& [name, offer] : names) offered.erase(offer);
    for (const auto& [name, array] : offered)
        inheritance.matches.push_back({name, {}, describe(array.shape), "not used"});
    Names fresh;
    for (const auto& [place, kept] : fits) {
        if (!kept) fresh.push_back(network.expanded[place].name);
    }
    inheritance.summary = fmt::format(
        "Keeps the weights of {} from {}.{}", counted(std::ssize(fits) - std::ssize(fresh), "layer"), origin,
        fresh.empty() ? "" : fmt::format(" Starting afresh: {}.", listed(fresh)));
    return inheritance;
}

Inheritance inherit(const Path& checkpoint, const Project& project, const Dataset& dataset) {
    Checkpoint parent = loadCheckpoint(checkpoint);
    const std::string run = std::filesystem::absolute(checkpoint).lexically_normal().parent_path().filename();
    if (parent.isImported())
        return inheritWeights(std::move(parent.model.weights), parent.progress.origin, project, dataset);
    const Split& split = dataset.binding.split;
    const bool isSameData = parent.fingerprint == dataset.binding.fingerprint;
    if (isSameData && holdsOutSeenRows(parent.split, split)) {
        throw Error("{} has learnt from samples that this project holds out, so a fork would score too well. "
                    "Give the data the target, "
                    "split and exclusions of that run, or train afresh.",
                    inQuotes(run));
    }
    Inheritance inheritance =
        inheritWeights(std::move(parent.model.weights), fmt::format("{}, step {}", run, parent.progress.step),
                       project, dataset);
    constexpr std::string_view kOpening = "Its first weights come from";
    for (const std::string& caution : parent.progress.cautions) {
        if (caution.starts_with(kOpening)) inheritance.caution = caution;
    }
    if (!isSameData && (parent.split != split || parent.model.project.data.path != project.data.path)) {
        inheritance.caution = fmt::format("{} {}, which had other data. A sample that is in both may be held "
                                          "out here and yet have been learnt.",
                                          kOpening, inQuotes(run));
    }
    return inheritance;
}

Names cautionsOf(const Dataset& dataset, const Inheritance& inheritance) {
    Names cautions = dataset.summary.cautions();
    if (!inheritance.caution.empty()) cautions.push_back(inheritance.caution);
    return cautions;
}

Inheritance startOf(const Project& project, const Dataset& dataset) {
    const Path& run = project.training.startFrom;
    return run.empty() ? Inheritance() : at("training.start_from", [&] {
        return inherit(checkpointPath(run, Which::Best), project, dataset);
    });
}

}  // namespace espalier
