#include "core/inputs/sequence_input.h"

#include "core/inputs/input.h"

namespace espalier {

std::string SequenceInput::lengthFeed(const InputSchema& input) { return input.name + ".length"; }

std::vector<InputPort> SequenceInput::ports(const InputSchema& input) const {
    const int64_t steps = input.shape[0];
    return {{.name = "values",
             .shape = input.shape,
             .feed = input.name,
             .remark = ", padded at the end",
             .example = [](int64_t, int64_t, RandomSequence& random) { return random.normal(); }},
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
    const Tensor x = espalier::input(graph, input.name, withBatch(input.shape));
    const Tensor length = cast(espalier::input(graph, lengthFeed(input), {kBatch, 1}, DType::Int32));
    const Tensor mask = less(reshape(arange(x, 1), {steps, 1}),
                             reshape(clamp(length, 1, static_cast<double>(steps)), {kBatch, 1, 1}));
    return {.values = select(mask, x, scalar(x, 0)), .mask = mask};
}

std::string SequenceInput::description(const InputSchema& input) const {
    return fmt::format("up to {} of {}", counted(input.shape[0], "step"), counted(input.shape[1], "value"));
}

std::string SequenceInput::outline(const InputSchema& input) const {
    return "sequences of up to " + describe(input.shape);
}

}  // namespace espalier
