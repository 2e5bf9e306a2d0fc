#include "core/sweep/trials.h"

#include <cmath>
#include <numeric>
#include <set>

#include "core/base/json.h"
#include "core/base/random.h"
#include "core/optim/optimizers.h"
#include "core/optim/schedules.h"
#include "core/project/format/project_text.h"
#include "core/project/network/blocks.h"

namespace espalier {
namespace {

constexpr double kMostTrials = 10'000;

void addVariables(std::vector<Variable>& all, const std::string& prefix,
                  const std::vector<Setting>& definitions, const SettingValues& values) {
    for (const Setting& setting : definitions)
        all.push_back({prefix + setting.name, setting, Settings(definitions, values)[setting.name]});
}

template <class Definition>
void addChoice(std::vector<Variable>& all, const std::string& prefix,
               const std::vector<Definition>& catalogue, const Choice& choice) {
    Names types(catalogue.size());
    std::ranges::transform(catalogue, types.begin(), &Definition::type);
    all.push_back({prefix + "type", Setting::word("type", types, ""), choice.type});
    addVariables(all, prefix, findType(catalogue, choice.type, "type").settings, choice.settings);
}

void addLayers(std::vector<Variable>& all, const std::string& prefix, const Diagram& diagram,
               const Definitions& definitions) {
    for (const Layer& layer : diagram.network) {
        if (!layer.share.empty()) continue;
        std::vector<Setting> own = definitions.of(layer).settings;
        std::erase_if(own, [&](const Setting& setting) { return layer.links.contains(setting.name); });
        addVariables(all, prefix + layer.name + ".", own, layer.settings);
    }
}

/// Numbers get three digits, which is as fine as a search can tell.
double rounded(double value) { return Json::parse(fmt::format("{:.3g}", value)).get<double>(); }

/// `share` is from 0 to 1.
Value valueAt(const Varied& varied, double share, bool whole) {
    if (varied.kind == Varied::Kind::List)
        return varied
            .values[std::min(varied.values.size() - 1,
                             static_cast<size_t>(share * static_cast<double>(varied.values.size())))];
    const double value = varied.kind == Varied::Kind::Range
                             ? std::lerp(varied.end(0), varied.end(1), share)
                             : varied.end(0) * std::pow(varied.end(1) / varied.end(0), share);
    if (whole) return int64_t{std::llround(value)};
    // A narrow range would be rounded away.
    const bool narrow = varied.end(1) - varied.end(0) < 0.1 * std::abs(value);
    return narrow ? value : std::clamp(rounded(value), varied.end(0), varied.end(1));
}

/// By the setting, since a range of rates may well be written from 0 to 1.
std::vector<bool> wholeNumbered(const Project& project) {
    const std::vector<Variable> variables = variablesOf(project);
    std::vector<bool> whole;
    for (const Varied& varied : project.sweep.varied) {
        const auto found = std::ranges::find(variables, varied.key, &Variable::key);
        whole.push_back(found != variables.end() && found->setting.kind != Setting::Kind::Number);
    }
    return whole;
}

std::vector<std::vector<Value>> gridOf(const SweepSpec& sweep, const std::vector<bool>& whole) {
    const int64_t points = sweep.options().integer("points");
    const auto countOf = [&](const Varied& varied) {
        return varied.kind == Varied::Kind::List ? std::ssize(varied.values) : points;
    };
    double size = 1;
    for (const Varied& varied : sweep.varied) size *= static_cast<double>(countOf(varied));
    if (size > kMostTrials) {
        throw Error("sweep: its grid has {:.3g} trials, and the limit is {}. Vary less, or search at random.",
                    size, kMostTrials);
    }
    std::vector<std::vector<Value>> trials(static_cast<size_t>(size));
    for (int64_t number = 0; number < std::ssize(trials); ++number) {
        int64_t period = std::ssize(trials);
        for (size_t key = 0; key < sweep.varied.size(); ++key) {
            const Varied& varied = sweep.varied[key];
            const int64_t index = number / (period /= countOf(varied)) % countOf(varied);
            trials[number].push_back(
                varied.kind == Varied::Kind::List
                    ? varied.values[index]
                    : valueAt(varied, static_cast<double>(index) / static_cast<double>(points - 1),
                              whole[key]));
        }
    }
    return trials;
}

/// A Latin hypercube: each key's range is cut into as many parts as there are trials, and each part is tried
/// once.
std::vector<std::vector<Value>> randomOf(const SweepSpec& sweep, const std::vector<bool>& whole) {
    const int64_t count = sweep.options().integer("trials");
    std::vector<std::vector<Value>> trials(count);
    for (size_t key = 0; key < sweep.varied.size(); ++key) {
        RandomSequence random(mix(hashBytes(sweep.varied[key].key), sweep.options().integer("seed")));
        Integers parts(count);
        std::iota(parts.begin(), parts.end(), 0);
        random.shuffle(parts);
        for (int64_t number = 0; number < count; ++number) {
            const double share =
                (static_cast<double>(parts[number]) + random.uniform()) / static_cast<double>(count);
            trials[number].push_back(valueAt(sweep.varied[key], share, whole[key]));
        }
    }
    return trials;
}

}  // namespace

std::vector<Variable> variablesOf(const Project& project) {
    std::vector<Variable> all;
    if (project.data.kind.empty()) return all;
    addVariables(all, "training.", trainingSettings(), project.training.settings);
    addChoice(all, "training.optimizer.", optimizerCatalogue(), project.training.optimizer);
    addChoice(all, "training.schedule.", scheduleCatalogue(), project.training.schedule);
    addVariables(all, "data.", dataSettings(project.data.kind), project.data.settings);
    if (project.data.format().hasPictures)
        addVariables(all, "data.augment.", augmentSettings(), project.data.augment);
    std::erase_if(all, [](const Variable& variable) { return !canBeSwept(variable.key); });
    const Definitions definitions(project.blocks);
    addLayers(all, "network.", project, definitions);
    for (const auto& [name, block] : project.blocks) {
        for (const Setting& setting : definitions.ofBlock(name).settings) {
            if (const auto own = block.defaults.find(setting.name); own != block.defaults.end())
                all.push_back(
                    {fmt::format("blocks.{}.settings.{}", name, setting.name), setting, own->second});
        }
        addLayers(all, "blocks." + name + ".network.", block, definitions);
    }
    return all;
}

Varied suggestedFor(const Variable& variable) {
    const Setting& setting = variable.setting;
    Varied varied{variable.key, Varied::Kind::List, {variable.value}};
    const auto allowed = [&](double value) { return std::clamp(value, setting.least, setting.most); };
    if (setting.kind == Setting::Kind::Flag) {
        varied.values = {false, true};
    } else if (setting.kind == Setting::Kind::Word) {
        varied.values.assign(setting.words.begin(), setting.words.end());
    } else if (variable.key == "data.bins") {
        varied.values = {int64_t{0}, int64_t{8}, int64_t{32}, int64_t{128}};
    } else if (const auto* whole = std::get_if<int64_t>(&variable.value)) {
        std::set<int64_t> near;
        for (const double factor : {0.5, 1.0, 2.0})
            near.insert(std::llround(allowed(factor * static_cast<double>(*whole))));
        varied.values.assign(near.begin(), near.end());
    } else if (const auto* number = std::get_if<double>(&variable.value); number != nullptr && *number > 0) {
        const double factor = setting.most <= 1 ? 2 : 10;
        varied.values = {allowed(rounded(*number / factor)), allowed(rounded(*number * factor))};
        varied.kind = factor > 2 ? Varied::Kind::LogRange : Varied::Kind::Range;
    }
    return varied;
}

std::vector<std::vector<Value>> valuesToTry(const Project& project) {
    const SweepSpec& sweep = project.sweep;
    const std::vector<bool> whole = wholeNumbered(project);
    double combinations = 1;
    for (const Varied& varied : sweep.varied)
        combinations *=
            varied.kind == Varied::Kind::List ? static_cast<double>(varied.values.size()) : INFINITY;
    const bool triesAll = sweep.options().word("search") == "grid" ||
                          combinations <= static_cast<double>(sweep.options().integer("trials"));
    std::vector<std::vector<Value>> trials = triesAll ? gridOf(sweep, whole) : randomOf(sweep, whole);
    std::set<std::vector<Value>> seen;
    std::erase_if(trials, [&](const std::vector<Value>& values) { return !seen.insert(values).second; });
    return trials;
}

Project withValues(const Project& project, const Names& keys, const std::vector<Value>& values) {
    Names overrides(keys.size());
    for (size_t index = 0; index < keys.size(); ++index)
        overrides[index] = keys[index] + "=" + compactJson(toJson(values[index]));
    return parseProject(formatProject(project), {}, overrides);
}

}  // namespace espalier
