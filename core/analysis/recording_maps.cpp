#include "core/analysis/recording_maps.h"

#include <algorithm>

#include "core/base/moments.h"
#include "core/graph/gradient.h"
#include "core/graph/ops.h"
#include "core/model/running.h"
#include "core/project/network/lowering.h"

namespace espalier {
namespace {

constexpr const char* kEffects = "effects";

Program effectsProgram(const Project& project, const Schema& schema) {
    LoweredNetwork network = lowerNetwork(project, schema, Mode::Inference);
    network.requireSound();
    const Tensor x = schema.inputs.front().preprocess(*network.program.graph).values;
    const Tensor slopes = gradients(sumAll(schema.task().explained(network.head().output)), {x}).front();
    if (!slopes)
        throw Error("this network's output does not change smoothly with its input, so it has no map.");
    network.program.outputs[kEffects] = slopes * x;
    return std::move(network.program);
}

}  // namespace

std::vector<Array> recordingMaps(const Model& model, const Samples& samples, const Rows& rows,
                                 const Device& device, const OnProgress& onProgress) {
    const InputSchema& input = model.schema.inputs.front();
    const auto& lengths = std::get<Field::Indices>(samples.field(SequenceInput::lengthFeed(input)).values);
    std::vector<Array> maps;
    runWholeModel(model, effectsProgram, samples, rows, device, [&](Executable& executable, size_t done) {
        const std::vector<float> values = executable.output(kEffects).values;
        for (auto first = values.begin(); maps.size() < done; first += elementCount(input.shape)) {
            const int64_t length = lengths[rows[maps.size()]];
            maps.push_back({{length, input.shape[1]}, {first, first + length * input.shape[1]}});
        }
        if (onProgress) onProgress(static_cast<double>(done) / static_cast<double>(rows.size()));
    });
    return maps;
}

std::vector<Importance> channelShares(const std::vector<Array>& maps, const Schema& schema) {
    const Names names = schema.inputs.front().as<SequenceInput>().channelNames();
    std::vector<RunningMoments> shares(names.size());
    for (const Array& map : maps) {
        Numbers sizes(names.size());
        for (size_t cell = 0; cell < map.values.size(); ++cell)
            sizes[cell % names.size()] += std::abs(map.values[cell]);
        const double total = std::reduce(sizes.begin(), sizes.end());
        for (size_t channel = 0; channel < names.size(); ++channel)
            shares[channel].add(sizes[channel] / total);
    }
    std::vector<Importance> ranking(names.size());
    for (size_t channel = 0; channel < names.size(); ++channel)
        ranking[channel] = {names[channel], shares[channel].moments().mean,
                            shares[channel].moments().deviation};
    std::ranges::stable_sort(ranking, std::greater(), &Importance::cost);
    return ranking;
}

}  // namespace espalier
