// What a network is to predict, and by which task. It is fitted on training samples, and is part of the
// model.
#pragma once

#include <span>

#include "core/inputs/column.h"
#include "core/tasks/calibration.h"
#include "core/tasks/scene.h"

namespace espalier {

class Task;
const Task& classificationTask();
const Task& regressionTask();
const Task& multilabelTask();
const Task& segmentationTask();
const Task& detectionTask();
const Task& restorationTask();
const Task& forecastTask();
const Task& anomalyTask();
/// For a network that reads no target, such as an autoencoder. Its output is its prediction.
const Task& reconstructionTask();

/// The name under which a loss, or any layer, reads the first target.
constexpr std::string_view kTargetField = "target";

struct TargetSchema {
    const Task* task = &regressionTask();
    /// The names that predictions are given in, for a task that has some.
    Names classes;
    /// Of the network's output for one sample. Empty if the data has no target.
    Shape shape;
    /// The table columns that it comes from, if any.
    std::vector<ColumnSchema> columns;
    /// Its field among the samples. That of a further head is "target.NAME".
    std::string field{kTargetField};
    /// For a task in which a sample may have any number of them. They come from one column of tags, or from a
    /// column each.
    Names labels;
    Calibration calibration;
    /// For a target that lies on its picture.
    std::optional<SceneSchema> scene;

    static TargetSchema ofClasses(Names classes);

    /// Of its column, or of what its columns are. It tells one head from another.
    std::string name() const;
    /// One for each value of a prediction: classes, labels or columns.
    Names valueNames() const;
    /// Of a whole sample, of its pixels or of its boxes. Empty if it has none.
    const Names& classNames() const { return scene ? scene->classes : classes; }
    /// What "auto" stands for in a layer: the values of a prediction, or those at each place of a picture.
    int64_t width() const { return scene ? shape.front() : elementCount(shape); }
    /// False if the network never reads it.
    bool isUsed() const;
    /// False if samples come without it.
    bool isRead() const;
    bool isForecast() const { return task == &forecastTask(); }
    bool isAnomaly() const { return task == &anomalyTask(); }
    /// They may then be in different units.
    bool hasSeveralColumns() const { return units().size() > 1; }
    /// Whether floats cannot hold its values. The task's prediction then leaves them as the network learns
    /// them.
    bool needsDoubles() const;
    /// That of the squared errors that programs add up, which would else overflow or vanish in floats.
    double errorUnit() const;
    /// The columns whose origin and scale take the network's output to the user's unit. May be empty.
    std::span<const ColumnSchema> units() const;
    bool operator==(const TargetSchema&) const = default;
};

Json targetJson(const TargetSchema& target);
TargetSchema readTarget(const Json& json);

}  // namespace espalier
