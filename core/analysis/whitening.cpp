#include "core/analysis/whitening.h"

#include "core/analysis/matrices.h"
#include "core/analysis/some_rows.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/model/model.h"
#include "core/project/network/advice.h"
#include "core/project/network/programs.h"

namespace espalier {
namespace {

/// [patches, values], from random positions. A signal counts as an image one row high.
Array patchesOf(const Array& inputs, const Shape& filters) {
    constexpr int64_t kPatches = 50'000;
    const auto sizeOf = [](const Shape& shape) {
        return Size2d{shape.size() == 4 ? shape[2] : 1, shape.back()};
    };
    const Size2d image = sizeOf(inputs.shape), patch = sizeOf(filters);
    const int64_t channels = filters[1];
    Array patches{{kPatches, channels * patch[0] * patch[1]}};
    RandomSequence random(1);
    for (int64_t count = 0; count < kPatches; ++count) {
        const int64_t sample = random.below(inputs.shape[0]);
        const int64_t top = random.below(std::max<int64_t>(1, image[0] - patch[0] + 1));
        const int64_t left = random.below(std::max<int64_t>(1, image[1] - patch[1] + 1));
        for (int64_t cell = 0; cell < patches.shape[1]; ++cell) {
            const int64_t row = top + cell / patch[1] % patch[0], column = left + cell % patch[1];
            const int64_t plane = sample * channels + cell / patch[1] / patch[0];
            patches.values.push_back(row < image[0] && column < image[1]
                                         ? inputs.values[(plane * image[0] + row) * image[1] + column]
                                         : 0);
        }
    }
    return patches;
}

Array filtersFor(const Array& patches, const Shape& shape) {
    constexpr double kLeastVariance = 5e-4;
    const auto [sums, vectors] = eigenpairsOf(matrixProduct(patches, patches, {.transposeLeft = true}));
    Array filters{shape};
    for (int64_t filter = 0; filter < shape[0]; ++filter) {
        const int64_t component = filter / 2 % std::ssize(sums);
        const double factor =
            (filter % 2 == 0 ? 1 : -1) /
            std::sqrt(sums[component] / static_cast<double>(patches.shape[0]) + kLeastVariance);
        for (const float value : rowOf(vectors, component))
            filters.values.push_back(static_cast<float>(value * factor));
    }
    return filters;
}

}  // namespace

NamedArrays whiteningFilters(const Project& project, const Dataset& dataset) {
    constexpr int64_t kMostValuesInAPatch = 1024, kMostValues = 20'000'000;
    const LoweredNetwork network = lowerNetwork(project, dataset.binding.schema, Mode::Training);
    NamedArrays filters;
    for (const auto& [name, spec] : network.program.states) {
        if (spec.shape.size() < 3 || !whitens(network, spec.layer)) continue;
        const Layer& layer = network.expanded[spec.layer];
        const int64_t sampleSize = elementCount(network.find(layer.from.front())->output.shape());
        Model untrained{project, dataset.binding.schema};
        for (const auto& [other, its] : network.program.states)
            untrained.weights[other] = initialValue(other, its, project.training.seed());
        const Rows rows =
            someTrainingRows(dataset.binding.split, std::clamp<int64_t>(kMostValues / sampleSize, 1, 1000));
        const Array inputs =
            predict(untrained, copyOf(dataset.samples, rows), {DeviceType::Cpu, 1}, layer.from.front());
        if (inputs.shape[1] != spec.shape[1] ||
            elementCount(spec.shape) / spec.shape[0] > kMostValuesInAPatch)
            throw Error("the layer {} can whiten only with one group, and with patches of at most {} values.",
                        inQuotes(layer.name), kMostValuesInAPatch);
        filters[name] = filtersFor(patchesOf(inputs, spec.shape), spec.shape);
    }
    return filters;
}

}  // namespace espalier
