#include "core/exchange/onnx_in/mixing.h"

#include <algorithm>

#include "core/graph/ops.h"
#include "core/model/device.h"
#include "core/project/network/lowering.h"
#include "core/runtime/compiler.h"

namespace espalier::onnx_in {
namespace {

Tensor largestAlong(Tensor x, const Axes& axes) { return reduce(Reduction::Max, x, axes); }

/// What a node's result takes from one operand, in a shape that broadcasts to the result's.
Tensor reachOf(const Node& node, size_t operand, Tensor marks) {
    Axes axes = allAxes(marks.rank());
    if (const auto* reduction = node.as<op::Reduce>()) return largestAlong(marks, reduction->axes);
    if (const auto* product = node.as<op::Matmul>()) {
        std::iter_swap(axes.end() - 2, axes.end() - 1);
        if (operand == 0 ? product->transposeLeft : product->transposeRight) marks = permute(marks, axes);
        return largestAlong(marks, {marks.rank() - (operand == 0 ? 1 : 2)});
    }
    if (node.as<op::Map>() != nullptr || node.as<op::Broadcast>() != nullptr) return marks;
    if (node.as<op::SparseAffine>() != nullptr) return largestAlong(marks, {1});
    return reshape(largestAlong(marks, axes), {});
}

bool onlyMoves(const Node& node) {
    return node.as<op::Reshape>() != nullptr || node.as<op::Permute>() != nullptr ||
           node.as<op::Slice>() != nullptr || node.as<op::Pad>() != nullptr ||
           node.as<op::Concat>() != nullptr;
}

/// A program in which each value is the largest of the input values that it is computed from, or else zero.
Program tracing(const Program& bound) {
    Program traced;
    Graph& graph = *traced.graph;
    std::vector<Tensor> marks;
    for (NodeId id = 0; id < bound.graph->size(); ++id) {
        const Node& node = (*bound.graph)[id];
        const std::vector<Tensor> operands = permuted(marks, node.inputs);
        const auto varies = [](Tensor x) { return !uniformValue(x.node()); };
        if (const auto* feed = node.as<op::Input>()) {
            marks.push_back(input(graph, feed->name, node.shape));
        } else if (onlyMoves(node) && std::ranges::any_of(operands, varies)) {
            marks.push_back(graph.add(node.op, operands, node.shape));
        } else {
            Tensor largest;
            for (size_t operand = 0; operand < operands.size(); ++operand) {
                if (!varies(operands[operand])) continue;
                const Tensor reach = reachOf(node, operand, operands[operand]);
                largest = largest && largest.id != reach.id ? map(Function::Max, {largest, reach}) : reach;
            }
            marks.push_back(broadcast(largest ? largest : scalar(graph, 0), node.shape));
        }
    }
    for (const auto& [name, output] : bound.outputs) traced.outputs[name] = marks[output.id];
    return traced;
}

}  // namespace

std::vector<bool> mixesSamples(const Translated& whole, int64_t samples) {
    LoweredNetwork network = lowerNetwork(whole.model.project, whole.model.schema, Mode::Inference);
    for (const std::string& output : whole.outputs)
        network.program.outputs[output] = network.find(output)->output;
    const std::unique_ptr<Backend> backend = Device{DeviceType::Cpu}.open();
    const std::unique_ptr<Executable> executable =
        backend->compile(tracing(bindProgram(network.program, 1)), 1);
    std::vector<bool> mixes(whole.outputs.size());
    // Rising marks show what a sample takes from later ones, and falling marks from earlier ones.
    for (const bool rising : {true, false}) {
        const auto markAt = [&](int64_t index, int64_t count) {
            const int64_t sample = index * samples / count;
            return static_cast<float>(rising ? sample + 1 : samples - sample);
        };
        for (const InputSchema& input : whole.model.schema.inputs) {
            const std::span<float> values = executable->realInput(input.name);
            for (int64_t index = 0; index < std::ssize(values); ++index)
                values[index] = markAt(index, std::ssize(values));
        }
        executable->run();
        for (size_t output = 0; output < mixes.size(); ++output) {
            const std::vector<float> values = executable->output(whole.outputs[output]).values;
            for (int64_t index = 0; index < std::ssize(values); ++index) {
                if (values[index] > markAt(index, std::ssize(values))) mixes[output] = true;
            }
        }
    }
    return mixes;
}

}  // namespace espalier::onnx_in
