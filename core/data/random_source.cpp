// Made-up samples for benchmarks: normal inputs, and targets that have nothing to do with them.
#include <algorithm>

#include "core/data/source.h"
#include "core/graph/random.h"
#include "core/layers/layer.h"
#include "core/runtime/memory.h"

namespace espalier {
namespace {

class RandomSource : public Source {
public:
    explicit RandomSource(DataSpec spec)
        : spec_(std::move(spec)), count_(static_cast<int32_t>(spec_.options().integer("samples"))) {
        // The split needs a few dozen bytes for each sample.
        auto width = static_cast<double>(elementCount(spec_.randomTarget.shape)) + 16;
        for (const auto& [name, field] : spec_.inputs)
            width += static_cast<double>(elementCount(field.shape));
        requireMemory(width * count_ * sizeof(float), "This random data", "Ask for fewer samples.");
    }

    Study study() override { return {{.samples = count_}, {.rows = allRows(count_)}}; }

    Schema fit(const Rows& /*training*/) const override {
        Schema schema;
        for (const auto& [name, field] : spec_.inputs) {
            const auto kind = field.features > 0 ? InputSchema::Kind::Indices : InputSchema::Kind::Raw;
            schema.inputs.push_back(
                {.name = name, .kind = kind, .shape = field.shape, .features = field.features});
        }
        const int64_t classes = spec_.randomTarget.classes;
        schema.target.shape = classes > 0 ? Shape{classes} : spec_.randomTarget.shape;
        for (int64_t label = 0; label < classes; ++label)
            schema.target.classes.push_back(std::to_string(label));
        return schema;
    }

    Samples encode(const Schema& schema, bool /*withTarget*/) const override {
        Samples samples{.count = count_};
        for (const InputSchema& input : schema.inputs) {
            samples.fields.push_back(
                input.features > 0
                    ? makeField<int32_t>(input.name, input.shape,
                                         [&](RandomSequence& random) { return random.below(input.features); })
                    : makeField<float>(input.name, input.shape,
                                       [](RandomSequence& random) { return random.normal(); }));
        }
        const std::string target(kTargetField);
        const int64_t classes = std::ssize(schema.target.classes);
        samples.fields.push_back(
            classes > 0 ? makeField<int32_t>(target, {},
                                             [&](RandomSequence& random) { return random.below(classes); })
                        : makeField<float>(target, schema.target.shape,
                                           [](RandomSequence& random) { return random.uniform(); }));
        return samples;
    }

    uint64_t fingerprint() const override { return count_; }

private:
    template <class T, class Draw>
    Field makeField(const std::string& name, const Shape& shape, Draw draw) const {
        RandomSequence random(hashBytes(name));
        std::vector<T> values(count_ * elementCount(shape));
        std::ranges::generate(values, [&] { return static_cast<T>(draw(random)); });
        return {name, elementCount(shape), std::move(values)};
    }

    DataSpec spec_;
    int32_t count_;
};

}  // namespace

std::unique_ptr<Source> openRandom(const DataSpec& spec) { return std::make_unique<RandomSource>(spec); }

}  // namespace espalier
