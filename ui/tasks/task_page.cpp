#include "ui/tasks/task_page.h"

#include "core/project/network/outputs.h"

namespace espalier::ui {

Answer answerOf(const Model& model, const Predictions& predicted, int64_t row) {
    const std::vector<ModelOutput> outputs = outputsOf(model.schema);
    const auto valuesOf = [&](size_t output) {
        const Predictions& own = output == 0 ? predicted : predicted.others[output - 1];
        const size_t width = own.values.size() / own.shape[0];
        return std::span(own.values).subspan(row * width, width);
    };
    Answer all;
    for (size_t index = 0; index < outputs.size(); ++index) {
        const TargetSchema& target = *outputs[index].target;
        if (outputs[index].kind == ModelOutput::Kind::Prediction) {
            const Answer own =
                pageOf(target).answerOf(target, index == 0 ? model.threshold : std::nullopt, valuesOf(index));
            const bool needsName = !model.schema.furtherTargets.empty() && target.units().empty();
            all.words += (index == 0 ? "" : "\n") + (needsName ? text(target.name()) + ": " : "") + own.words;
            if (all.chances.empty()) all.chances = own.chances;
        }
        if (outputs[index].kind == ModelOutput::Kind::Unfamiliar && valuesOf(index).front() == 1) {
            all.isUnfamiliar = true;
            all.words = TaskPage::tr("Unfamiliar. Nearest: %1").arg(all.words);
        }
        for (size_t value = 0; outputs[index].kind == ModelOutput::Kind::Low && !target.isForecast() &&
                               value < valuesOf(index).size();
             ++value) {
            const int digits = target.needsDoubles() ? 12 : 4;
            const bool needsName = !model.schema.furtherTargets.empty() || target.hasSeveralColumns();
            all.intervals << TaskPage::tr("%1%2 interval: %3 to %4")
                                 .arg(needsName ? text(target.valueNames()[value]) + ", " : "",
                                      text(target.calibration.intervals.value().levelText()),
                                      numberText(valuesOf(index)[value], digits),
                                      numberText(valuesOf(index + 1)[value], digits));
        }
    }
    return all;
}

}  // namespace espalier::ui
