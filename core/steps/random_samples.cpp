#include "core/steps/random_samples.h"

#include <algorithm>

#include "core/graph/random.h"
#include "core/layers/layer.h"

namespace espalier {
namespace {

template <class T, class Draw>
Field drawnField(const std::string& name, const Shape& shape, int32_t count, Draw draw) {
    RandomSequence random(hashBytes(name));
    std::vector<T> values(count * elementCount(shape));
    std::ranges::generate(values, [&] { return static_cast<T>(draw(random)); });
    return {name, elementCount(shape), std::move(values)};
}

}  // namespace

Schema randomSchema(const DataSpec& spec) {
    Schema schema;
    for (const auto& [name, field] : spec.inputs) {
        const auto kind = field.features > 0 ? InputSchema::Kind::Indices : InputSchema::Kind::Raw;
        schema.inputs.push_back(
            {.name = name, .kind = kind, .shape = field.shape, .features = field.features});
    }
    const int64_t classes = spec.randomTarget.classes;
    schema.target.shape = classes > 0 ? Shape{classes} : spec.randomTarget.shape;
    for (int64_t label = 0; label < classes; ++label) schema.target.classes.push_back(std::to_string(label));
    return schema;
}

Samples randomSamples(const Schema& schema, int32_t count) {
    Samples samples{.count = count};
    for (const InputSchema& input : schema.inputs) {
        samples.fields.push_back(
            input.features > 0
                ? drawnField<int32_t>(input.name, input.shape, count,
                                      [&](RandomSequence& random) { return random.below(input.features); })
                : drawnField<float>(input.name, input.shape, count,
                                    [](RandomSequence& random) { return random.normal(); }));
    }
    const std::string target(kTargetField);
    const int64_t classes = std::ssize(schema.target.classes);
    samples.fields.push_back(
        classes > 0 ? drawnField<int32_t>(target, {}, count,
                                          [&](RandomSequence& random) { return random.below(classes); })
                    : drawnField<float>(target, schema.target.shape, count,
                                        [](RandomSequence& random) { return random.uniform(); }));
    return samples;
}

}  // namespace espalier
