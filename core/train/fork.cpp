#include "core/train/fork.h"

#include <algorithm>
#include <unordered_set>

#include "core/analysis/whitening.h"
#include "core/base/text.h"
#include "core/data/io/files.h"
#include "core/pretrained/weights.h"
#include "core/project/network/advice.h"
#include "core/project/network/lowering.h"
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

/// Of the samples that are now held out, how many the parent has seen. None if the two share no sample, which
/// may only mean that they are read differently.
std::optional<int64_t> seenAndHeldOut(const Checkpoint& parent, const Dataset& dataset) {
    if (!parent.roster || !dataset.binding.roster || !dataset.repeatsAreCopies) return std::nullopt;
    std::unordered_set<uint64_t> seen;
    const auto learn = [&](const Rows& rows) {
        for (const int32_t row : rows) seen.insert(parent.roster->keys[row]);
    };
    const auto countSeen = [&](const Rows& rows) {
        return std::ranges::count_if(
            rows, [&](int32_t row) { return seen.contains(dataset.binding.roster->keys[row]); });
    };
    const Split& now = dataset.binding.split;
    learn(parent.split.training);
    int64_t count = countSeen(now.validation);
    learn(parent.split.validation);
    count += countSeen(now.test);
    return count > 0 || countSeen(now.training) > 0 ? std::optional(count) : std::nullopt;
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
        auto found = loosely.find(withUnderscores(name));
        // A further member starts as the first does, if it has no weights of its own.
        if (found == loosely.end() && name.starts_with("member"))
            found = loosely.find(withUnderscores(name.substr(name.find('.') + 1)));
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
    Checkpoint source{.model = {project, modelSchema(project, dataset.binding.schema)}};
    source.progress = {.device = Device().cpu(), .origin = origin};
    inheritance.source = std::make_shared<const Checkpoint>(std::move(source));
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
    for (const auto& [index, kept] : fits) {
        if (kept) continue;
        fresh.push_back(network.expanded[index].name);
        if (isFrozen(network, index))
            throw Error("the layer {} is frozen, but {} has no weights that fit it, so it would stay random. "
                        "Unfreeze it, or give it the name and the shape that it had.",
                        inQuotes(fresh.back()), inQuotes(origin));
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
    inheritance.caution = parent.progress.inheritedCaution;
    const std::optional<int64_t> seen =
        isSameData ? std::optional<int64_t>(0) : seenAndHeldOut(parent, dataset);
    if (seen > 0) {
        inheritance.caution = fmt::format("{} {}, which has seen {} of those held out here.", kOpening,
                                          inQuotes(run), counted(*seen, "sample"));
    } else if (!seen && (parent.split != split || parent.model.project.data.path != project.data.path)) {
        inheritance.caution = fmt::format("{} {}, which had other data. A sample that is in both may be held "
                                          "out here and yet have been learnt.",
                                          kOpening, inQuotes(run));
    }
    parent.optimizer.clear();
    inheritance.source = std::make_shared<const Checkpoint>(std::move(parent));
    return inheritance;
}

Names cautionsOf(const Dataset& dataset, const Inheritance& inheritance) {
    Names cautions = dataset.summary.cautions();
    if (!inheritance.caution.empty()) cautions.push_back(inheritance.caution);
    return cautions;
}

bool startsFromPublishedFormat(const Training& training) {
    return !training.pretrained.empty() &&
           (training.startFrom.empty() || endingOf(training.startFrom) == ".safetensors");
}

Inheritance startOf(const Project& project, const Dataset& dataset) {
    const Path& run = project.training.startFrom;
    if (project.training.startsAfresh()) return {.weights = whiteningFilters(project, dataset)};
    if (startsFromPublishedFormat(project.training)) {
        const PretrainedNetwork pretrained = pretrainedNetwork(project.training.pretrained);
        const LoweredNetwork network = lowerNetwork(project, dataset.binding.schema, Mode::Training);
        Inheritance inheritance =
            inheritWeights(pretrainedWeights(pretrained, network, run),
                           run.empty() ? pretrained.title : run.filename().string(), project, dataset);
        inheritance.source = nullptr;
        return inheritance;
    }
    Inheritance inheritance = at("training.start_from",
                                 [&] { return inherit(checkpointPath(run, Which::Best), project, dataset); });
    inheritance.source = nullptr;
    return inheritance;
}

}  // namespace espalier
