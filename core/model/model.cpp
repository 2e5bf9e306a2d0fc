#include "core/model/model.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/text.h"
#include "core/model/precomputed.h"
#include "core/model/running.h"
#include "core/project/network/frozen_prefix.h"
#include "core/project/network/lowering.h"
#include "core/project/network/programs.h"
#include "core/tasks/box_grid.h"

namespace espalier {
namespace {

/// Lists of indices are padded to the longest in their own file.
Schema schemaFor(const Model& model, const Samples& samples) {
    Schema schema = model.schema;
    for (InputSchema& input : schema.inputs) {
        if (input.ports().front().hasFreeLength) input.shape = {samples.field(input.name).width};
    }
    return schema;
}

/// Small samples go in larger batches than in training, as each batch has a cost of its own. The batches are
/// about equal, and even, as threads share them.
int64_t batchFor(const Model& model, const Program& program, int64_t samples) {
    constexpr int64_t kMostValues = 1 << 18, kMostSamples = 1024;
    const int64_t usual = model.project.training.batchSize();
    if (!treatsSamplesApart(model.project) || samples <= 1) return usual;
    int64_t widest = 1;
    for (NodeId id = 0; id < program.graph->size(); ++id) {
        if (const Shape& shape = (*program.graph)[id].shape; hasBatch(shape))
            widest = std::max(widest, elementCount(shape));
    }
    const int64_t most = std::max(usual, std::min(kMostSamples, kMostValues / widest));
    return std::min(most, roundUp(divideUp(samples, divideUp(samples, most)), 2));
}

class Predictor {
public:
    /// `known` is that of the `samples`, if they hold the outputs of a frozen prefix.
    Predictor(const Model& model, const Samples& samples, const Device& device, const std::string& layer,
              const Schema* known = nullptr)
        : samples_(samples),
          schema_(modelSchema(model.project, model.schema)),
          outputs_(outputsOf(schema_)),
          isOfLayer_(!layer.empty()),
          padsBatches_(treatsSamplesApart(model.project) && samples.feedback.waves.empty()) {
        const auto makeProgram = [&] {
            return model.rewritten(predictionProgram(
                model.project, known != nullptr ? *known : schemaFor(model, samples), layer));
        };
        Program program = makeProgram();
        outputs_.resize(program.outputs.size());
        batch_ = std::min<int64_t>(samples.count, batchFor(model, program, samples.count));
        backend_ = backendWith(model.weights, makeProgram, samples, allRows(static_cast<int32_t>(batch_)),
                               batch_, device);
        program_.emplace(*backend_, std::move(program));
    }

    /// Whole batches, of a few megabytes in all, and few enough for progress to show.
    int64_t rowsInARun() const {
        return batch_ * std::clamp<int64_t>((1 << 19) / elementCount(shapeOf(outputs_.front())) / batch_, 1,
                                            batch_ < 256 ? 2 : 16);
    }

    Predictions operator()(Rows rows) {
        std::vector<Predictions> all;
        all.reserve(outputs_.size());
        for (const ModelOutput& output : outputs_)
            all.push_back(
                {bindBatch(shapeOf(output), std::ssize(rows)), {}, !isOfLayer_ && output.needsDoubles()});
        // A shorter batch would be compiled by itself, with its own packed weights.
        if (padsBatches_) rows.resize(roundUp(std::ssize(rows), batch_), rows.back());
        program_->runAll(samples_, rows, batch_, [&](Executable& executable, size_t) {
            for (size_t index = 0; index < all.size(); ++index) {
                executable.readOutput(outputs_[index].key, read_);
                all[index].values.insert(all[index].values.end(), read_.values.begin(), read_.values.end());
            }
        });
        for (size_t index = 0; index < all.size(); ++index)
            finish(all[index], outputs_[index].target->columns);
        Predictions first = std::move(all.front());
        first.others.assign(std::move_iterator(all.begin() + 1), std::move_iterator(all.end()));
        return first;
    }

private:
    const Shape& shapeOf(const ModelOutput& output) const {
        return program_->program().outputs.at(output.key).shape();
    }

    static void finish(Predictions& padded, const std::vector<ColumnSchema>& columns) {
        Numbers& values = padded.values;
        values.resize(elementCount(padded.shape));
        for (size_t index = 0; padded.needDoubles && index < values.size(); ++index)
            values[index] = columns[index % columns.size()].unscaled(values[index]);
    }

    const Samples& samples_;
    Schema schema_;
    std::vector<ModelOutput> outputs_;
    bool isOfLayer_, padsBatches_;
    int64_t batch_;
    std::unique_ptr<Backend> backend_;
    std::optional<BatchedProgram> program_;
    Array read_;
};

void blank(Predictions& run, int64_t row) {
    const int64_t width = std::ssize(run.values) / run.shape[0];
    std::fill_n(run.values.begin() + row * width, width, std::nan(""));
    for (Predictions& other : run.others) blank(other, row);
}

/// A frozen body takes each text at its own length, and the head takes what it gives.
Predictions predictByLength(const Model& model, const Samples& samples, const Device& device) {
    const Rows rows = allRows(samples.count);
    const std::optional<Precomputed> known = precompute(model, samples, rows, device, {});
    return Predictor(model, known ? known->samples : samples, device, {},
                     known ? &known->schema : nullptr)(rows);
}

/// The windows of future rows are filled as they are forecast.
void forecastInWaves(const Model& model, const Samples& samples, const Device& device) {
    Predictor predictor(model, samples, device, {});
    for (const Rows& wave : samples.feedback.waves) {
        const Numbers values = predictor(wave).values;
        for (size_t index = 0, width = values.size() / wave.size(); index < wave.size(); ++index)
            samples.feedback.take(wave[index], std::span(values).subspan(index * width, width));
    }
}

}  // namespace

std::unique_ptr<Backend> backendWith(const NamedArrays& weights, const std::function<Program()>& makeProgram,
                                     const Samples& samples, const Rows& rows, int64_t batch,
                                     const Device& device) {
    const Program program = makeProgram();
    requireWeights(weights, program);
    std::unique_ptr<Backend> backend;
    device.forShortJob().withFallback(
        [&](const Device& chosen) {
            chosen.verify([&] {
                const int64_t count = std::min(batch, std::ssize(rows));
                return VerificationStep{makeProgram(), weights,
                                        copyOf(samples, {rows.begin(), rows.begin() + count})};
            });
            backend = chosen.open();
        },
        {});
    for (const auto& [name, value] : weights) {
        if (program.states.contains(name)) backend->write(name, value);
    }
    return backend;
}

void Predictions::extend(const Predictions& run) {
    if (shape.empty()) {
        *this = run;
        return;
    }
    shape[0] += run.shape[0];
    values.insert(values.end(), run.values.begin(), run.values.end());
    for (size_t index = 0; index < others.size(); ++index) others[index].extend(run.others[index]);
}

void Model::setThreshold(std::optional<double> value) {
    if (schema.target.isAnomaly()) {
        schema.target.calibration.alarm = value ? std::optional(Alarm{*value}) : std::nullopt;
        return;
    }
    const bool findsBoxes = schema.target.task == &detectionTask();
    if (value && !findsBoxes && schema.target.classes.size() != 2)
        throw Error("only a model of two classes, or one that finds boxes, can have a threshold.");
    if (value && (*value <= 0 || *value >= 1 || std::isnan(*value)))
        throw Error("a threshold must lie between 0 and 1, which {} does not.", *value);
    if (findsBoxes) {
        schema.target.calibration.leastScore = value.value_or(kFaintestScore);
    } else {
        threshold = value;
    }
}

void Model::setIntervalLevel(double level) {
    bool hasAny = false;
    const auto set = [&](TargetSchema& target) {
        if (!target.calibration.intervals) return;
        target.calibration.intervals->setLevel(level);
        hasAny = true;
    };
    set(schema.target);
    std::ranges::for_each(schema.furtherTargets, set);
    if (!hasAny)
        throw Error(
            "this model has no intervals. They need a target of numbers, and at least {} validation samples.",
            Intervals::kFewestSamples);
}

Model Model::withHeadFirst(size_t head) const {
    if (head == 0) return *this;
    Model view{project, schema, weights};
    std::swap(view.schema.target, view.schema.furtherTargets.at(head - 1));
    view.project.output.clear();
    view.project.training.settings.erase("monitor");
    return view;
}

void Model::requireWeightsOf(const Program& program) const { requireWeights(weights, program); }

void requireWeights(const NamedArrays& weights, const Program& program) {
    for (const auto& [name, spec] : program.states) {
        if (spec.role == StateSpec::Role::Optimizer) continue;
        const auto found = weights.find(name);
        if (found == weights.end() || found->second.shape != spec.shape) {
            throw Error("the model has no tensor {} of shape {}, which its network needs. It is damaged.",
                        inQuotes(name), describe(spec.shape));
        }
    }
}

Score evaluate(const Model& model, const Samples& samples, const Rows& rows, const Device& device,
               const OnProgress& onProgress) {
    const std::optional<Precomputed> known = precompute(model, samples, rows, device, onProgress);
    const Samples& fed = known ? known->samples : samples;
    const auto makeProgram = [&] {
        return model.rewritten(
            evaluationProgram(model.project, known ? known->schema : schemaFor(model, samples)));
    };
    const int64_t batch = model.project.training.batchSize();
    const std::unique_ptr<Backend> backend =
        backendWith(model.weights, makeProgram, fed, rows, batch, device);
    BatchedProgram evaluation(*backend, makeProgram());
    return scoreOf(measure(*backend, evaluation, fed, rows, batch, onProgress),
                   modelSchema(model.project, model.schema));
}

void runModel(const Model& model, const MakeProgram& makeProgram, const Samples& samples, const Rows& rows,
              const Device& device, const AfterBatch& after, const OnProgress& onProgress) {
    const std::optional<Precomputed> known = precompute(model, samples, rows, device, onProgress);
    if (!known) return runWholeModel(model, makeProgram, samples, rows, device, after);
    runWholeModel(
        model, [&](const Project& project, const Schema&) { return makeProgram(project, known->schema); },
        known->samples, rows, device, after);
}

void runWholeModel(const Model& model, const MakeProgram& makeProgram, const Samples& samples,
                   const Rows& rows, const Device& device, const AfterBatch& after) {
    const auto make = [&] { return model.rewritten(makeProgram(model.project, schemaFor(model, samples))); };
    Program program = make();
    const int64_t batch = batchFor(model, program, std::ssize(rows));
    const std::unique_ptr<Backend> backend = backendWith(model.weights, make, samples, rows, batch, device);
    BatchedProgram(*backend, std::move(program)).runAll(samples, rows, batch, after);
}

void predictRepeatedly(const Model& model, const Samples& samples, const Device& device,
                       const std::function<bool(const Predictions&)>& take) {
    for (Predictor predictor(model, samples, device, {}); take(predictor(allRows(samples.count)));) {
    }
}

void predictInRuns(const Model& model, const Samples& samples, const Device& device, const std::string& layer,
                   const TakePredictions& take) {
    if (!samples.feedback.waves.empty()) forecastInWaves(model, samples, device);
    const std::optional<FrozenPrefix> prefix =
        model.schema.hasText() ? frozenPrefixOf(model.project, model.schema) : std::nullopt;
    std::optional<Predictor> predictor;
    if (!prefix || !layer.empty()) predictor.emplace(model, samples, device, layer);
    for (int32_t first = 0, end = 0; first < samples.count; first = end) {
        constexpr int64_t kTextsInARun = 4096;
        end = static_cast<int32_t>(
            std::min<int64_t>(samples.count, first + (predictor ? predictor->rowsInARun() : kTextsInARun)));
        Rows rows(end - first);
        std::iota(rows.begin(), rows.end(), first);
        Predictions run =
            predictor ? (*predictor)(std::move(rows)) : predictByLength(model, viewOf(samples, rows), device);

        for (auto unusable = samples.unusable.lower_bound(first);
             unusable != samples.unusable.lower_bound(end); ++unusable)
            blank(run, unusable->first - first);
        take(first, run);
    }
}

Predictions predictExactly(const Model& model, const Samples& samples, const Device& device,
                           const std::string& layer) {
    Predictions all;
    predictInRuns(model, samples, device, layer, [&](int32_t, const Predictions& run) { all.extend(run); });
    return all;
}

}  // namespace espalier
