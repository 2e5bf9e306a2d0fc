#include "core/inputs/array_input.h"

#include <algorithm>
#include <numeric>

#include <fmt/ranges.h>

#include "core/inputs/input.h"

namespace espalier {

std::vector<InputPort> ArrayInput::ports(const InputSchema& input) const {
    const auto example = [this, size = elementCount(input.shape)](int64_t element, int64_t,
                                                                  RandomSequence& random) {
        if (channels.empty()) return random.normal();
        const ColumnSchema& channel = channels[element % size * std::ssize(channels) / size];
        return channel.origin + exampleOf(channel, random);
    };
    return {{.name = "values", .shape = input.shape, .feed = input.name, .example = example}};
}

Preprocessed ArrayInput::preprocess(Graph& graph, const InputSchema& input) const {
    const Tensor x = espalier::input(graph, input.name, withBatch(input.shape));
    if (channels.empty()) return {x};
    Shape shape(x.rank() - 1, 1);
    shape[0] = std::ssize(channels);
    const auto each = [&](double ColumnSchema::* member) {
        return reshape(perColumn(graph, channels, member), shape);
    };
    const Tensor present = map(Function::IsFinite, {x}), centred = x - each(&ColumnSchema::origin);
    const Tensor filled = select(present, centred, each(&ColumnSchema::fill));
    return {filled * each(&ColumnSchema::scale), std::ranges::any_of(channels, &ColumnSchema::isScaled)};
}

std::string ArrayInput::description(const InputSchema& input) const {
    return fmt::format("{} values", fmt::join(input.shape, " × "));
}

std::string ArrayInput::outline(const InputSchema& input) const {
    return "arrays of " + describe(input.shape);
}

void ArrayInput::write(Json& json) const { json["columns"] = columnsJson(channels); }

void ArrayInput::read(const Json& json) { channels = readColumns(json.at("columns")); }

std::vector<InputVariable> ArrayInput::variables(const InputSchema& input) const {
    std::vector<InputVariable> all;
    for (int64_t index = 0; input.shape.size() == 1 && index < input.shape[0]; ++index)
        all.push_back({.name = fmt::format("index {}", index),
                       .feed = input.name,
                       .position = index,
                       .stride = input.shape[0]});
    return all;
}

std::vector<int32_t> ArrayInput::variableOfFeatures(const InputSchema& input) const {
    std::vector<int32_t> indices(input.shape.size() == 1 ? input.shape[0] : 0);
    std::iota(indices.begin(), indices.end(), 0);
    return indices;
}

ChannelScaling ArrayInput::channelScaling() const {
    if (channels.empty()) return {};
    ChannelScaling scaling{{}, {}};
    for (const ColumnSchema& channel : channels) {
        scaling.mean.push_back(channel.origin);
        scaling.deviation.push_back(channel.scale > 0 ? 1 / channel.scale : 1e30);
    }
    return scaling;
}

}  // namespace espalier
