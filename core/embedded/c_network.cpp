#include "core/embedded/c_network.h"

#include <algorithm>
#include <cmath>

#include "core/embedded/c_block.h"
#include "core/graph/functions.h"
#include "core/graph/ops.h"
#include "core/runtime/reference_backend.h"

namespace espalier {
namespace {

/// Of an element-wise function of one tensor of levels, by the arithmetic of the expansions.
double valueAtLevel(const Graph& graph, NodeId id, double level, std::map<NodeId, double>& known) {
    const Node& node = graph[id];
    if (const std::optional<double> number = uniformValue(node)) return *number;
    if (const auto found = known.find(id); found != known.end()) return found->second;
    const auto* composite = node.as<op::Composite>();
    const bool isArgument = composite != nullptr && composite->kind == CompositeKind::Dequantise;
    std::array<double, 3> x{level};
    for (size_t index = isArgument ? 1 : 0; index < node.inputs.size(); ++index)
        x[index] = valueAtLevel(graph, node.inputs[index], level, known);
    return known[id] =
               isArgument ? (x[0] - x[2]) * x[1]
               : composite != nullptr
                   ? std::fmin(std::fmax(std::floor(x[0] * (1 / x[1]) + 0.5) + x[2], INT8_MIN), INT8_MAX)
                   : definitionOf(node.as<op::Map>()->function).evaluate(x[0], x[1], x[2]);
}

/// `derived` has the nodes that are neither constants nor states.
Numbers valuesOf(const CArray& array, const Graph& graph, const NamedArrays& weights,
                 const NamedArrays& derived) {
    Numbers values;
    if (array.holds == CArray::Holds::Table) {
        for (int level = INT8_MIN; level <= INT8_MAX; ++level) {
            std::map<NodeId, double> known;
            values.push_back(valueAtLevel(graph, array.node, level, known));
        }
        return values;
    }
    const Node& node = graph[array.node];
    const auto* constant = node.as<op::Constant>();
    const auto* state = node.as<op::State>();
    const Array* stored = constant != nullptr ? nullptr
                          : state != nullptr  ? &weights.at(state->name)
                                              : &derived.at(array.name());
    const Shape shape = permuted(node.shape, array.order);
    const Strides strides = permuted(denseStrides(node.shape), array.order);
    values.resize(elementCount(shape));
    for (int64_t index = 0; index < std::ssize(values); ++index) {
        const auto at = static_cast<size_t>(offsetOf(index, shape, strides));
        values[index] =
            constant != nullptr ? constant->values[at % constant->values.size()] : stored->values[at];
    }
    return values;
}

}  // namespace

CNetwork::CNetwork(const Program& program, std::map<std::string, CFeed> feeds)
    : bound_(boundForC(program)), staging_(bound_) {
    for (NodeId id = 0; id < staging_.graph.size(); ++id) {
        if (const auto* input = staging_.graph[id].as<op::Input>())
            feeds_[input->name] =
                feeds.try_emplace(input->name, CFeed{fmt::format("given_{}", feeds_.size())}).first->second;
    }
    // What a stage reads does not depend on where that lies, so a first writing finds it.
    RowNeeds needs;
    const std::vector<StagePlace> anywhere(staging_.stages.size());
    for (size_t index = 0; index < anywhere.size(); ++index)
        needs.push_back(writeStage(staging_, index, anywhere, feeds_).needs);
    plan_ = planRows(staging_, needs, bound_.roots());
    for (size_t index = 0; index < anywhere.size(); ++index)
        written_.push_back(writeStage(staging_, index, plan_.places, feeds_));
}

std::map<CArray, int> CNetwork::arrays() const {
    std::map<CArray, int> all;
    for (const WrittenStage& stage : written_) all.insert(stage.arrays.begin(), stage.arrays.end());
    return all;
}

std::string CNetwork::arraysText(const NamedArrays& weights) const {
    constexpr size_t kLineLength = 100;
    const Graph& graph = staging_.graph;
    // Whatever follows from the weights alone is worked out now, so that it takes flash and not RAM.
    Program derivation{std::make_unique<Graph>(graph), bound_.states};
    for (const auto& [array, layer] : arrays()) {
        if (array.holds != CArray::Holds::Table && !graph[array.node].inputs.empty())
            derivation.outputs[array.name()] = derivation.graph->tensor(array.node);
    }
    NamedArrays derived;
    if (!derivation.outputs.empty()) {
        derivation.dropUnusedStates();
        ReferenceBackend<float> backend;
        for (const auto& [name, spec] : derivation.states) backend.write(name, weights.at(name));
        const std::unique_ptr<Executable> executable = backend.compile(derivation, 1);
        executable->run();
        for (const auto& [name, tensor] : derivation.outputs) derived[name] = executable->output(name);
    }
    std::string text;
    for (const auto& [array, layer] : arrays()) {
        const Numbers values = valuesOf(array, graph, weights, derived);
        text += fmt::format("static const {} {}[{}] = {{", array.type(), array.name(), values.size());
        for (size_t lineEnd = 0; const double value : values) {
            if (text.size() > lineEnd) lineEnd = (text += "\n   ").size() + kLineLength;
            text += ' ' +
                    (array.holds == CArray::Holds::Floats    ? cNumber(value)
                     : array.holds == CArray::Holds::Factors ? std::to_string(packedFactor(value))
                                                             : std::to_string(std::llround(value))) +
                    ',';
        }
        text += "\n};\n";
    }
    return text;
}

std::string CNetwork::functionOf(size_t index, const Names& layerNames) const {
    const Stage& stage = staging_.stages[index];
    const int layer = staging_.graph[stage.node].layer;
    std::string pulls;
    for (const RowNeed& need : written_[index].needs) {
        if (plan_.places[need.stage].group == plan_.places[index].group)
            pulls += fmt::format("        stage_{}({});\n", need.stage,
                                 (Index{0, {{kRow, 1}}} * need.stride + (need.last + 1)).text());
    }
    return fmt::format("/* {0} */\nstatic void stage_{1}(long end) {{\n    for (long row = done[{1}]; row < "
                       "end && row < {2}; done[{1}] = (int32_t)++row) {{\n{3}{4}    }}\n}}\n\n",
                       layer == kNoLayer ? "output" : layerNames[layer], index, stage.rows, pulls,
                       written_[index].body);
}

std::string CNetwork::source(const NamedArrays& weights, const Names& layerNames) const {
    std::set<CHelper> helpers;
    std::string helpersText, functions, calls;
    for (size_t index = 0; index < written_.size(); ++index) {
        helpers.insert(written_[index].helpers.begin(), written_[index].helpers.end());
        functions += functionOf(index, layerNames);
        if (plan_.places[index].ringRows == 0)
            calls += fmt::format("    stage_{}({});\n", index, staging_.stages[index].rows);
    }
    if (helpers.contains(CHelper::Quantise))
        helpersText = "/* Define it to see each 8-bit value as it is made. */\n#ifndef "
                      "ESPALIER_WATCH\n#define ESPALIER_WATCH(tensor, index, level) (void)0\n#endif\n\n";
    for (const CHelper helper : helpers) (helpersText += sourceOf(helper)) += '\n';
    return fmt::format(R"({0}
static union {{ float floats[{1}]; int32_t sums[{1}]; int8_t levels[{2}]; }} arena;
/* How many rows each stage has made. A stage makes rows up to `end`, and first asks for those that it reads. */
static int32_t done[{3}];

{4}{5}static void run_network(void) {{
    for (long i = 0; i < {3}; ++i) done[i] = 0;
{6}}}
)",
                       arraysText(weights), plan_.arenaBytes / 4, plan_.arenaBytes, written_.size(),
                       helpersText, functions, calls);
}

std::string CNetwork::addressOf(const std::string& output) const {
    return espalier::addressOf(staging_, staging_.stageOf.at(bound_.outputs.at(output).id), plan_.places);
}

std::map<int, int64_t> CNetwork::flashBytes() const {
    std::map<int, int64_t> bytes;
    for (const auto& [array, layer] : arrays()) bytes[layer] += array.bytes(staging_.graph);
    return bytes;
}

int64_t CNetwork::ramBytes() const {
    int64_t bytes = plan_.arenaBytes + 4 * std::ssize(written_) + 4 * std::ssize(feeds_);
    for (const WrittenStage& stage : written_) bytes += stage.staticBytes;
    return bytes;
}

int CNetwork::peakLayer() const {
    // Padding and rounding belong to the layer that reads a value, but its size is set by the one that makes
    // it.
    const Graph& graph = staging_.graph;
    NodeId id = staging_.stages[plan_.peakStage].node;
    const int own = graph[id].layer;
    while (!graph[id].inputs.empty() && graph[id].as<op::Conv>() == nullptr &&
           graph[id].as<op::Matmul>() == nullptr)
        id = std::ranges::max(graph[id].inputs, {}, [&](NodeId input) {
            return staging_.nodes[input].isFixed ? 0 : elementCount(graph[input].shape);
        });
    return graph[id].inputs.empty() ? own : graph[id].layer;
}

}  // namespace espalier
