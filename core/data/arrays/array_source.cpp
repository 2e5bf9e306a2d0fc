// Arrays as a source of samples. Rows of numbers become a table; samples with more axes are images or
// signals.
#include <algorithm>
#include <set>

#include "core/base/parallel.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/data/arrays/array_choice.h"
#include "core/data/data_kind.h"
#include "core/data/images/idx_files.h"
#include "core/data/labelled_source.h"
#include "core/data/scenes/array_scenes.h"
#include "core/data/scenes/scene_stages.h"
#include "core/data/table/files/records.h"

namespace espalier {
namespace {

using ElementKind = StoredArray::Kind;

int64_t widthOf(const StoredArray& array) { return elementCount(array.shape) / array.shape[0]; }

/// Returns the indices of the new columns.
std::vector<size_t> addColumns(Table& table, const StoredArray& array,
                               const std::function<std::string(int64_t)>& nameOf) {
    const int64_t width = widthOf(array);
    if (width > static_cast<int64_t>(kMostColumns))
        throw Error("an array has {}, and the limit is {}.", counted(width, "column"), kMostColumns);
    std::vector<size_t> indices;
    for (int64_t column = 0; column < width; ++column) {
        indices.push_back(table.columns.size());
        table.columns.emplace_back().name = nameOf(column);
    }
    for (int64_t index = 0, count = elementCount(array.shape); index < count; ++index) {
        Column& column = table.columns[indices[index % width]];
        array.kind == ElementKind::Text ? column.append(array.texts[index])
                                        : column.appendNumber(array.numberAt(index));
    }
    return indices;
}

/// Rows with a single 1 among zeros are classes.
StoredArray withoutOneHot(StoredArray targets) {
    const int64_t width = widthOf(targets);
    if (width < 2 || targets.kind == ElementKind::Text) return targets;
    StoredArray classes{.shape = {targets.shape[0]}, .kind = ElementKind::Text};
    for (int64_t row = 0; row < targets.shape[0]; ++row) {
        for (int64_t column = 0; column < width; ++column) {
            const double value = targets.numberAt(row * width + column);
            if (value == 0) continue;
            if (value != 1 || std::ssize(classes.texts) > row) return targets;
            classes.texts.push_back(std::to_string(column));
        }
        if (std::ssize(classes.texts) == row) return targets;
    }
    return classes;
}

/// Names the columns as the model does, if there is one. The reading is told when they are classes.
std::vector<size_t> addTargets(Table& table, ChosenArrays& chosen, Reading& reading) {
    StoredArray targets = std::move(*chosen.targets);
    if (widthOf(targets) != targets.shape.back() && widthOf(targets) > 1)
        throw Error("the targets {} are {}, but a sample's target must be a label, a row of numbers, or a "
                    "mask of its picture's size.",
                    inQuotes(chosen.targetName), describe(targets.shape));
    const Task* task = reading.known != nullptr ? reading.known->target.task : reading.spec.task();
    const bool wantsNumbers = task != nullptr && task->targetCells() != TargetCells::Labels;
    const int64_t width = widthOf(targets);
    if (!wantsNumbers) targets = withoutOneHot(std::move(targets));
    if (widthOf(targets) < width) reading.spec.settings["task"] = classificationTask().name();
    const std::vector<ColumnSchema> known = reading.known != nullptr && reading.known->furtherTargets.empty()
                                                ? reading.known->target.columns
                                                : std::vector<ColumnSchema>();
    return addColumns(table, targets, [&](int64_t column) {
        if (std::ssize(known) == widthOf(targets)) return known[column].name;
        return widthOf(targets) == 1 ? chosen.targetName
                                     : fmt::format("{}_{}", chosen.targetName, column + 1);
    });
}

void describeChoice(const ChosenArrays& chosen, DataSummary& summary) {
    summary.input = chosen.inputName;
    summary.targetArray = chosen.targetName;
    summary.arrays = chosen.allNames;
}

/// For arrays that hold no scenes.
void refuseTaskOfScenes(const Reading& reading) {
    if (const Task* task = reading.spec.task();
        task != nullptr && task->targetCells() == TargetCells::Annotations)
        throw Error("the task {} needs pictures, and these arrays hold none. Choose another task.",
                    task->name());
}

class RowsSource : public Source {
public:
    RowsSource(ChosenArrays chosen, Reading reading) {
        refuseTaskOfScenes(reading);
        Table table{.parts = std::move(chosen.parts)};
        addColumns(table, std::exchange(chosen.inputs, {}),
                   [](int64_t column) { return std::to_string(column + 1); });
        if (reading.known != nullptr) requireKnownWidth(table, reading);
        if (chosen.targets) {
            reading.spec.targets.clear();
            for (const size_t index : addTargets(table, chosen, reading))
                reading.spec.targets.push_back(table.columns[index].name);
        } else if (reading.spec.targets.empty() && reading.spec.task() != &anomalyTask()) {
            table.notes.push_back(
                {Problem::Severity::Note, "There is no array of targets, so the last column is the target."});
        }
        chosen_ = std::move(chosen);
        rows_ = sourceOf(std::move(table), reading);
    }

    Study study() override {
        Study study = rows_->study();
        describeChoice(chosen_, study.summary);
        return study;
    }
    Schema fit(const Rows& training) const override { return rows_->fit(training); }
    uint64_t fingerprint() const override { return rows_->fingerprint(); }
    Samples encode(const Schema& schema, bool withTarget) override {
        return rows_->encode(schema, withTarget);
    }
    std::shared_ptr<const Table> table() const override { return rows_->table(); }

private:
    /// Columns have no names of their own, so one too many may mean that all have moved.
    static void requireKnownWidth(const Table& table, const Reading& reading) {
        std::set<std::string> expected;
        for (const ColumnSchema& column : reading.known->inputs.front().as<TableInput>().columns)
            expected.insert(column.name);
        for (const ColumnSchema& column : reading.known->target.columns) expected.insert(column.name);
        for (const auto& [name, choices] : reading.spec.columns) expected.insert(name);
        const size_t inputs = reading.known->inputs.front().as<TableInput>().columns.size();
        if (reading.isOwn || (table.columns.size() >= inputs && expected.contains(table.columns.back().name)))
            return;
        throw Error("its samples are rows of {}, which is not what the model was trained on.",
                    counted(std::ssize(table.columns), "value"));
    }

    ChosenArrays chosen_;
    std::unique_ptr<Source> rows_;
};

/// "first", "last" or "none", for samples of at least two axes.
std::string channelsOf(const StoredArray& inputs, const Reading& reading) {
    const std::string_view chosen = reading.spec.options().word("channels");
    if (chosen != "auto") return std::string(chosen);
    const int64_t first = inputs.shape[1];
    const int64_t last = inputs.shape.back();
    if (inputs.shape.size() == 3 && std::min(first, last) > 4 && (inputs.holdsBytes() || first == last))
        return "none";
    return last < first ? "last" : "first";
}

/// Whether the values are levels from 0 to 255. A mask of 0 and 1 is not, in whichever type it is stored.
bool holdsLevels(const StoredArray& inputs, const Schema* known) {
    const auto isMask = [&] {
        for (int64_t index = 0, count = elementCount(inputs.shape); index < count; ++index) {
            if (const double value = inputs.numberAt(index); value != 0 && value != 1) return false;
        }
        return true;
    };
    if (known == nullptr) return inputs.holdsBytes() && !isMask();
    const auto* image = std::get_if<ImageInput>(&known->inputs.front().definition);
    if (image == nullptr) return false;
    // Stored models exist that learnt masks as the levels 0 and 1. Unscaled ones cannot be told from others.
    constexpr double kOneLevel = 1.0 / 255;
    if (image->mean <= kOneLevel && image->deviation <= kOneLevel && isMask()) return true;
    return inputs.holdsBytes() && (!inputs.boolean || (image->mean == 0 && image->deviation == 1));
}

class GridSource : public LabelledSource {
public:
    GridSource(ChosenArrays chosen, const Reading& reading)
        : LabelledSource(reading), channels_(channelsOf(chosen.inputs, reading)) {
        StoredArray inputs = std::exchange(chosen.inputs, {});
        if (inputs.kind == ElementKind::Text)
            throw Error("the array {} holds text, but inputs must be numbers.", inQuotes(chosen.inputName));
        count_ = static_cast<int32_t>(inputs.shape[0]);
        takeInputs(inputs);
        table_->contents = keys_;
        wereBytes_ = inputs.holdsBytes();
        table_->parts = std::move(chosen.parts);
        if (shape_.size() == 3) {
            scenes_ = scenesInArrays(values_, shape_, chosen.targets, reading_);
        } else {
            refuseTaskOfScenes(reading);
        }
        if (scenes_) {
            Column& indices = table_->columns.emplace_back();
            for (int32_t row = 0; row < count_; ++row) indices.appendNumber(row);
        } else if (chosen.targets) {
            targetColumns_ = addTargets(*table_, chosen, reading_);
        }
        whyUnlabelled_ = fmt::format(
            "{} has no array of targets for {}. Name one (--target), or save it beside it as y.npy.",
            named(reading.path), inQuotes(chosen.inputName));
        chosen_ = std::move(chosen);
    }

    Study study() override {
        if (const std::string why = scenes_ ? whyUnlearnable(*scenes_) : ""; !why.empty())
            throw Error("{}: {}", named(reading_.path), why);
        Study study = scenes_ ? studyScenes(*scenes_, *table_, keys_, reading_)
                              : studyLabels(allRows(count_), [&](int32_t row) { return keys_[row]; });
        describeChoice(chosen_, study.summary);
        study.summary.found["channels"] = channels_;
        return study;
    }

    Schema fit(const Rows& training) const override {
        InputSchema input{kMainInput, shape_};
        if (scenes_ || std::holds_alternative<Field::Pixels>(values_.values)) {
            input.definition = fitBrightness(scenes_ ? scenes_->overview : values_, reading_.spec, training);
        } else {
            input.definition = fitChannels(someOf(training, 5000));
        }
        return scenes_ ? fitScenes(*scenes_, input, training) : withLabelsFitted(input, training);
    }

    Samples encode(const Schema& schema, bool withTarget) override {
        const InputSchema& input = schema.inputs.front();
        if (scenes_ ? input.shape[0] != shape_[0] : input.shape != shape_) {
            throw Error("{} holds samples of {}, with their channels put first, but the model takes {}.",
                        named(reading_.path), describe(shape_), describe(input.shape));
        }
        if (!scenes_) requireKnownRange(input);
        if (scenes_ && !reading_.isOwn) requireLikeLevels(*scenes_, input.as<ImageInput>());
        Samples samples{.count = count_, .contentKeys = keys_};
        samples.fields.push_back(scenes_ ? scenes_->overview : std::move(values_));
        if (scenes_) encodeScenes(*scenes_, schema, withTarget, *table_, reading_, samples);
        if (withTarget && !scenes_) encodeLabels(schema, allRows(count_), samples);
        return samples;
    }

    uint64_t fingerprint() const override {
        uint64_t hash = scenes_ ? scenes_->stamp : table_->hash();
        for (const uint64_t key : keys_) hash = mix(hash, key);
        return hash;
    }

private:
    template <class T>
    std::vector<T> channelsFirst(const StoredArray& inputs) {
        const int64_t width = elementCount(shape_);
        const int64_t channels = channels_ == "last" ? shape_[0] : 1, area = width / channels;
        constexpr int64_t kValuesAtOnce = 1 << 12;
        const int64_t pixelsAtOnce = divideUp(kValuesAtOnce, channels),
                      rowsAtOnce = divideUp(kValuesAtOnce, width);
        std::vector<T> values(count_ * width);
        keys_.resize(count_);
        const auto takeSample = [&](int64_t row, Numbers& numbers) {
            T* const sample = &values[row * width];
            for (int64_t first = 0; first < area; first += pixelsAtOnce) {
                const int64_t pixels = std::min(pixelsAtOnce, area - first);
                numbers.resize(pixels * channels);
                inputs.readNumbers(row * width + first * channels, numbers);
                if (std::ranges::any_of(
                        numbers, [](double value) { return std::abs(value) > 1e37 && std::isfinite(value); }))
                    throw Error("sample {} has a value too large for 32-bit arithmetic. Rescale the array.",
                                row);
                for (int64_t channel = 0; channel < channels; ++channel) {
                    for (int64_t pixel = 0; pixel < pixels; ++pixel)
                        sample[channel * area + first + pixel] =
                            static_cast<T>(numbers[pixel * channels + channel]);
                }
            }
            keys_[row] = hashBytes({reinterpret_cast<const char*>(sample), width * sizeof(T)});
        };
        forEachInParallel(divideUp(count_, rowsAtOnce), [&](int64_t share) {
            Numbers numbers;
            for (int64_t row = share * rowsAtOnce; row < std::min<int64_t>(count_, (share + 1) * rowsAtOnce);
                 ++row)
                takeSample(row, numbers);
        });
        return values;
    }

    void takeInputs(const StoredArray& inputs) {
        shape_.assign(inputs.shape.begin() + 1, inputs.shape.end());
        if (channels_ == "last") std::rotate(shape_.begin(), shape_.end() - 1, shape_.end());
        if (channels_ == "none") shape_.insert(shape_.begin(), 1);
        values_ = {kMainInput, elementCount(shape_)};
        if (shape_.size() == 3 && holdsLevels(inputs, reading_.known)) {
            values_.values = std::make_shared<const std::vector<uint8_t>>(channelsFirst<uint8_t>(inputs));
        } else {
            values_.values = channelsFirst<float>(inputs);
        }
    }

    ArrayInput fitChannels(const Rows& rows) const {
        ArrayInput array;
        const auto& values = std::get<Field::Reals>(values_.values);
        const int64_t area = values_.width / shape_[0];
        for (int64_t channel = 0; channel < shape_[0]; ++channel) {
            RunningMoments running;
            for (const int32_t row : rows) {
                for (const float value :
                     std::span(values).subspan(row * values_.width + channel * area, area))
                    running.add(value);
            }
            const Moments moments = running.moments();
            if (reading_.spec.options().word("scaling") == "none") {
                array.channels.push_back({.fill = moments.mean});
            } else {
                array.channels.push_back(
                    {.origin = moments.mean, .scale = moments.deviation > 1e-35 ? 1 / moments.deviation : 0});
            }
        }
        return array;
    }

    /// Levels up to 255 would be far too bright for a model that knows 0 to 1.
    void requireKnownRange(const InputSchema& input) const {
        const auto* reals = std::get_if<Field::Reals>(&values_.values);
        const auto wasNarrow = [](const ColumnSchema& channel) {
            return std::abs(channel.origin + channel.fill) <= 1 && channel.scale >= 1;
        };
        const auto* array = std::get_if<ArrayInput>(&input.definition);
        if (!reading_.isOwn && wereBytes_ && array != nullptr && !array->channels.empty() &&
            std::ranges::all_of(array->channels, wasNarrow) && std::ranges::max(*reals) > 10)
            throw Error("{} holds bytes, but the model was trained on small numbers. Scale it as the "
                        "training array was.",
                        named(reading_.path));
        if (array != nullptr || reals == nullptr) return;
        if (std::ranges::all_of(*reals, [](float value) { return value >= 0 && value <= 1; })) return;
        throw Error("{}: the model was trained on bytes, so give it bytes (uint8), or numbers from 0 to 1.",
                    named(reading_.path));
    }

    bool wereBytes_ = false;
    std::string channels_;
    ChosenArrays chosen_;
    int32_t count_ = 0;
    Shape shape_;
    Field values_;
    std::vector<uint64_t> keys_;
    std::optional<Scenes> scenes_;
};

std::unique_ptr<Source> openArrays(const Reading& reading) {
    ChosenArrays chosen = chooseArrays(reading);
    return at(named(reading.path), [&]() -> std::unique_ptr<Source> {
        if (chosen.inputs.shape.size() <= 2) return std::make_unique<RowsSource>(std::move(chosen), reading);
        return std::make_unique<GridSource>(std::move(chosen), reading);
    });
}

}  // namespace

DataKind arraysKind() {
    const auto recognise = [](const Path& path, std::string_view templateName) {
        return !holdsIdx(path) && holdsArrays(path) ? std::optional(specForRows("arrays", path, templateName))
                                                    : std::nullopt;
    };
    return {.type = "arrays", .recognise = recognise, .open = openArrays};
}

}  // namespace espalier
