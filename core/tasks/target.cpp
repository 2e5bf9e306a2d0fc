#include "core/tasks/target.h"

#include <algorithm>

#include "core/tasks/box_grid.h"
#include "core/tasks/task.h"

namespace espalier {

TargetSchema TargetSchema::ofClasses(Names classes) {
    const Shape shape{std::ssize(classes)};
    return {&classificationTask(), std::move(classes), shape};
}

std::string TargetSchema::name() const {
    return columns.size() == 1 ? columns.front().name
           : !labels.empty()   ? "labels"
           : columns.empty()   ? field
                               : "numbers";
}

Names TargetSchema::valueNames() const {
    if (scene) return scene->classes;
    if (isAnomaly()) return {"score"};
    Names names = classes.empty() ? labels : classes;
    for (int64_t index = std::ssize(names); index < elementCount(shape); ++index)
        names.push_back(std::ssize(columns) == elementCount(shape) ? columns[index].name
                        : isForecast()                             ? fmt::format("step {}", index + 1)
                                                                   : std::to_string(index));
    return names;
}

bool TargetSchema::isRead() const { return task->targetCells() != TargetCells::None; }

bool TargetSchema::isUsed() const { return isRead() && task->targetCells() != TargetCells::Faults; }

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
    Json json{{"task", target.task->name()},
              {"classes", target.classes},
              {"shape", target.shape},
              {"columns", columnsJson(target.columns)},
              {"field", target.field}};
    if (!target.labels.empty()) json["labels"] = target.labels;
    if (target.scene) json["scene"] = sceneJson(*target.scene);
    if (target.calibration != Calibration()) json["calibration"] = calibrationJson(target.calibration);
    return json;
}

TargetSchema readTarget(const Json& json) {
    TargetSchema target;
    target.task = findTask(json.at("task").get<std::string>());
    if (target.task == nullptr) throw Error("its task is unknown here. Install a newer Espalier.");
    json.at("classes").get_to(target.classes);
    json.at("shape").get_to(target.shape);
    target.columns = readColumns(json.at("columns"));
    target.field = json.at("field");
    target.labels = json.value("labels", Names());
    if (target.task == &multilabelTask() && target.shape != Shape{std::ssize(target.labels)})
        throw Error("its list of labels is damaged.");
    if (target.task->targetCells() == TargetCells::Annotations) {
        const SceneSchema& scene = target.scene.emplace(readScene(json.at("scene")));
        if (target.shape.size() != 3 ||
            (target.task == &detectionTask() && target.shape[0] != std::ssize(scene.classes) + kBoxValues) ||
            (target.task == &segmentationTask() && (target.shape[0] != std::ssize(scene.classes) ||
                                                    scene.coding.values.size() != scene.classes.size())))
            throw Error("its list of classes is damaged.");
    }
    if (json.contains("calibration"))
        target.calibration = readCalibration(json["calibration"], elementCount(target.shape));
    return target;
}

}  // namespace espalier
