#include "core/samples/random_samples.h"

#include <algorithm>

#include "core/base/random.h"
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
        InputSchema& input = schema.inputs.emplace_back(InputSchema{name, field.shape});
        if (field.features > 0) input.definition = IndexInput(field.features);
    }
    Names classes;
    for (int64_t label = 0; label < spec.randomTarget.classes; ++label)
        classes.push_back(std::to_string(label));
    schema.target =
        classes.empty() ? TargetSchema{.shape = spec.randomTarget.shape} : TargetSchema::ofClasses(classes);
    return schema;
}

Samples randomSamples(const Schema& schema, int32_t count) {
    Samples samples{.count = count};
    const auto addIndices = [&](const std::string& name, const Shape& shape, int64_t limit) {
        samples.fields.push_back(drawnField<int32_t>(
            name, shape, count, [&](RandomSequence& random) { return random.below(limit); }));
    };
    for (const InputSchema& input : schema.inputs) {
        for (const InputPort& port : input.ports()) {
            if (port.type == DType::Int32) {
                addIndices(port.feed, port.shape, port.limit);
            } else {
                samples.fields.push_back(
                    drawnField<float>(port.feed, port.shape, count, std::mem_fn(&RandomSequence::normal)));
            }
        }
    }
    std::vector targets = schema.furtherTargets;
    targets.insert(targets.begin(), schema.target);
    for (const TargetSchema& target : targets) {
        if (target.classes.empty()) {
            samples.fields.push_back(
                drawnField<float>(target.field, target.shape, count, std::mem_fn(&RandomSequence::uniform)));
        } else {
            addIndices(target.field, {}, std::ssize(target.classes));
        }
    }
    return samples;
}

}  // namespace espalier
