#include "core/tasks/task.h"

namespace espalier {

std::string Metric::text(double value) const {
    if (std::isnan(value)) return "–";
    return isShare ? fmt::format("{:.2f}%", 100 * value) : figureText(value);
}

const Task* findTask(std::string_view name) {
    const auto found = std::ranges::find(taskCatalogue(), name, &Task::name);
    return found == taskCatalogue().end() ? nullptr : *found;
}

const Metric* findMetric(std::string_view name) {
    for (const Task* task : taskCatalogue()) {
        const auto found = std::ranges::find(task->metrics(), name, &Metric::name);
        if (found != task->metrics().end()) return &*found;
    }
    return nullptr;
}

Names taskNames() {
    Names names;
    for (const Task* task : taskCatalogue()) {
        if (task->targetCells() != TargetCells::None) names.push_back(task->name());
    }
    return names;
}

Names metricNames() {
    Names names;
    for (const Task* task : taskCatalogue()) {
        for (const Metric& metric : task->metrics()) {
            if (std::ranges::count(names, metric.name) == 0) names.push_back(metric.name);
        }
    }
    return names;
}

}  // namespace espalier
