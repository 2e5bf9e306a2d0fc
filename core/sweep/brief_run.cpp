#include "core/sweep/brief_run.h"

#include <chrono>
#include <cmath>

#include "core/model/precomputed.h"
#include "core/project/network/frozen_prefix.h"
#include "core/train/fork.h"

namespace espalier {
namespace {

constexpr size_t kMostRowsJudged = 2000;

Split splitToJudgeOn(const Split& whole) {
    if (whole.validation.empty())
        throw Error("a design is scored on the validation set, and this data has none.");
    return {.training = whole.training,
            .validation = someOf(whole.validation, kMostRowsJudged),
            .run = whole.run};
}

class BriefTrainer {
public:
    BriefTrainer(const Project& project, const Dataset& dataset, const NamedArrays& start,
                 const Device& device, const OnProgress& onProgress)
        : split_(splitToJudgeOn(dataset.binding.split)),
          run_{.model = {project, dataset.binding.schema,
                         frozenWeightsOf(project, dataset.binding.schema, start)},
               .rows = split_.validation},
          feed_(project, {dataset.binding.schema, dataset.samples, split_}, run_.model.weights, device,
                onProgress),
          stepper_(project, feed_.data(), device.open()) {
        stepper_.startFrom(start);
    }

    BriefRun train(double seconds, const OnProgress& onProgress,
                   const std::function<void(const BriefRun&)>& onLook) {
        using Clock = std::chrono::steady_clock;
        // A slow start must not hurry a plan that fits.
        constexpr double kLeeway = 0.1;
        Clock::time_point start;
        double lookedAt = 0;
        for (double share = 0; share < 1;) {
            run_.plannedSteps = stepper_.totalSteps(run_.steps);
            const auto planned = static_cast<double>(run_.plannedSteps);
            const int64_t scheduled = run_.wasHurried ? static_cast<int64_t>(share * planned) : run_.steps;
            stepper_.take(run_.steps, stepper_.learningRate(scheduled));
            if (run_.steps++ == 0) start = Clock::now();  // The first step compiles.
            const double byTime = std::chrono::duration<double>(Clock::now() - start).count() / seconds;
            const double bySteps = static_cast<double>(run_.steps) / planned;
            run_.wasHurried = run_.wasHurried || (bySteps < 1 && byTime > std::min(1.0, bySteps + kLeeway));
            share = run_.wasHurried ? std::max(byTime, bySteps) : bySteps;
            if (onProgress) onProgress(std::min(share, 1.0));
            const bool endsEpoch = run_.steps % stepper_.stepsPerEpoch() == 0;
            if (share < 1 && !(run_.wasHurried ? share >= lookedAt + (endsEpoch ? 0.02 : 0.1) : endsEpoch))
                continue;
            lookedAt = share;
            look();
            if (onLook) onLook(run_);
            if (hasLostPatience()) break;
        }
        return std::move(run_);
    }

private:
    void look() {
        const BriefRun::Look now{
            static_cast<double>(run_.steps) / static_cast<double>(stepper_.stepsPerEpoch()),
            scoreOf(stepper_.backend().totals(), stepper_.schema()), stepper_.validate()};
        if (stepper_.backend().refusedSteps() > 0 || !std::isfinite(now.validation.loss))
            throw Error("its loss stopped being a number. Try a lower learning rate.");
        stepper_.backend().setTotals({});
        if (run_.looks.empty() ||
            isBetter(now.validation, run_.looks[run_.bestLook].validation, run_.model.project.training)) {
            run_.bestLook = run_.looks.size();
            for (auto& [name, array] : stepper_.weights()) run_.model.weights[name] = std::move(array);
        }
        run_.looks.push_back(now);
        losses_.push_back(now.validation.loss);
        stepper_.react(losses_);
    }

    bool hasLostPatience() const {
        const auto patience = static_cast<double>(run_.model.project.training.patience());
        return patience > 0 && run_.looks.back().epoch - run_.looks[run_.bestLook].epoch >= patience;
    }

    Split split_;
    BriefRun run_;
    TrainingFeed feed_;
    Stepper stepper_;

    Numbers losses_;
};

}  // namespace

BriefRun trainBriefly(const Project& project, const Dataset& dataset, const Device& device, double seconds,
                      const OnProgress& onProgress, const std::function<void(const BriefRun&)>& onLook) {
    // One member tells designs apart as well as several do.
    Project alone = project;
    alone.training.settings.erase("members");
    const auto whilePreparing = [&](double) {
        if (onProgress) onProgress(0);
    };
    return BriefTrainer(alone, dataset, startOf(alone, dataset).weights, device, whilePreparing)
        .train(seconds, onProgress, onLook);
}

}  // namespace espalier
