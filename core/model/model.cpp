#include "core/model/model.h"

#include <algorithm>
#include <cmath>

#include "core/layers/wording.h"
#include "core/model/running.h"
#include "core/project/programs.h"

namespace espalier {
namespace {

std::unique_ptr<Backend> loaded(const Model& model, const std::function<Program()>& makeProgram,
                                const Samples& samples, const Rows& rows, const Device& device) {
    model.requireWeightsOf(makeProgram());
    std::unique_ptr<Backend> backend;
    device.forShortJob().withFallback(
        [&](const Device& chosen) {
            chosen.verify([&] { return TrialStep{makeProgram(), model.weights, samples, rows}; });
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
        if (input.kind == InputSchema::Kind::Indices) input.shape = {samples.field(input.name).width};
    }
    return schema;
}

}  // namespace

void Model::setThreshold(std::optional<double> value) {
    if (value && (!schema.target.isClass() || schema.target.classes.size() != 2))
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
    return measure(*backend, evaluation, model.schema, samples, rows, model.project.training.batchSize(),
                   onProgress);
}

void runModel(const Model& model, const MakeProgram& makeProgram, const Samples& samples, const Rows& rows,
              const Device& device, const std::function<void(Executable&, size_t)>& after) {
    const auto make = [&] { return makeProgram(model.project, schemaFor(model, samples)); };
    const std::unique_ptr<Backend> backend = loaded(model, make, samples, rows, device);
    BatchedProgram(*backend, make()).runAll(samples, rows, model.project.training.batchSize(), after);
}

Array predict(const Model& model, const Samples& samples, const Device& device, const std::string& layer) {
    Array result;
    const auto makeProgram = [&](const Project& project, const Schema& schema) {
        Program program = predictionProgram(project, schema, layer);
        result.shape = bindBatch(program.outputs.at(kPredictionOutput).shape(), samples.count);
        return program;
    };
    runModel(model, makeProgram, samples, allRows(samples.count), device,
             [&](Executable& executable, size_t) {
                 const std::vector<float> values = executable.output(kPredictionOutput).values;
                 result.values.insert(result.values.end(), values.begin(), values.end());
             });
    const int64_t width = elementCount(result.shape) / samples.count;
    for (const auto& [row, reason] : samples.unusable)
        std::fill_n(result.values.begin() + row * width, width, std::nanf(""));
    return result;
}

}  // namespace espalier
