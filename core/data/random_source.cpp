// Random samples as a kind of data.
#include "core/base/memory.h"
#include "core/data/arrays/plain_arrays.h"
#include "core/data/data_kind.h"
#include "core/data/source.h"
#include "core/samples/random_samples.h"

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

    Schema fit(const Rows& /*training*/) const override { return randomSchema(spec_); }
    Samples encode(const Schema& schema, bool /*withTarget*/) override {
        return randomSamples(schema, count_);
    }
    uint64_t fingerprint() const override { return count_; }

private:
    DataSpec spec_;
    int32_t count_;
};

}  // namespace

DataKind randomKind() {
    return {.type = "random",
            .open = [](const Reading& reading) -> std::unique_ptr<Source> {
                return std::make_unique<RandomSource>(reading.spec);
            },
            .readSamples =
                [](const Schema& schema, const Path& path, bool withTarget) {
                    if (withTarget)
                        throw Error("this model has no target to be scored against. Use predict.");
                    return readPlainArrays(schema, path);
                },
            .title = [](const DataSpec&) { return std::string("Random data"); }};
}

}  // namespace espalier
