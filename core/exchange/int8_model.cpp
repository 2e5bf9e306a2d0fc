#include "core/exchange/int8_model.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "core/analysis/forecast_fitting.h"
#include "core/analysis/intervals.h"
#include "core/analysis/outcomes.h"
#include "core/analysis/some_rows.h"
#include "core/base/text.h"
#include "core/data/table/values/cells.h"
#include "core/embedded/budget.h"
#include "core/graph/ops.h"
#include "core/model/running.h"
#include "core/project/network/costs.h"
#include "core/project/network/expansion.h"
#include "core/project/network/programs.h"
#include "core/project/template_parts.h"

namespace espalier {
namespace {

constexpr const char* kScores = "scores";

/// Probabilities would hide all errors on samples of which the network is sure.
Program rawScoresProgram(const Project& project, const Schema& schema) {
    LoweredNetwork network = lowerNetwork(project, schema, Mode::Inference);
    network.requireSound();
    std::vector<Tensor> scores;
    scores.reserve(network.heads.size());
    for (const Head& head : network.heads)
        scores.push_back(reshape(head.output, {kBatch, elementCount(head.output.shape())}));
    network.program.outputs[kScores] = concat(scores, 1);
    return std::move(network.program);
}

/// How far a value goes from zero, in one direction.
struct Reaches {
    /// For each channel of each sample.
    void add(std::span<const float> furthest) {
        for (size_t index = 0; index < furthest.size(); ++index) {
            const size_t channel = index % ofChannels.size();
            const double reach = std::isfinite(furthest[index]) ? furthest[index] : 0;
            if (channel == 0) ofSamples.push_back(0);
            ofSamples.back() = std::max(ofSamples.back(), reach);
            ofChannels[channel] = std::max(ofChannels[channel], reach);
        }
    }

    Numbers ofSamples, ofChannels;
};

class Calibrator {
public:
    Calibrator(const Model& model, const Dataset& dataset, const OnProgress& onProgress)
        : model_(model),
          dataset_(dataset),
          onProgress_(onProgress),
          layers_(expandBlocks(model.project).layers),
          weights_(std::make_shared<const NamedArrays>(model.weights)),
          scheme_(schemeFor(model.project)) {
        for (const Cost& cost : costsOfLayers(lowerNetwork(model.project, model.schema, Mode::Inference), 1))
            multiplyAdds_ += cost.multiplyAdds;
    }

    Int8Model run(const Int8Options& options) {
        for (const std::string& name : options.floatLayers.value_or(Names())) keepInFloats(trimmed(name));
        const Rows rows = someValidationRows(dataset_.binding.split, 20'000);
        const Score exact = scoreOf(model_, rows);
        Int8Report report{.samples = std::ssize(rows),
                          .scores = compared(exact, scoreOf(twinBy(scheme_), rows))};
        const auto tryInstead = [&](const Int8Scheme& other) {
            const Int8Report trial{.scores = compared(exact, scoreOf(twinBy(other), rows))};
            if (trial.loss() >= 0.9 * report.loss()) return false;
            std::tie(scheme_, report.scores) = std::pair(other, trial.scores);
            return true;
        };
        if (report.losesOverAPoint() && options.floatLayers != Names())
            report.balancesChannels =
                tryInstead({.floatLayers = scheme_.floatLayers, .balancesChannels = true});
        const std::map<int, int64_t> products = passOver(scheme_).products;
        const std::vector<std::pair<int, double>> errors = errorsOfLayers(products);
        for (const auto& [layer, share] : errors) report.errorShares.emplace_back(layers_[layer].name, share);

        // Floats take four times the flash, so only layers with few weights are kept without being asked for.
        const auto sizes = std::views::values(products);
        int64_t allowance =
            options.floatLayers
                ? 0
                : std::max(kKilobyte, std::accumulate(sizes.begin(), sizes.end(), int64_t{0}) / 10);
        Int8Scheme trial = scheme_;
        Names kept;
        for (const auto& [layer, share] : errors) {
            if (!report.losesOverAPoint() || share < 0.03) break;
            if (products.at(layer) > allowance) continue;
            allowance -= products.at(layer);
            trial.floatLayers.insert(layer);
            kept.push_back(layers_[layer].name);
            if (tryInstead(trial)) report.keptLayers = kept;
        }
        const Quantised last = passOver(scheme_);
        report.hasIntegers = !last.products.empty();
        for (const int layer : last.floatLayers) {
            if (!countsAsLoss(layers_[layer])) report.floatLayers.push_back(layers_[layer].name);
        }
        for (const int layer : last.overflowing) report.overflowing.push_back(layers_[layer].name);
        Model twin = twinBy(scheme_);
        if (twin.schema.target.calibration.alarm && !last.products.empty())
            report.limit = moveLimit(twin, rows);
        refitIntervals(twin);
        return {std::move(twin), std::move(report)};
    }

private:
    Score scoreOf(const Model& model, const Rows& rows) const {
        return evaluate(model, dataset_.samples, rows, {DeviceType::Cpu}, [&](double) { tell(0.9); });
    }

    std::vector<Int8Score> compared(const Score& exact, const Score& rounded) const {
        const Schema schema = modelSchema(model_.project, model_.schema);
        const auto firstOf = [](const Score& score) {
            return std::isnan(score.metric) ? score.loss : score.metric;
        };
        std::vector<Int8Score> scores{{"", &schema.metric(), firstOf(exact), firstOf(rounded)}};
        for (const TargetSchema& target : schema.furtherTargets) {
            const Metric& metric = target.task->metrics().front();
            if (const std::string key = prefixOf(target, schema) + metric.name; exact.others.contains(key))
                scores.push_back({target.name(), &metric, exact.others.at(key), rounded.others.at(key)});
        }
        return scores;
    }

    /// Rounding makes every sample a little stranger, which would multiply the false alarms.
    double moveLimit(Model& twin, const Rows& rows) const {
        const auto sortedScoresOf = [&](const Model& model) {
            Numbers scores = outcomesOf(model, dataset_.samples, rows, {DeviceType::Cpu}).errors;
            std::ranges::sort(scores);
            return scores;
        };
        const Numbers exact = sortedScoresOf(model_), rounded = sortedScoresOf(twin);
        double& limit = twin.schema.target.calibration.alarm.value().limit;
        const auto rank = std::max<ptrdiff_t>(1, std::ranges::upper_bound(exact, limit) - exact.begin()) - 1;
        return limit += rounded.at(rank) - exact.at(rank);
    }

    /// They must hold the errors of rounding too.
    void refitIntervals(Model& twin) const {
        for (size_t head = 0; head <= twin.schema.furtherTargets.size(); ++head) {
            TargetSchema& target = head == 0 ? twin.schema.target : twin.schema.furtherTargets[head - 1];
            std::optional<Intervals>& intervals = target.calibration.intervals;
            if (!intervals) continue;
            if (std::optional<Intervals> fitted = (target.isForecast() ? fitBand : fitIntervals)(
                    twin.withHeadFirst(head), dataset_, {DeviceType::Cpu})) {
                fitted->setLevel(intervals->level);
                intervals = std::move(fitted);
            }
        }
    }

    void tell(double share) const {
        if (onProgress_) onProgress_(share);
    }

    Rows trainingRows(double multiplyAdds, int64_t least, int64_t most) const {
        return someTrainingRows(dataset_.binding.split,
                                std::clamp<int64_t>(std::llround(multiplyAdds / multiplyAdds_), least, most));
    }

    void keepInFloats(std::string_view name) {
        bool isKnown = false;
        for (int index = 0; index < std::ssize(layers_); ++index) {
            if (layers_[index].name != name && pathOf(layers_[index].name).front() != name) continue;
            scheme_.floatLayers.insert(index);
            isKnown = true;
        }
        if (!isKnown) throw Error("the network has no layer {} to keep in floats.", inQuotes(name));
    }

    Quantised passOver(const Int8Scheme& scheme) const {
        return quantised(predictionProgram(model_.project, model_.schema), *weights_, scheme);
    }

    /// Of each site that the scheme needs and that is not known yet.
    void measureRanges(const std::vector<Int8Scheme>& schemes) {
        std::map<Site, int64_t> channels;
        const auto nameOf = [](const Site& site, int sign) {
            return fmt::format("{} {} {}", site.first, site.second, sign);
        };
        const auto programOf = [&](const Project& project, const Schema& schema) {
            Program program = predictionProgram(project, schema);
            std::map<std::string, Tensor> ends;
            for (const Int8Scheme& scheme : schemes) {
                for (const auto& [site, id] : quantised(program, {},
                                                        {.floatLayers = scheme.floatLayers,
                                                         .balancesChannels = scheme.balancesChannels})
                                                  .sites) {
                    if (ranges_.contains(site)) continue;

                    const Tensor x = program.graph->tensor(id);
                    Axes axes = allAxes(x.rank());
                    std::erase(axes, 0);
                    const bool hasChannels = x.rank() > 1 && x.shape()[0] == kBatch;
                    if (hasChannels) std::erase(axes, 1);
                    channels[site] = hasChannels ? x.shape()[1] : 1;
                    for (const int sign : {-1, 1})
                        ends[nameOf(site, sign)] = reduce(Reduction::Max, x * sign, axes);
                }
            }
            program.outputs = std::move(ends);
            program.dropUnusedStates();
            return program;
        };
        std::map<std::string, Reaches> reaches;
        programOf(model_.project, model_.schema);
        for (const auto& [site, count] : channels) {
            for (const int sign : {-1, 1}) reaches[nameOf(site, sign)].ofChannels.resize(count);
        }
        if (reaches.empty()) return;
        runWholeModel(model_, programOf, dataset_.samples, trainingRows(5e10, 64, 2000), {DeviceType::Cpu},
                      [&](Executable& executable, size_t) {
                          tell(0.1);
                          for (auto& [name, own] : reaches) own.add(executable.output(name).values);
                      });
        for (const auto& [site, count] : channels) {
            ValueRange& range = ranges_[site];
            for (const int sign : {-1, 1}) {
                Reaches& own = reaches.at(nameOf(site, sign));
                (sign < 0 ? range.least : range.most) = sign * reachOf(own.ofSamples);
                for (double& reach : own.ofChannels) reach *= sign * headroom();
                if (count > 1) (sign < 0 ? range.leastOfChannels : range.mostOfChannels) = own.ofChannels;
            }
        }
    }

    /// A number or an anomaly must not stop where training did.
    double headroom() const {
        const TargetSchema& target = model_.schema.target;
        return target.isAnomaly() ? 4 : target.classNames().empty() && target.labels.empty() ? 1.25 : 1;
    }

    /// From the furthest value of each sample. A class bears a rare clipped value better than coarse steps.
    double reachOf(Numbers& furthest) const {
        std::ranges::sort(furthest);
        return furthest[(furthest.size() - 1) * (headroom() > 1 ? 100 : 99) / 100] * headroom();
    }

    Model twinBy(Int8Scheme scheme) {
        measureRanges({scheme});
        scheme.ranges = ranges_;
        Model twin = model_;
        twin.weights.merge(passOver(scheme).weights);
        twin.rewrite = [scheme, weights = weights_](const Program& program) {
            return quantised(program, *weights, scheme).program;
        };
        return twin;
    }

    std::vector<float> rawScoresOf(const Model& model, const Rows& rows) const {
        std::vector<float> scores;
        runWholeModel(model, rawScoresProgram, dataset_.samples, rows, {DeviceType::Cpu},
                      [&](Executable& executable, size_t) {
                          std::ranges::copy(executable.output(kScores).values, std::back_inserter(scores));
                      });
        return scores;
    }

    /// With each layer in integers by itself.
    std::vector<std::pair<int, double>> errorsOfLayers(const std::map<int, int64_t>& products) {
        std::vector<Int8Scheme> schemes{scheme_};
        for (const int layer : std::views::keys(products)) {
            Int8Scheme& alone = schemes.emplace_back(scheme_);
            std::ranges::copy(std::views::keys(products),
                              std::inserter(alone.floatLayers, alone.floatLayers.end()));
            alone.floatLayers.erase(layer);
        }
        measureRanges(schemes);
        const Rows rows = trainingRows(1e11 / static_cast<double>(schemes.size()), 4, 256);
        const std::vector<float> exact = rawScoresOf(model_, rows);
        std::vector<std::pair<int, double>> errors;
        double total = 1e-300;
        for (const int layer : std::views::keys(products)) {
            tell(0.1 + 0.8 * static_cast<double>(errors.size()) / static_cast<double>(products.size()));
            const std::vector<float> rounded = rawScoresOf(twinBy(schemes[errors.size() + 1]), rows);
            total += errors
                         .emplace_back(
                             layer,
                             std::inner_product(exact.begin(), exact.end(), rounded.begin(), 0.0, std::plus(),
                                                [](double a, double b) {
                                                    return std::isfinite(a - b) ? (a - b) * (a - b) : 0;
                                                }))
                         .second;
        }
        for (auto& [layer, error] : errors) error /= total;
        std::ranges::stable_sort(errors, std::greater(), &std::pair<int, double>::second);
        return errors;
    }

    const Model& model_;
    const Dataset& dataset_;
    const OnProgress& onProgress_;
    std::vector<Layer> layers_;
    std::shared_ptr<const NamedArrays> weights_;
    Int8Scheme scheme_;
    std::map<Site, ValueRange> ranges_;
    double multiplyAdds_ = 1;
};

}  // namespace

double Int8Score::loss() const {
    const double lost = metric->higherIsBetter ? inFloats - inInt8 : inInt8 - inFloats;
    return std::isnan(lost) ? HUGE_VAL
                            : 100 * lost / (metric->isShare ? 1 : std::max(std::abs(inFloats), 1e-30));
}

double Int8Report::loss() const { return std::ranges::max(scores, {}, &Int8Score::loss).loss(); }

std::string Int8Report::text() const {
    constexpr size_t kMostNamed = 3;
    Names figures;
    for (const auto& [target, metric, inFloats, inInt8] : scores)
        figures.push_back(fmt::format("{}its {} is {} in floats and {} in int8",
                                      target.empty() ? "" : "for " + inQuotes(target) + ", ", metric->title,
                                      metric->text(inFloats), metric->text(inInt8)));
    std::string words =
        fmt::format("On {}, {}.", counted(samples, "validation sample"), fmt::join(figures, "; "));
    if (limit)
        words += fmt::format(" Its limit is now {}, so that it raises as many alarms on those.",
                             figureText(*limit, 4));
    Names worst;
    for (const auto& [layer, share] : errorShares | std::views::take(kMostNamed))
        worst.push_back(fmt::format("{} ({:.0f}%)", inQuotes(layer), 100 * share));
    if (!hasIntegers) words += " No layer of it is in integers.";
    if (worst.size() > 1)
        words += fmt::format(" Most of the rounding error is from {}.", fmt::join(worst, ", "));
    if (balancesChannels)
        words += " Its channels differ so much that each has a range of its own, which puts the steps "
                 "between its products in floats.";
    if (!floatLayers.empty()) words += fmt::format(" In floats: {}.", listed(floatLayers));
    if (!keptLayers.empty())
        words += fmt::format(" Of those, int8 would have lost too much in {}.", listed(keptLayers));
    if (!overflowing.empty())
        words += fmt::format(" The sums of {} could have overflowed 32 bits.", listed(overflowing));
    return words;
}

Int8Model inInt8(const Model& model, const Dataset& dataset, const Int8Options& options,
                 const OnProgress& onProgress) {
    return Calibrator(model, dataset, onProgress).run(options);
}

void planInt8Training(Training& training, const Path& run) {
    const Settings before = training.options();
    const double rate = templates::roughly(std::max(before.number("learning_rate"), 1e-12) / 10);
    const int64_t epochs = std::max<int64_t>(2, before.integer("epochs") / 4);
    training.settings["learning_rate"] = rate;
    training.settings["epochs"] = epochs;
    training.settings["simulate_int8"] = true;
    // Validation is in floats, so it cannot tell which epoch bears rounding best.
    training.settings["settling"] = 1.0;
    training.changes.clear();
    training.startFrom = std::filesystem::absolute(run).lexically_normal();
}

}  // namespace espalier
