#include "core/exchange/self_check.h"

#include <algorithm>

#include "core/exchange/discrepancy.h"
#include "core/exchange/onnx_in/translation.h"
#include "core/project/network/outputs.h"
#include "core/tasks/box_grid.h"

namespace espalier {
namespace {

using namespace onnx_in;

/// A scale and an origin for each target.
using Unscaling = std::pair<Numbers, Numbers>;

/// Layers compute in floats, so a last Cast, Mul and Add in doubles are taken off the graph, to be done here.
std::optional<Unscaling> takeUnscaling(OnnxFile& file, std::string& output) {
    const auto last = std::ranges::find_if(file.operators.rbegin(), file.operators.rend(),
                                           [&](const auto& node) { return node.outputs == Names{output}; });
    if (file.operators.rend() - last < 3 || last[0].type != "Add" || last[1].type != "Mul" ||
        last[2].type != "Cast" || last[0].inputs.size() != 2 || last[1].inputs.size() != 2 ||
        last[2].inputs.size() != 1 || !file.initializers.contains(last[0].inputs[1]) ||
        !file.initializers.contains(last[1].inputs[1]))
        return std::nullopt;
    Unscaling unscaling{file.initializers.at(last[1].inputs[1])->values,
                        file.initializers.at(last[0].inputs[1])->values};
    if (unscaling.first.empty() || unscaling.first.size() != unscaling.second.size()) return std::nullopt;
    output = last[2].inputs[0];
    file.operators.erase(last.base() - 3, last.base());
    return unscaling;
}

/// Rounding may move a box across the threshold or to the next cell, so a few may differ.
double requireLikeBoxes(const Numbers& expected, const Numbers& found, double share) {
    double boxes = 0, strays = 0, largest = 0;
    for (size_t first = 0; first < expected.size() && found.size() == expected.size(); first += kBoxFields) {
        const std::vector<float> wanted(&expected[first], &expected[first] + kBoxFields),
            given(&found[first], &found[first] + kBoxFields);
        const double difference = Discrepancy(wanted, given).largest;
        boxes += std::ranges::max(wanted) > 0 ? 1 : 0;
        strays += difference > share ? 1 : 0;
        if (difference <= share) largest = std::max(largest, difference);
    }
    if (found.size() != expected.size() || strays > 2 + boxes * std::min(0.4, 20 * share))
        throw Error("read back, it finds other boxes than the trained model does, so it was not written.");
    return largest;
}

}  // namespace

double requireAgreement(const TargetSchema& target, const Predictions& expected, const Numbers& found,
                        double share) {
    if (target.task == &detectionTask()) return requireLikeBoxes(expected.values, found, share);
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
    const std::vector<ModelOutput> outputs = outputsOf(model.schema);
    if (model.threshold && graph.outputs.size() > 1) graph.outputs.erase(graph.outputs.begin() + 1);
    if (graph.outputs.size() < outputs.size())
        throw Error("read back, it has fewer outputs than the trained model.");
    std::vector<std::optional<Unscaling>> unscalings(outputs.size());
    for (size_t index = 0; index < outputs.size(); ++index) {
        if (outputs[index].needsDoubles()) unscalings[index] = takeUnscaling(graph, graph.outputs[index]);
    }
    const std::vector<Array> results = runOnnx(graph, feeds);
    const Predictions expected = predictExactly(model, given.samples, {DeviceType::Cpu});
    double largest = 0;
    for (size_t index = 0; index < outputs.size(); ++index) {
        Numbers found(results[index].values.begin(), results[index].values.end());
        if (outputs[index].isFlag()) {
            // Rounding may put a sample on the other side of the limit.
            const Numbers& flags = expected.others[index - 1].values;
            if (found.size() != flags.size() || std::inner_product(flags.begin(), flags.end(), found.begin(),
                                                                   0, std::plus(), std::not_equal_to()) > 1)
                throw Error("read back, it flags other samples than the trained model does.");
            continue;
        }
        if (const std::optional<Unscaling>& unscaling = unscalings[index]) {
            const auto& [scales, origins] = *unscaling;
            for (size_t cell = 0; cell < found.size(); ++cell)
                found[cell] = found[cell] * scales[cell % scales.size()] + origins[cell % scales.size()];
        }
        largest = std::max(largest, requireAgreement(*outputs[index].target,
                                                     index == 0 ? expected : expected.others[index - 1],
                                                     found, given.areRounded ? 1e-2 : 1e-3));
    }
    return largest;
}

}  // namespace espalier
