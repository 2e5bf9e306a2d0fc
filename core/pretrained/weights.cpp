#include "core/pretrained/weights.h"

#include "core/base/text.h"
#include "core/data/io/files.h"
#include "core/model/safetensors.h"
#include "core/pretrained/download.h"
#include "core/pretrained/start.h"
#include "core/project/network/expansion.h"

namespace espalier {
namespace {

std::string underscored(std::string name) {
    std::ranges::replace(name, '.', '_');
    return name;
}

NamedArrays tensorsIn(const Path& file) {
    const std::string bytes = readFile(file, kMostUnpackedBytes);
    NamedArrays tensors;
    for (auto& [name, array] : at(named(file), [&] { return parseSafetensors(bytes).tensors; }))
        tensors[underscored(name)] = std::move(array);
    return tensors;
}

Shape withoutOnes(Shape shape) {
    std::erase(shape, 1);
    return shape;
}

/// The four cells that make up one of a resized axis, with their weights, as in PyTorch's bicubic
/// interpolation.
std::array<std::pair<int64_t, double>, 4> cubicTaps(int64_t cell, int64_t to, int64_t from) {
    constexpr double kSlope = -0.75;
    const double centre =
        (static_cast<double>(cell) + 0.5) * static_cast<double>(from) / static_cast<double>(to) - 0.5;
    std::array<std::pair<int64_t, double>, 4> taps{};
    for (auto source = static_cast<int64_t>(std::floor(centre)) - 1; auto& tap : taps) {
        const double x = std::abs(centre - static_cast<double>(source));
        tap = {std::clamp<int64_t>(source++, 0, from - 1),
               x <= 1 ? ((kSlope + 2) * x - kSlope - 3) * x * x + 1 : kSlope * (((x - 5) * x + 8) * x - 4)};
    }
    return taps;
}

/// From [cells of a square, channels] to `shape`, which is [channels, height, width]. Empty if it cannot be.
Array resizedGrid(std::span<const float> cells, const Shape& shape) {
    const int64_t channels = shape[0], side = std::llround(std::sqrt(std::ssize(cells) / channels));
    if (shape.size() != 3 || side == 0 || side * side * channels != std::ssize(cells)) return {};
    Array grid{shape, std::vector<float>(elementCount(shape))};
    for (int64_t cell = 0, area = shape[1] * shape[2]; cell < area; ++cell) {
        for (const auto& [row, down] : cubicTaps(cell / shape[2], shape[1], side)) {
            for (const auto& [column, across] : cubicTaps(cell % shape[2], shape[2], side)) {
                for (int64_t channel = 0; channel < channels; ++channel)
                    grid.values[channel * area + cell] +=
                        static_cast<float>(down * across * cells[(row * side + column) * channels + channel]);
            }
        }
    }
    return grid;
}

class TensorMatcher {
public:
    TensorMatcher(const PretrainedNetwork& pretrained, const NamedArrays& tensors)
        : pretrained_(pretrained), tensors_(tensors) {}

    NamedArrays weightsFor(const LoweredNetwork& network) {
        NamedArrays weights;
        for (const auto& [name, spec] : network.program.states) {
            const std::string& layer = network.ownerOf(spec.layer).name;
            const Names path = pathOf(layer);
            if (!name.starts_with(layer) || pretrained_.body.find(path.front()) == nullptr) continue;
            Array found =
                tensorFor(underscored(fmt::format("{}{}", fmt::join(path, "_"), name.substr(layer.size()))),
                          spec.shape);
            // A dense layer takes the filters of a 1×1 convolution, for one.
            if (!found.values.empty() && withoutOnes(found.shape) == withoutOnes(spec.shape))
                weights[name] = {spec.shape, std::move(found.values)};
        }
        return weights;
    }

    /// A deeper network of the same family has all of a shallower one's tensors.
    bool hasUsedAll() const {
        return std::ranges::all_of(std::views::keys(tensors_), [&](const std::string& name) {
            return used_.contains(name) ||
                   std::ranges::any_of(pretrained_.unused,
                                       [&](const std::string& start) { return name.starts_with(start); });
        });
    }

private:
    Array tensorFor(const std::string& name, const Shape& shape) {
        const auto rule = std::ranges::find_if(
            pretrained_.rules, [&](const auto& entry) { return name.ends_with(entry.first); });
        if (rule == pretrained_.rules.end()) return joinedTensors({}, {name});
        Array whole = joinedTensors(name.substr(0, name.size() - rule->first.size()), rule->second.from);
        if (rule->second.part == TensorRule::Part::Whole || whole.values.empty()) return whole;
        const int64_t width = whole.shape.back();
        if (rule->second.part == TensorRule::Part::Grid)
            return resizedGrid(std::span(whole.values).subspan(width), shape);
        return {{width}, {whole.values.begin(), whole.values.begin() + width}};
    }

    /// Empty if any is missing.
    Array joinedTensors(const std::string& start, const Names& endings) {
        Array all;
        for (const std::string& ending : endings) {
            const auto part = tensors_.find(start + ending);
            if (part == tensors_.end() || part->second.shape.empty()) return {};
            used_.insert(part->first);
            const int64_t rowsBefore = all.shape.empty() ? 0 : all.shape[0];
            all.shape = part->second.shape;
            all.shape[0] += rowsBefore;
            all.values.insert(all.values.end(), part->second.values.begin(), part->second.values.end());
        }
        return elementCount(all.shape) == std::ssize(all.values) ? std::move(all) : Array();
    }

    const PretrainedNetwork& pretrained_;
    const NamedArrays& tensors_;
    std::set<std::string> used_;
};

}  // namespace

NamedArrays pretrainedWeights(const PretrainedNetwork& pretrained, const LoweredNetwork& network,
                              const Path& file) {
    if (file.empty()) requireDownloaded(pretrained);
    const NamedArrays tensors = tensorsIn(file.empty() ? cachedFileOf(pretrained) : file);
    return TensorMatcher(pretrained, tensors).weightsFor(network);
}

std::optional<PretrainedNetwork> recognisePretrained(const Path& file) {
    const NamedArrays tensors = tensorsIn(file);
    for (PretrainedNetwork& candidate : pretrainedCatalogue()) {
        const Schema schema = standInSchema(candidate);
        const LoweredNetwork network =
            lowerNetwork(pretrainedProject(candidate, {}, {schema, 1}), schema, Mode::Training);
        TensorMatcher matcher(candidate, tensors);
        const NamedArrays weights = matcher.weightsFor(network);
        const auto isMatched = [&](const auto& state) {
            return weights.contains(state.first) ||
                   candidate.body.find(pathOf(network.expanded[state.second.layer].name).front()) == nullptr;
        };
        if (std::ranges::all_of(network.program.states, isMatched) && matcher.hasUsedAll())
            return std::move(candidate);
    }
    return {};
}

}  // namespace espalier
