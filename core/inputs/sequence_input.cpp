#include "core/inputs/sequence_input.h"

#include "core/inputs/input.h"

namespace espalier {

std::string SequenceInput::lengthFeed(const InputSchema& input) { return input.name + ".length"; }

std::vector<InputPort> SequenceInput::ports(const InputSchema& input) const {
    const int64_t steps = input.shape[0];
    return {{.name = "values",
             .shape = input.shape,
             .feed = input.name,
             .isPadded = true,
             .remark = sampleRate > 0
                           ? fmt::format(", sound from -1 to 1 at {} Hz, padded at the end", sampleRate)
                           : ", steps by channels, padded at the end",
             .example =
                 [this](int64_t element, int64_t, RandomSequence& random) {
                     if (channels.empty()) return random.normal();
                     const ColumnSchema& channel = channels[element % std::ssize(channels)];
                     return channel.origin + exampleOf(channel, random);
                 }},
            {.name = "length",
             .shape = {1},
             .feed = lengthFeed(input),
             .type = DType::Int32,
             .limit = steps + 1,
             .example = [steps](int64_t, int64_t, RandomSequence& random) {
                 return static_cast<double>(1 + random.below(steps));
             }}};
}

Preprocessed SequenceInput::preprocess(Graph& graph, const InputSchema& input) const {
    const int64_t steps = input.shape[0];
    Tensor x = espalier::input(graph, input.name, withBatch(input.shape));
    if (!channels.empty()) {
        x = select(map(Function::IsFinite, {x}), x - perColumn(graph, channels, &ColumnSchema::origin),
                   perColumn(graph, channels, &ColumnSchema::fill)) *
            perColumn(graph, channels, &ColumnSchema::scale);
    }
    const Tensor length = cast(espalier::input(graph, lengthFeed(input), {kBatch, 1}, DType::Int32));
    const Tensor mask = less(reshape(arange(x, 1), {steps, 1}),
                             reshape(clamp(length, 1, static_cast<double>(steps)), {kBatch, 1, 1}));
    return {.values = select(mask, x, scalar(x, 0)), .mask = mask};
}

std::string SequenceInput::description(const InputSchema& input) const {
    if (sampleRate > 0)
        return fmt::format("sounds of up to {:.3g} s at {} Hz",
                           static_cast<double>(input.shape[0]) / static_cast<double>(sampleRate), sampleRate);
    return fmt::format("recordings of up to {} and {}", counted(input.shape[0], "step"),
                       counted(input.shape[1], "channel"));
}

std::string SequenceInput::outline(const InputSchema& input) const {
    return sampleRate > 0 ? description(input) : "sequences of up to " + describe(input.shape);
}

void SequenceInput::write(Json& json) const {
    json.update({{"columns", columnsJson(channels)}, {"pace", pace}, {"sample_rate", sampleRate}});
}

void SequenceInput::read(const Json& json) {
    channels = readColumns(json.value("columns", Json::array()));
    pace = json.value("pace", 0.0);
    sampleRate = json.value("sample_rate", int64_t{0});
    if (sampleRate < 0 || sampleRate > 1'000'000) throw Error("its sample rate is damaged.");
}

Names SequenceInput::channelNames() const {
    Names names(channels.size());
    std::ranges::transform(channels, names.begin(), &ColumnSchema::name);
    return names;
}

std::map<std::string, std::string> SequenceInput::metadata(const InputSchema& input) const {
    if (sampleRate > 0)
        return {{"sample_rate", std::to_string(sampleRate)}, {"most_steps", std::to_string(input.shape[0])}};
    return {{"columns", compactJson(channelNames())}, {"most_steps", std::to_string(input.shape[0])}};
}

}  // namespace espalier
