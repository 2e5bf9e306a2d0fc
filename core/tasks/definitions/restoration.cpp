// The task of predicting a picture from a picture, as in denoising. Errors are in levels from 0 to 1.
#include "core/tasks/scene_task.h"

namespace espalier {
namespace {

class Restoration : public SceneTask {
public:
    std::string name() const override { return "restoration"; }
    Tensor targetInput(Graph& graph, const TargetSchema& target) const override {
        return input(graph, target.field, withBatch(target.shape));
    }
    std::string defaultLoss() const override { return regressionTask().defaultLoss(); }
    bool suitsLoss(const std::string& type, const TargetSchema& target) const override {
        return regressionTask().suitsLoss(type, target);
    }

    Tensor prediction(Tensor output, const TargetSchema& target) const override {
        return output * target.scene.value().spread + target.scene.value().origin;
    }
    std::string outputPort() const override { return "picture"; }
    std::string outputHelp() const override { return "the levels of a picture, channels first"; }

    const std::vector<Metric>& metrics() const override {
        static const std::vector<Metric> kMetrics = [] {
            Metric rmse = regressionTask().metrics().front();
            rmse.finish = [](double mean, const TargetSchema& target) {
                return std::sqrt(mean) * target.scene.value().spread;
            };
            return std::vector{rmse};
        }();
        return kMetrics;
    }

    Standing standingOf(std::span<const double> errors, const Outcomes& outcomes) const override {
        return regressionTask().standingOf(errors, outcomes);
    }

    TaskReport report(const Outcomes& outcomes, const TargetSchema& target) const override {
        if (target.scene.value().bits == 32) return {};
        const double decibels = -10 * std::log10(Mean(outcomes.errors).value);
        return {{{"psnr", decibels}}, fmt::format("PSNR {:.2f} dB, with levels from 0 to 1.", decibels)};
    }
};

}  // namespace

const Task& restorationTask() {
    static const Restoration kTask;
    return kTask;
}

}  // namespace espalier
