// A chess evaluation as the 16-bit integers that engines read.
#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/data/chess/chess_records.h"
#include "core/exchange/discrepancy.h"
#include "core/exchange/export.h"
#include "core/exchange/self_check.h"
#include "core/project/network/expansion.h"

namespace espalier {
namespace {

constexpr double kFeatureScale = 255, kOutputScale = 64;

/// The tensors of one layer. A bias that it lacks is zeros.
struct Affine {
    std::string name;
    Array weight, bias;

    Affine(const Model& model, const Layer& layer)
        : name(layer.name), weight(model.weights.at(name + ".weight")) {
        const auto found = model.weights.find(name + ".bias");
        bias = found != model.weights.end() ? found->second
                                            : Array{{weight.shape[0]}, std::vector<float>(weight.shape[0])};
    }

    float at(int64_t output, int64_t input) const { return weight.values[output * weight.shape[1] + input]; }
};

Affine onlyLayerOfType(const Model& model, const std::vector<Layer>& layers, const std::string& type) {
    const auto isOwner = [&](const Layer& layer) {
        return layer.type == type && layer.share.empty() && !layer.bypass;
    };
    const auto first = std::ranges::find_if(layers, isOwner);
    if (first == layers.end()) throw Error("NNUE needs a {} layer. Start from the template nnue.", type);
    if (const auto second = std::find_if(first + 1, layers.end(), isOwner); second != layers.end())
        throw Error("layer {}: NNUE has only one {} with weights of its own. Start from the template nnue.",
                    inQuotes(second->name), type);
    return {model, *first};
}

/// What an engine would compute from these weights before they are rounded, as a chance to win.
std::vector<float> asAnEngine(const Affine& features, const Affine& output, const Samples& samples) {
    const auto list = [&](const char* name) -> const Field::Indices& {
        return std::get<Field::Indices>(samples.field(name).values);
    };
    const int64_t units = features.weight.shape[0];
    std::vector<float> chances;
    for (int64_t row = 0; row < samples.count; ++row) {
        const int64_t bucket = output.weight.shape[0] > 1 ? list("bucket")[row] : 0;
        double score = output.bias.values[bucket];
        for (int64_t unit = 0; unit < 2 * units; ++unit) {
            double sum = features.bias.values[unit % units];
            for (const int32_t feature :
                 std::span(list(unit < units ? "us" : "them")).subspan(row * kMostPieces, kMostPieces))
                sum += feature < 0 ? 0 : features.at(unit % units, feature);
            score += std::pow(std::clamp(sum, 0.0, 1.0), 2) * output.at(bucket, unit);
        }
        chances.push_back(static_cast<float>(1 / (1 + std::exp(-score))));
    }
    return chances;
}

void append(std::string& bytes, const Affine& layer, float value, double scale) {
    const double whole = std::round(value * scale);
    if (std::isnan(whole) || whole < INT16_MIN || whole > INT16_MAX)
        throw Error("layer {}: {:g} does not fit 16 bits, where the limit is {:.4g}. Train again with "
                    "training.clip_weights at 1.98.",
                    inQuotes(layer.name), value, INT16_MAX / scale);
    const auto stored = static_cast<int16_t>(whole);
    bytes.append(reinterpret_cast<const char*>(&stored), sizeof stored);
}

}  // namespace

bool readsChessPositions(const Schema& schema) {
    const std::vector<InputSchema>& inputs = schema.inputs;
    return inputs.size() == 3 && inputs[0].name == "us" && inputs[0].traits().vocabulary == kChessFeatures;
}

Encoded encodeNnue(const ExportRequest& request, const std::string& /*stem*/) {
    const Model& model = request.model;
    if (!readsChessPositions(model.schema))
        throw Error("only a network that was trained on chess positions can be written as NNUE.");
    if (model.project.training.members() > 1)
        throw Error("NNUE holds one network. Train again with training.members at 1.");
    const std::vector<Layer> layers = expandBlocks(model.project).layers;
    const Names allowed{"input",  "sparse_dense", "concat",   "screlu",  "dense",
                        "select", "sigmoid",      "identity", "dropout", "gaussian_noise"};
    for (const Layer& layer : layers) {
        if (!passesThrough(layer) && !isLoss(layer) && std::ranges::count(allowed, layer.type) == 0)
            throw Error("layer {}: NNUE has no {}. Start from the template nnue.", inQuotes(layer.name),
                        layer.type);
    }
    const Affine features = onlyLayerOfType(model, layers, "sparse_dense"),
                 output = onlyLayerOfType(model, layers, "dense");
    const Samples samples = madeUpSamples(model.schema);
    const int64_t units = features.weight.shape[0], buckets = output.weight.shape[0];
    const bool fits = features.weight.shape[1] == kChessFeatures && output.weight.shape[1] == 2 * units &&
                      (buckets == 1 || buckets == model.schema.inputs.back().traits().vocabulary);
    if (!fits ||
        !Discrepancy(predict(model, samples, {DeviceType::Cpu}).values, asAnEngine(features, output, samples))
             .isWithin(1e-5))
        throw Error("NNUE needs one sparse_dense for both views, the mover's first, then screlu, one dense "
                    "and a sigmoid. Start from the template nnue.");

    std::string bytes;
    for (int64_t index = 0; index < kChessFeatures * units; ++index)
        append(bytes, features, features.at(index % units, index / units), kFeatureScale);
    for (const float bias : features.bias.values) append(bytes, features, bias, kFeatureScale);
    for (const float weight : output.weight.values) append(bytes, output, weight, kOutputScale);
    for (const float bias : output.bias.values) append(bytes, output, bias, kFeatureScale * kOutputScale);
    for (size_t index = 0; bytes.size() % 64 != 0; ++index) bytes += "bullet"[index % 6];
    return {
        bytes,
        {},
        fmt::format("It has {} in each view, and {}.", counted(units, "neuron"), counted(buckets, "bucket"))};
}

}  // namespace espalier
