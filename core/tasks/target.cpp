#include "core/tasks/target.h"

#include <algorithm>

#include "core/tasks/task.h"

namespace espalier {

TargetSchema TargetSchema::ofClasses(Names classes) {
    const Shape shape{std::ssize(classes)};
    return {&classificationTask(), std::move(classes), shape};
}

bool TargetSchema::isUsed() const { return task->targetCells() != TargetCells::None; }

std::span<const ColumnSchema> TargetSchema::units() const {
    return task->targetCells() == TargetCells::Numeric ? std::span(columns) : std::span<const ColumnSchema>();
}

bool TargetSchema::needsDoubles() const {
    return std::ranges::any_of(units(), [](const ColumnSchema& column) {
        return !column.logarithmic &&
               (std::abs(column.origin) * kFloatRounding > kHarmlessShare * column.scale ||
                std::abs(std::log10(column.scale)) > 30);
    });
}

double TargetSchema::errorUnit() const {
    if (units().empty()) return 1;
    const ColumnSchema& widest = *std::ranges::max_element(columns, {}, &ColumnSchema::scale);
    const double size = widest.logarithmic ? std::exp(widest.origin) : widest.scale;
    return std::abs(std::log10(size)) > 9 ? size : 1;
}

Json targetJson(const TargetSchema& target) {
    return {{"task", target.task->name()},
            {"classes", target.classes},
            {"shape", target.shape},
            {"columns", columnsJson(target.columns)},
            {"field", target.field}};
}

TargetSchema readTarget(const Json& json) {
    TargetSchema target;
    target.task = findTask(json.at("task").get<std::string>());
    if (target.task == nullptr) throw Error("its task is unknown here. Install a newer Espalier.");
    json.at("classes").get_to(target.classes);
    json.at("shape").get_to(target.shape);
    target.columns = readColumns(json.at("columns"));
    target.field = json.at("field");
    return target;
}

}  // namespace espalier
