#include "core/inputs/index_input.h"

#include <algorithm>

#include "core/inputs/input.h"

namespace espalier {

std::string IndexInput::valuesFeed(const InputSchema& input) { return input.name + ".values"; }

std::vector<InputPort> IndexInput::ports(const InputSchema& input) const {
    const auto index = [this, isList = elementCount(input.shape) > 1](int64_t element, int64_t count,
                                                                      RandomSequence& random) {
        return isList && element + 1 == count
                   ? -1.0
                   : static_cast<double>(random.below(std::max<int64_t>(features, 1)));
    };
    std::vector<InputPort> all{{.name = "indices",
                                .shape = input.shape,
                                .feed = input.name,
                                .type = DType::Int32,
                                .limit = features,
                                .hasFreeLength = valued,
                                .remark = ", padded with -1",
                                .example = index}};
    if (valued) {
        all.push_back({.name = "values",
                       .shape = input.shape,
                       .feed = valuesFeed(input),
                       .hasFreeLength = true,
                       .example = [](int64_t, int64_t, RandomSequence& random) { return random.normal(); }});
    }
    return all;
}

Preprocessed IndexInput::preprocess(Graph& graph, const InputSchema& input) const {
    const Tensor indices = espalier::input(graph, input.name, withBatch(input.shape), DType::Int32);
    return {.values = indices,
            .vocabulary = features,
            .factors = valued ? espalier::input(graph, valuesFeed(input), indices.shape()) : Tensor()};
}

std::string IndexInput::description(const InputSchema& /*input*/) const {
    return fmt::format("{} sparse inputs", features);
}

std::string IndexInput::outline(const InputSchema& input) const {
    return "lists of indices, " + describe(input.shape);
}

void IndexInput::write(Json& json) const { json.update({{"features", features}, {"valued", valued}}); }

void IndexInput::read(const Json& json) {
    features = json.at("features");
    valued = json.at("valued");
}

}  // namespace espalier
