#include "core/analysis/codes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/random.h"
#include "core/project/edits/scope.h"
#include "core/project/network/lowering.h"

namespace espalier {
namespace {

/// The layer that the first loss compares with the input.
std::string rebuiltBy(const Project& project) {
    if (!project.output.empty()) return project.output;
    const auto loss = std::ranges::find_if(project.network, [](const Layer& layer) {
        return isLoss(layer) && !layer.bypass && layer.from.size() == 2;
    });
    return loss == project.network.end() ? "" : loss->from.front();
}

/// Those that read `layer` read `other` instead.
std::vector<Layer> rewired(std::vector<Layer> network, const std::string& layer, const std::string& other) {
    for (Layer& reader : network) std::ranges::replace(reader.from, layer, other);
    network.push_back({.name = other, .type = "input"});
    return network;
}

double dot(const Numbers& a, const Numbers& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void addMultiple(Numbers& to, const Numbers& other, double factor) {
    for (size_t index = 0; index < to.size(); ++index) to[index] += factor * other[index];
}

}  // namespace

std::optional<Codec> Codec::of(const Model& model) {
    const Project& project = model.project;
    const Wiring wiring(project.network);
    const int output = wiring.indexOf(rebuiltBy(project));
    if (model.schema.target.isRead() || model.schema.inputs.size() != 1 || output == kNoLayer) return {};
    const LoweredNetwork network = lowerNetwork(project, model.schema, Mode::Inference);
    const InputSchema& input = model.schema.inputs.front();
    const std::string chosen = Namer(project).uniqueName("chosen_code");
    const std::vector<bool> used = wiring.upstreamOf({output});

    Codec codec;
    int64_t narrowest = elementCount(input.shape);
    for (const int index : wiring.order) {
        const Layer& layer = project.network[index];
        const Tensor x = network.find(layer.name)->output;
        if (!used[index] || index == output || !x || x.rank() != 2 || x.shape()[1] > narrowest) continue;
        // All that the output knows of the input must pass through it.
        if (Wiring(rewired(project.network, layer.name, chosen))
                .upstreamOf({output})[wiring.indexOf(input.name)])
            continue;
        narrowest = x.shape()[1];
        codec.code_ = layer.name;
    }
    if (narrowest == elementCount(input.shape)) return {};
    const std::vector<bool> encodes = wiring.upstreamOf({wiring.indexOf(codec.code_)});
    for (const int index : wiring.order) {
        codec.isVariational_ =
            codec.isVariational_ || (encodes[index] && project.network[index].type == "gaussian_noise" &&
                                     !wiring.upstreamOf({index})[wiring.indexOf(input.name)]);
    }
    codec.output_ = project.network[output].name;
    codec.model_ = codec.decoder_ = model;
    codec.decoder_.project.network = rewired(project.network, codec.code_, chosen);
    codec.decoder_.schema.inputs.push_back({chosen, {narrowest}, ArrayInput()});
    return codec;
}

Array Codec::encode(const Samples& samples, const Rows& rows) const {
    return predict(model_, copyOf(samples, rows), {}, code_);
}

Array Codec::decode(const Array& codes) const {
    const Samples samples{static_cast<int32_t>(codes.shape.front()),
                          {{decoder_.schema.inputs.back().name, width(), codes.values}}};
    return predict(decoder_, samples, {}, output_);
}

Array Codec::draw(int64_t count, uint64_t seed) const {
    RandomSequence random(seed);
    Array codes{{count, width()}, std::vector<float>(count * width())};
    for (float& value : codes.values) value = static_cast<float>(random.normal());
    return codes;
}

CodePlane::CodePlane(const Array& codes) : mean_(codes.shape[1]) {
    constexpr int kIterations = 60;
    const auto width = std::ssize(mean_);
    std::vector<Numbers> rows;
    for (auto first = codes.values.begin(); first != codes.values.end(); first += width)
        addMultiple(mean_, rows.emplace_back(first, first + width), 1 / static_cast<double>(codes.shape[0]));
    double whole = 0;
    for (Numbers& row : rows) {
        addMultiple(row, mean_, -1);
        whole += dot(row, row);
    }
    // Power iteration. Each axis is then taken out of the rows, and the next is found in what is left.
    RandomSequence random(1);
    for (Numbers& axis : axes_) {
        axis.resize(width);
        std::ranges::generate(axis, [&] { return random.normal(); });
        double variance = 0;
        for (int iteration = 0; iteration < kIterations; ++iteration) {
            Numbers next(width);
            for (const Numbers& row : rows) addMultiple(next, row, dot(row, axis));
            variance = std::sqrt(dot(next, next));
            std::ranges::transform(next, axis.begin(), [&](double value) {
                return variance > 1e-9 * whole ? value / variance : 0;
            });
        }
        share_ += whole > 0 ? variance / whole : 0;
        for (Numbers& row : rows) addMultiple(row, axis, -dot(row, axis));
    }
}

std::array<double, 2> CodePlane::project(std::span<const float> code) const {
    Numbers centred(code.begin(), code.end());
    addMultiple(centred, mean_, -1);
    return {dot(centred, axes_[0]), dot(centred, axes_[1])};
}

std::vector<float> CodePlane::codeAt(double across, double up) const {
    Numbers code = mean_;
    addMultiple(code, axes_[0], across);
    addMultiple(code, axes_[1], up);
    return {code.begin(), code.end()};
}

}  // namespace espalier
