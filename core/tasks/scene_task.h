// What the tasks share whose target lies on its picture. They are judged on whole pictures at their own size,
// by core/analysis/scene_outcomes.h, and so have no use for what judges a row of values.
#pragma once

#include "core/tasks/task.h"

namespace espalier {

class SceneTask : public Task {
public:
    Page page() const final { return Page::Scenes; }
    TargetCells targetCells() const final { return TargetCells::Annotations; }
    bool suitsLoss(const std::string& type, const TargetSchema& /*target*/) const override {
        return type == defaultLoss();
    }
    std::string lossInsteadOf(const std::string& /*activation*/, const Shape& /*output*/,
                              const TargetSchema& /*target*/) const final {
        return defaultLoss();
    }

    Names predictionColumns(const TargetSchema& /*target*/, int64_t /*width*/) const final { refuse(); }
    PointAnswer pointAnswer(std::span<const double> /*prediction*/,
                            std::optional<double> /*threshold*/) const final {
        refuse();
    }
    void addOutcome(Outcomes& /*outcomes*/, const ScoredSample& /*sample*/,
                    const TargetSchema& /*target*/) const final {
        refuse();
    }
    std::unique_ptr<Judge> judge(const TargetSchema& /*target*/, const Outcomes& /*training*/,
                                 const Outcomes& /*held*/) const final {
        refuse();
    }
    double badness(const Outcomes& /*outcomes*/, size_t /*first*/, size_t /*count*/) const final { refuse(); }
    std::string importanceTitle() const final { refuse(); }

protected:
    /// A figure from 0 to 1, as the metric writes it.
    std::string shareText(double value) const { return metrics().front().text(value); }

private:
    [[noreturn]] void refuse() const;
};

}  // namespace espalier
