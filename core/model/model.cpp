#include "core/model/model.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/model/running.h"
#include "core/project/network/lowering.h"
#include "core/project/network/programs.h"

namespace espalier {
namespace {

std::unique_ptr<Backend> loaded(const Model& model, const std::function<Program()>& makeProgram,
                                const Samples& samples, const Rows& rows, const Device& device) {
    model.requireWeightsOf(makeProgram());
    std::unique_ptr<Backend> backend;
    device.forShortJob().withFallback(
        [&](const Device& chosen) {
            chosen.verify([&] {
                const int64_t count = std::min(model.project.training.batchSize(), std::ssize(rows));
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
    const std::unique_ptr<Backend> backend = loaded(model, makeProgram, samples, rows, device);
    BatchedProgram evaluation(*backend, makeProgram());
    return scoreOf(
        measure(*backend, evaluation, samples, rows, model.project.training.batchSize(), onProgress),
        modelSchema(model.project, model.schema));
}

void runModel(const Model& model, const MakeProgram& makeProgram, const Samples& samples, const Rows& rows,
              const Device& device, const std::function<void(Executable&, size_t)>& after) {
    const auto make = [&] { return makeProgram(model.project, schemaFor(model, samples)); };
    const std::unique_ptr<Backend> backend = loaded(model, make, samples, rows, device);
    BatchedProgram(*backend, make()).runAll(samples, rows, model.project.training.batchSize(), after);
}

Predictions predictExactly(const Model& model, const Samples& samples, const Device& device,
                           const std::string& layer) {
    // The windows of future rows are filled as they are forecast.
    if (!layer.empty() && !samples.feedback.waves.empty()) predictExactly(model, samples, device);
    const auto makeProgram = [&] {
        return predictionProgram(model.project, schemaFor(model, samples), layer);
    };
    const Rows all = allRows(samples.count);
    const std::unique_ptr<Backend> backend = loaded(model, makeProgram, samples, all, device);
    BatchedProgram program(*backend, makeProgram());
    const TargetSchema target = modelSchema(model.project, model.schema).target;
    Predictions result{bindBatch(program.program().outputs.at(kPredictionOutput).shape(), samples.count),
                       {},
                       layer.empty() && target.needsDoubles()};
    result.values.resize(elementCount(result.shape));
    const size_t width = result.values.size() / samples.count;
    const auto valuesOf = [&](int32_t row) { return std::span(result.values).subspan(row * width, width); };
    const auto run = [&](const Rows& rows) {
        program.runAll(samples, rows, model.project.training.batchSize(),
                       [&](Executable& executable, size_t done) {
                           const std::vector<float> values = executable.output(kPredictionOutput).values;
                           const size_t first = done - values.size() / width;
                           for (size_t index = 0; index < values.size(); ++index) {
                               valuesOf(rows[first + index / width])[index % width] =
                                   result.needDoubles
                                       ? target.columns[index % target.columns.size()].unscaled(values[index])
                                       : values[index];
                           }
                       });
    };
    for (const Rows& wave : layer.empty() ? std::span(samples.feedback.waves) : std::span<const Rows>()) {
        run(wave);
        for (const int32_t row : wave) samples.feedback.take(row, valuesOf(row));
    }
    run(all);
    for (const auto& [row, reason] : samples.unusable) std::ranges::fill(valuesOf(row), std::nan(""));
    return result;
}

}  // namespace espalier
