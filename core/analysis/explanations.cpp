#include "core/analysis/explanations.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/outcomes.h"
#include "core/analysis/some_rows.h"
#include "core/base/moments.h"
#include "core/base/random.h"
#include "core/graph/gradient.h"
#include "core/graph/ops.h"
#include "core/model/running.h"
#include "core/project/network/lowering.h"

namespace espalier {
namespace {

constexpr int64_t kMostRows = 2000, kShuffles = 5;
constexpr const char* kSlopes = "slopes";

/// Gives each sample the column of the sample at its index in `donors`.
void transplant(const Samples& from, Samples& to, const InputVariable& variable, const Rows& donors) {
    const Field& source = from.field(variable.feed);
    const auto copy = [&]<class Values>(Values& values) {
        for (int64_t row = 0; row < std::ssize(donors); ++row) {
            for (int64_t index = variable.position; index < source.width; index += variable.stride)
                values[row * source.width + index] =
                    std::get<Values>(source.values)[donors[row] * source.width + index];
        }
    };
    auto& values = to.field(variable.feed).values;
    std::holds_alternative<Field::Reals>(values) ? copy(std::get<Field::Reals>(values))
                                                 : copy(std::get<Field::Indices>(values));
}

Program slopesProgram(const Project& project, const Schema& schema) {
    LoweredNetwork network = lowerNetwork(project, schema, Mode::Inference);
    network.requireSound();
    const Tensor scores = schema.task().explained(network.head().output);
    const InputSchema& picture = schema.inputs.front();
    const Tensor pixels = input(*network.program.graph, picture.name, withBatch(picture.shape));
    const Tensor slopes = gradients(sumAll(scores), {pixels}).front();
    if (!slopes)
        throw Error("this network's output does not change smoothly with its input, so it has no saliency.");
    network.program.outputs[kSlopes] = reduce(Reduction::Max, abs(slopes), {1});
    return std::move(network.program);
}

}  // namespace

bool hasColumns(const Schema& schema) {
    return schema.inputs.size() == 1 && !schema.inputs.front().variables().empty();
}

std::vector<Importance> permutationImportance(const Model& model, const Dataset& dataset,
                                              const Device& device, const OnProgress& onProgress) {
    if (!hasColumns(model.schema) || !model.schema.target.isUsed())
        throw Error("columns can be ranked only for a network that predicts a target from a table, or from "
                    "arrays with one axis.");
    if (dataset.binding.split.validation.empty())
        throw Error("this run has no validation set to rank the columns on.");
    const Rows rows = someValidationRows(dataset.binding.split, kMostRows);
    const auto count = std::ssize(rows);
    // All the shuffles of a column go through the network at once.
    Rows repeated, donors;
    RandomSequence random(1);
    for (int64_t shuffle = 0; shuffle < kShuffles; ++shuffle) {
        Rows order = allRows(static_cast<int32_t>(count));
        random.shuffle(order);
        repeated.insert(repeated.end(), rows.begin(), rows.end());
        donors.insert(donors.end(), order.begin(), order.end());
    }
    const Samples intact = copyOf(dataset.samples, repeated);
    const Rows all = allRows(intact.count);
    Model batched = model;
    batched.project.training.settings["batch_size"] = int64_t{256};
    const auto badnessOf = [&](const Outcomes& outcomes, int64_t shuffle) {
        return model.schema.task().badness(outcomes, shuffle * count, count);
    };
    const double usual = badnessOf(outcomesOf(batched, intact, all, device), 0);

    Samples shuffled = intact;
    std::vector<Importance> ranking;
    const std::vector<InputVariable> variables = model.schema.inputs.front().variables();
    for (const InputVariable& variable : variables) {
        if (onProgress)
            onProgress(static_cast<double>(ranking.size()) / static_cast<double>(variables.size()));
        transplant(intact, shuffled, variable, donors);
        const Outcomes outcomes = outcomesOf(batched, shuffled, all, device);
        transplant(intact, shuffled, variable, all);
        RunningMoments costs;
        for (int64_t shuffle = 0; shuffle < kShuffles; ++shuffle)
            costs.add(badnessOf(outcomes, shuffle) - usual);
        ranking.push_back({variable.name, costs.moments().mean, costs.moments().deviation});
    }
    std::ranges::stable_sort(ranking, std::greater(), &Importance::cost);
    return ranking;
}

std::vector<Array> saliencyOf(const Model& model, const Samples& samples, const Rows& rows,
                              const Device& device) {
    if (!model.schema.hasPictures()) throw Error("only pictures have a saliency.");
    const Shape& shape = model.schema.inputs.front().shape;
    std::vector<Array> maps;
    runModel(model, slopesProgram, samples, rows, device, [&](Executable& executable, size_t done) {
        const std::vector<float> slopes = executable.output(kSlopes).values;
        for (auto first = slopes.begin(); maps.size() < done; first += shape[1] * shape[2])
            maps.push_back({{shape[1], shape[2]}, {first, first + shape[1] * shape[2]}});
    });
    return maps;
}

}  // namespace espalier
