#include "core/exchange/self_check.h"

#include <algorithm>

#include "core/exchange/discrepancy.h"
#include "core/exchange/onnx_in/translation.h"

namespace espalier {
namespace {

using namespace onnx_in;

/// A scale and an origin for each target.
using Unscaling = std::pair<Numbers, Numbers>;

/// Layers compute in floats, so a last Cast, Mul and Add in doubles are taken off the graph, to be done here.
std::optional<Unscaling> takeUnscaling(OnnxFile& file) {
    const auto last = file.operators.rbegin();
    if (file.operators.size() < 3 || last[0].type != "Add" || last[1].type != "Mul" ||
        last[2].type != "Cast" || last[0].inputs.size() != 2 || last[1].inputs.size() != 2 ||
        last[2].inputs.size() != 1 || !file.initializers.contains(last[0].inputs[1]) ||
        !file.initializers.contains(last[1].inputs[1]))
        return std::nullopt;
    Unscaling unscaling{file.initializers.at(last[1].inputs[1])->values,
                        file.initializers.at(last[0].inputs[1])->values};
    if (unscaling.first.empty() || unscaling.first.size() != unscaling.second.size()) return std::nullopt;
    file.outputs = last[2].inputs;
    file.operators.resize(file.operators.size() - 3);
    return unscaling;
}

}  // namespace

double requireAgreement(const Model& model, const Predictions& expected, const Numbers& found, double share) {
    const TargetSchema& target = model.schema.target;
    const bool inUnits = !target.units().empty() && !target.columns.front().logarithmic;
    std::vector<float> wanted, given;
    double largest = 0;
    for (size_t index = 0; index < std::min(expected.values.size(), found.size()); ++index) {
        // Against the size of a target far from zero, any difference would look small.
        const ColumnSchema plain;
        const ColumnSchema& column = inUnits ? target.columns[index % target.columns.size()] : plain;
        const double value = expected.values[index];
        const bool isItsFloat = std::abs(found[index] - value) <= 0x1p-22 * std::abs(value) &&
                                found[index] == static_cast<float>(found[index]);
        wanted.push_back(static_cast<float>((value - column.origin) / column.scale));
        given.push_back(isItsFloat ? wanted.back()
                                   : static_cast<float>((found[index] - column.origin) / column.scale));
        largest = std::max(largest, std::abs(found[index] - value));
    }
    given.resize(expected.values.size() == found.size() ? given.size() : given.size() + 1);
    Discrepancy(wanted, given).required(share);
    return largest;
}

double checkOnnx(const Model& model, const OnnxFile& file, const CheckSamples& given) {
    if (given.raw.size() != file.inputs.size())
        throw Error("read back, it has other inputs than the trained model.");
    const bool takesDoubles = std::ranges::any_of(
        file.inputs, [](const Port& port) { return port.type == Type::Real && !port.format; });
    OnnxFile graph = file;
    graph.inputs.clear();
    Feeds feeds;
    for (size_t index = 0; index < given.raw.size(); ++index) {
        // Only constants are worked out in doubles.
        if (takesDoubles && given.raw[index].type == Type::Real) {
            ConstantTensor fed = given.raw[index];
            fed.format = file.inputs[index].format;
            for (double& value : fed.values) value = storedAs(value, fed.format);
            graph.initializers[file.inputs[index].name] = std::make_shared<ConstantTensor>(std::move(fed));
        } else {
            feeds[graph.inputs.emplace_back(file.inputs[index]).name] = given.raw[index];
        }
    }
    const std::optional<Unscaling> unscaling =
        model.schema.target.needsDoubles() ? takeUnscaling(graph) : std::nullopt;
    const std::vector<float> outputs = runOnnx(graph, feeds).front().values;
    Numbers found(outputs.begin(), outputs.end());
    for (size_t index = 0; unscaling && index < found.size(); ++index)
        found[index] = found[index] * unscaling->first[index % unscaling->first.size()] +
                       unscaling->second[index % unscaling->first.size()];
    return requireAgreement(model, predictExactly(model, given.samples, {DeviceType::Cpu}), found,
                            given.areRounded ? 1e-2 : 1e-3);
}

}  // namespace espalier
