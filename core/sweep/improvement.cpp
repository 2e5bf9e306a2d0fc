#include "core/sweep/improvement.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "core/base/random.h"
#include "core/embedded/budget.h"
#include "core/model/device_choice.h"
#include "core/project/network/costs.h"
#include "core/project/network/programs.h"
#include "core/sweep/brief_run.h"
#include "core/sweep/side_by_side.h"
#include "core/train/fork.h"
#include "core/train/progress.h"

namespace espalier {
namespace {

/// More would mostly find designs that suit the validation set by luck.
constexpr size_t kMostDesigns = 300;
/// Each core has time for at least this many.
constexpr double kDesignsInTurn = 10;
/// These are drawn from the whole space, and later ones mostly near the best so far.
constexpr int64_t kScatteredDesigns = 10;
constexpr std::array kRates{1e-4, 3e-4, 1e-3, 2e-3, 3e-3, 5e-3, 0.01, 0.02, 0.03, 0.1, 0.3};
constexpr std::array kDropouts{0.0, 0.1, 0.2, 0.35, 0.5};
constexpr std::array kWeightDecays{0.0, 0.01, 0.1, 0.3, 1.0};
constexpr std::array kL1s{0.0, 1e-5, 1e-4, 3e-4, 1e-3};

/// Draws variations that have not been tried.
class Proposer {
public:
    Proposer(const DesignSpace& space, const Project& project)
        : space_(space),
          random_(project.training.seed()),
          rate_(project.training.options().number("learning_rate")),
          isPlainDescent_(project.training.optimizer.type == "sgd") {}

    /// `parents` are the best first. None if this draw has been made before.
    std::optional<Variation> next(const std::vector<Design>& parents, bool scatters) {
        Variation variation;
        if (seen_.empty()) return *seen_.insert(variation).first;
        if (scatters || parents.empty() || random_.below(8) == 0) {
            variation = scattered();
        } else {
            variation = parents[random_.below(3) > 0 ? 0 : random_.below(std::ssize(parents))].variation;
            for (int64_t change = random_.below(2); change < 2; ++change) nudge(variation);
        }
        variation = space_.simplified(variation);
        return seen_.insert(variation).second ? std::optional(variation) : std::nullopt;
    }

private:
    double anyOf(std::span<const double> values) { return values[random_.below(std::ssize(values))]; }

    /// From 4 units to 256, and at least from half to twice.
    std::pair<int, int> widthPowers() const {
        const double widest = std::log2(static_cast<double>(std::max<int64_t>(1, space_.widest())));
        return {std::min(-1, static_cast<int>(2 - widest)), std::max(1, static_cast<int>(8 - widest))};
    }

    Variation scattered() {
        const auto [least, most] = widthPowers();
        const int narrowest = std::max(least, -2);
        Variation variation{.widthPower = narrowest + static_cast<int>(random_.below(most - narrowest + 1)),
                            .depth = static_cast<int>(random_.below(2)),
                            .rate = anyOf(std::span(kRates).subspan(isPlainDescent_ ? 6 : 2, 5))};
        if (random_.below(2) == 0) variation.dropout = anyOf(kDropouts);
        if (random_.below(4) == 0) variation.weightDecay = anyOf(kWeightDecays);
        return variation;
    }

    void nudge(Variation& variation) {
        const int step = random_.below(2) == 0 ? -1 : 1;
        const auto [least, most] = widthPowers();
        const int64_t knob = random_.below(9);
        if (knob < 2) variation.widthPower = std::clamp(variation.widthPower + step, least, most);
        if (knob == 2) variation.depth = std::clamp(variation.depth + step, -1, 3);
        if (knob == 3 || knob == 4) {
            const auto index =
                std::ranges::lower_bound(kRates, variation.rate.value_or(rate_)) - kRates.begin();
            variation.rate =
                kRates[std::clamp<int64_t>(index + step * (1 + random_.below(2)), 0, kRates.size() - 1)];
        }
        if (knob == 5) variation.dropout = anyOf(kDropouts);
        if (knob == 6) variation.weightDecay = anyOf(kWeightDecays);
        if (knob == 7) variation.l1 = anyOf(kL1s);
        if (knob == 8)
            variation.epochsFactor =
                std::clamp(step > 0 ? variation.epochsFactor * 2 : variation.epochsFactor / 2, 1, 4);
    }

    const DesignSpace& space_;
    RandomSequence random_;
    double rate_;
    bool isPlainDescent_;
    std::set<Variation> seen_;
};

class Improver {
public:
    Improver(const Project& project, const Dataset& dataset, double seconds,
             const ImprovementListener& listener)
        : project_(project),
          dataset_(dataset),
          schema_(modelSchema(project, dataset.binding.schema)),
          listener_(listener),
          seconds_(seconds),
          deadline_(steadySeconds() + seconds),
          found_{.space = std::make_shared<DesignSpace>(project, dataset.binding.schema),
                 .metric = &schema_.metric(),
                 .cautions = cautionsOf(dataset, startOf(project, dataset))},
          proposer_(*found_.space, project),
          ownWork_(workOf(project)) {}

    Improvement run(const Device& device) {
        const Program step = trainingProgram(project_, schema_);
        const int64_t batch =
            std::min(project_.training.batchSize(), dataset_.binding.split.trainingSamples());
        const bool isLong = mayRepayGpu(device, project_, dataset_.forTraining(),
                                        stepsOfRun(project_, dataset_.forTraining()));
        (isLong ? device : device.forShortJob())
            .withFallback(
                [&](const Device& chosen) {
                    chosen.verifyTraining(project_, dataset_.forTraining());
                    // With room for a design that is twice as wide.
                    runSideBySide(
                        kMostDesigns, chosen, 4 * chosen.plan(step, batch).bytes(),
                        [this] { return isOver(); },
                        [this](size_t, const Device& share, const std::function<bool()>&) { tryOne(share); });
                },
                [](const std::string&) {});
        if (found_.designs.empty() && !listener_.mustStop())
            throw Error("no design could be trained: {}", failure_);
        found_.secondsLeft = 0;
        return found_;
    }

private:
    struct Stopped : std::exception {};

    /// The project as it is gets its score, however short the time.
    bool isOver() const { return listener_.mustStop() || (steadySeconds() > deadline_ && hasBegun_); }

    /// The multiply-adds of a whole run.
    double workOf(const Project& project) const {
        return multiplyAddsOfStep(trainingProgram(project, schema_)) *
               static_cast<double>(project.training.batchSize()) *
               static_cast<double>(stepsOfRun(project, dataset_.forTraining()));
    }

    bool fitsBudget(const Project& project) {
        if (!hasBudget(project)) return true;
        const std::vector<Problem> excesses =
            excessesOf(footprintOf(project, dataset_.binding.schema), project);
        if (!excesses.empty()) {
            failure_ = "none that was drawn fits the budget.";
            // The number 1 is that of the project as it is.
            proposed_ = std::max<int64_t>(proposed_, 1);
        }
        return excesses.empty();
    }

    /// A sound design that is not far too slow for its time. None if there seem to be no more.
    std::optional<Design> propose() {
        constexpr int kMostDraws = 50;
        constexpr double kWorkASecond = 2e10;
        const std::scoped_lock lock(mutex_);
        const std::vector<Design> parents = found_.bestForEachSize();
        for (int draw = 0; draw < kMostDraws; ++draw) {
            const std::optional<Variation> variation =
                proposer_.next(parents, proposed_ <= kScatteredDesigns);
            try {
                if (variation &&
                    workOf(found_.space->projectOf(*variation)) <=
                        std::max(4 * ownWork_, kWorkASecond * seconds_ / kDesignsInTurn) &&
                    fitsBudget(found_.space->projectOf(*variation)))
                    return Design{.number = ++proposed_, .variation = *variation};
            } catch (const Error& unsound) {
                failure_ = unsound.what();
            }
        }
        return {};
    }

    void tryOne(const Device& device) {
        std::optional<Design> design = propose();
        hasBegun_ = true;
        if (!design) return;
        const Project project = found_.space->projectOf(design->variation);
        const auto onProgress = [&](double) {
            if (design->number == 1 ? listener_.mustStop() : isOver()) throw Stopped();
            if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) report();
        };
        try {
            const BriefRun run =
                trainBriefly(project, dataset_, device, seconds_ / kDesignsInTurn, onProgress);
            design->parameters = lowerNetwork(project, schema_, Mode::Training).parameters();
            design->validation = run.looks[run.bestLook].validation;
            design->wasHurried = run.wasHurried;
            record(*design, canBeJudged(run.model) ? outcomesOf(run.model, dataset_.samples, run.rows, device)
                                                   : Outcomes());
        } catch (const Stopped&) {
            return;
        } catch (const DeviceError&) {
            throw;
        } catch (const Error& error) {
            const std::scoped_lock lock(mutex_);
            failure_ = error.what();
        }
    }

    void record(const Design& design, Outcomes outcomes) {
        const std::scoped_lock lock(mutex_);
        outcomes_[design.number] = {.errors = std::move(outcomes.errors),
                                    .groups = std::move(outcomes.groups)};
        const auto beats = [&](const Design& a, const Design& b) {
            return isBetter(a.validation, b.validation, project_.training);
        };
        found_.designs.insert(std::ranges::upper_bound(found_.designs, design, beats), design);
        for (Design& other : found_.designs) {
            if (other.number > 1 && !other.lead && outcomes_.contains(1) && !outcomes_[1].errors.empty())
                other.lead = leadOf(outcomes_[other.number], outcomes_[1]);
        }
    }

    void report() {
        constexpr double kSecondsBetween = 0.25;
        const double now = steadySeconds();
        if (now < lastReport_ + kSecondsBetween) return;
        lastReport_ = now;
        found_.secondsLeft = std::max(0.0, deadline_ - now);
        listener_.onNews(found_);
    }

    const Project& project_;
    const Dataset& dataset_;
    Schema schema_;
    const ImprovementListener& listener_;
    double seconds_, deadline_, lastReport_ = 0;
    std::atomic<bool> hasBegun_ = false;

    std::mutex mutex_;
    Improvement found_;
    Proposer proposer_;
    double ownWork_;
    int64_t proposed_ = 0;
    /// By number, no more than a comparison needs.
    std::map<int64_t, Outcomes> outcomes_;
    std::string failure_ = "the time was too short.";
};

}  // namespace

std::string Design::remark() const {
    Names parts;
    if (lead)
        parts.emplace_back(*lead == Lead::Ahead    ? "clearly better"
                           : *lead == Lead::Behind ? "clearly worse"
                                                   : "within the noise");
    if (wasHurried) parts.emplace_back("cut short");
    return fmt::format("{}", fmt::join(parts, ", "));
}

std::vector<Design> Improvement::bestForEachSize() const {
    std::vector<Design> best;
    int64_t smallest = INT64_MAX;
    for (const Design& design : designs) {
        if (design.parameters < smallest || design.number == 1) best.push_back(design);
        smallest = std::min(smallest, design.parameters);
    }
    return best;
}

Improvement improve(const Project& project, const Dataset& dataset, const Device& device, double seconds,
                    const ImprovementListener& listener) {
    lowerNetwork(project, dataset.binding.schema, Mode::Training).requireSound();
    if (dataset.binding.split.validation.empty())
        throw Error("designs are ranked on the validation set, but there is none. Set data.split.validation "
                    "above 0.");
    return Improver(project, dataset, seconds, listener).run(device);
}

}  // namespace espalier
