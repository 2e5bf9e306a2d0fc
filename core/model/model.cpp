#include "core/model/model.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/text.h"
#include "core/model/running.h"
#include "core/project/network/lowering.h"
#include "core/project/network/programs.h"

namespace espalier {
namespace {

std::unique_ptr<Backend> loaded(const Model& model, const std::function<Program()>& makeProgram,
                                const Samples& samples, const Rows& rows, int64_t batch,
                                const Device& device) {
    model.requireWeightsOf(makeProgram());
    std::unique_ptr<Backend> backend;
    device.forShortJob().withFallback(
        [&](const Device& chosen) {
            chosen.verify([&] {
                const int64_t count = std::min(batch, std::ssize(rows));
                return VerificationStep{makeProgram(), model.weights,
                                        copyOf(samples, {rows.begin(), rows.begin() + count})};
            });
            backend = chosen.open();
        },
        {});
    for (const auto& [name, value] : model.weights) backend->write(name, value);
    return backend;
}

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
    Predictor(const Model& model, const Samples& samples, const Device& device, const std::string& layer)
        : samples_(samples),
          target_(modelSchema(model.project, model.schema).target),
          needsDoubles_(layer.empty() && target_.needsDoubles()),
          padsBatches_(treatsSamplesApart(model.project) && samples.feedback.waves.empty()) {
        const auto makeProgram = [&] {
            return predictionProgram(model.project, schemaFor(model, samples), layer);
        };
        Program program = makeProgram();
        shape_ = program.outputs.at(kPredictionOutput).shape();
        batch_ = std::min<int64_t>(samples.count, batchFor(model, program, samples.count));
        backend_ = loaded(model, makeProgram, samples, allRows(static_cast<int32_t>(batch_)), batch_, device);
        program_.emplace(*backend_, std::move(program));
    }

    /// Whole batches, of a few megabytes in all, and few enough for progress to show.
    int64_t rowsInARun() const {
        return batch_ *
               std::clamp<int64_t>((1 << 19) / elementCount(shape_) / batch_, 1, batch_ < 256 ? 2 : 16);
    }

    Predictions operator()(Rows rows) {
        Predictions result{bindBatch(shape_, std::ssize(rows)), {}, needsDoubles_};
        const auto count = static_cast<size_t>(elementCount(result.shape));
        // A shorter batch would be compiled by itself, with its own packed weights.
        if (padsBatches_) rows.resize(roundUp(std::ssize(rows), batch_), rows.back());
        program_->runAll(samples_, rows, batch_, [&](Executable& executable, size_t) {
            executable.readOutput(kPredictionOutput, output_);
            result.values.insert(result.values.end(), output_.values.begin(), output_.values.end());
        });
        result.values.resize(count);
        for (size_t index = 0; needsDoubles_ && index < count; ++index)
            result.values[index] =
                target_.columns[index % target_.columns.size()].unscaled(result.values[index]);
        return result;
    }

private:
    const Samples& samples_;
    TargetSchema target_;
    bool needsDoubles_, padsBatches_;
    Shape shape_;
    int64_t batch_;
    std::unique_ptr<Backend> backend_;
    std::optional<BatchedProgram> program_;
    Array output_;
};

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

void Model::setThreshold(std::optional<double> value) {
    if (value && schema.target.classes.size() != 2)
        throw Error("only a model of two classes can have a threshold.");
    if (value && (*value <= 0 || *value >= 1 || std::isnan(*value)))
        throw Error("a threshold must lie between 0 and 1, which {} does not.", *value);
    threshold = value;
}

void Model::requireWeightsOf(const Program& program) const {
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
    const auto makeProgram = [&] { return evaluationProgram(model.project, schemaFor(model, samples)); };
    const std::unique_ptr<Backend> backend =
        loaded(model, makeProgram, samples, rows, model.project.training.batchSize(), device);
    BatchedProgram evaluation(*backend, makeProgram());
    return scoreOf(
        measure(*backend, evaluation, samples, rows, model.project.training.batchSize(), onProgress),
        modelSchema(model.project, model.schema));
}

void runModel(const Model& model, const MakeProgram& makeProgram, const Samples& samples, const Rows& rows,
              const Device& device, const std::function<void(Executable&, size_t)>& after) {
    const auto make = [&] { return makeProgram(model.project, schemaFor(model, samples)); };
    Program program = make();
    const int64_t batch = batchFor(model, program, std::ssize(rows));
    const std::unique_ptr<Backend> backend = loaded(model, make, samples, rows, batch, device);
    BatchedProgram(*backend, std::move(program)).runAll(samples, rows, batch, after);
}

void predictInRuns(const Model& model, const Samples& samples, const Device& device, const std::string& layer,
                   const TakePredictions& take) {
    if (!samples.feedback.waves.empty()) forecastInWaves(model, samples, device);
    Predictor predictor(model, samples, device, layer);
    for (int32_t first = 0, end = 0; first < samples.count; first = end) {
        end = static_cast<int32_t>(std::min<int64_t>(samples.count, first + predictor.rowsInARun()));
        Rows rows(end - first);
        std::iota(rows.begin(), rows.end(), first);
        Predictions run = predictor(std::move(rows));
        const int64_t width = std::ssize(run.values) / (end - first);
        for (auto unusable = samples.unusable.lower_bound(first);
             unusable != samples.unusable.lower_bound(end); ++unusable)
            std::fill_n(run.values.begin() + (unusable->first - first) * width, width, std::nan(""));
        take(first, run);
    }
}

Predictions predictExactly(const Model& model, const Samples& samples, const Device& device,
                           const std::string& layer) {
    Predictions all;
    predictInRuns(model, samples, device, layer, [&](int32_t first, const Predictions& run) {
        if (first == 0) all = {run.shape, {}, run.needDoubles};
        all.shape[0] = first + run.shape[0];
        all.values.insert(all.values.end(), run.values.begin(), run.values.end());
    });
    return all;
}

}  // namespace espalier
