// A model as C99: the plan for one sample, printed with its weights, and a header.
#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/exchange/export.h"
#include "core/exchange/source/c_inputs.h"
#include "core/exchange/source/c_kernels.h"
#include "core/graph/ops.h"
#include "core/project/network/expansion.h"
#include "core/project/network/programs.h"
#include "core/runtime/compiler.h"

namespace espalier {
namespace {

/// Whatever follows from the weights alone is worked out now and stored, so that it takes flash and not RAM.
Program withWeightsFolded(Program bound, NamedArrays& weights) {
    Graph& graph = *bound.graph;
    std::vector<bool> varies(graph.size());
    std::map<std::string, Tensor> wanted = std::exchange(bound.outputs, {});
    const auto nameOf = [](NodeId id) { return fmt::format("derived {}", id); };
    for (NodeId id = 0; id < graph.size(); ++id) {
        const Node& node = graph[id];
        varies[id] = node.as<op::Input>() != nullptr || node.as<op::Broadcast>() != nullptr ||
                     node.as<op::Composite>() != nullptr ||
                     std::ranges::any_of(node.inputs, [&](NodeId input) { return varies[input]; });
        for (const NodeId input : node.inputs) {
            if (varies[id] && !varies[input] && !graph[input].inputs.empty())
                bound.outputs[nameOf(input)] = graph.tensor(input);
        }
    }
    if (!bound.outputs.empty()) {
        const std::unique_ptr<Backend> backend = Device{DeviceType::Reference}.open();
        for (const auto& [name, value] : weights) backend->write(name, value);
        const std::unique_ptr<Executable> executable = backend->compile(bound, 1);
        executable->run();
        for (const auto& [name, tensor] : bound.outputs) weights[name] = executable->output(name);
    }
    auto folded = std::make_unique<Graph>();
    std::vector<Tensor> copies;
    for (NodeId id = 0; id < graph.size(); ++id) {
        Node node = graph[id];
        folded->setLayer(node.layer);
        for (NodeId& input : node.inputs) input = copies[input].id;
        copies.push_back(bound.outputs.contains(nameOf(id)) ? state(*folded, nameOf(id), node.shape)
                                                            : folded->add(std::move(node)));
    }
    bound.outputs = std::move(wanted);
    return bound.movedTo(std::move(folded), [&](NodeId id, bool) { return copies[id]; });
}

class CWriter {
public:
    CWriter(const ExportRequest& request, const std::string& stem)
        : request_(request),
          model_(request.model),
          stem_(stem),
          prefix_(identifierOf(stem)),
          macro_(upperCase(prefix_)),
          inputs_(model_.schema, prefix_),
          weights_(model_.weights),
          plan_(compile(
              withWeightsFolded(bindProgram(predictionProgram(model_.project, model_.schema), 1, kKeptInC),
                                weights_),
              1, {.channelsLast = false})),
          output_(plan_.outputs.at(kPredictionOutput)),
          results_(outputsOf(model_.schema)) {
        Identifiers names(reservedInC(prefix_));
        for (const ModelOutput& result : results_) members_.push_back(names.claim(result.port));
    }

    Encoded run() {
        if (cText(stem_) != '"' + stem_ + '"' || stem_.find('\'') != std::string::npos)
            throw Error("C cannot include a header of that name. Use plain letters and digits.");
        const std::vector<std::string> addresses = addressesOfBuffers();
        CKernels kernels(addresses);
        const std::vector<Layer> layers = expandBlocks(model_.project).layers;
        std::string body;
        int layer = kNoLayer;
        for (const Kernel& kernel : plan_.kernels) {
            const std::string name = kernel.layer == kNoLayer ? "output" : layers[kernel.layer].name;
            if (std::exchange(layer, kernel.layer) != kernel.layer)
                body += fmt::format("    /* {} */\n", identifierOf(name));
            body += at("layer " + inQuotes(name), [&] { return kernels.print(kernel); });
        }
        flashBytes_ += inputs_.flashBytes;
        ramBytes_ = plan_.arenaBytes + inputs_.staticBytes + kernels.staticBytes();
        const std::string arena =
            plan_.arenaBytes > 0 ? fmt::format("static float arena[{}];\n", plan_.arenaBytes / 4) : "";
        const std::string source = fmt::format(
            R"(/* Written by Espalier. Its header says how to use it. */
#include "{}.h"

#include <math.h>

{}{}{}
{}
{}void {}_predict(const {}_input *input, {} *output) {{
    (void)input;
{}{}{}}}
{}
{})",
            stem_, stampCheck() + texts(), inputs_.definitions, arena, arrays_, kernels.helpers(), prefix_,
            prefix_, outputType(), inputs_.preparation, body, copyOut(results_.front(), "output", addresses),
            chooser() + predictAll(addresses), selfTest());
        return {source, header(),
                fmt::format("Its weights take {} of flash, and it needs {} of RAM.",
                            counted(flashBytes_, "byte"), counted(ramBytes_, "byte"))};
    }

private:
    int64_t outputs() const { return elementCount(output_.shape); }

    const char* outputType() const { return model_.schema.target.needsDoubles() ? "double" : "float"; }

    std::string stampCheck() const {
        return fmt::format("#if {}_STAMP != 0x{}ULL\n#error \"This source and its header are of different "
                           "exports. Export again.\"\n#endif\n\n",
                           macro_, stampOf(model_));
    }

    /// In doubles, it finishes what prediction() leaves as the network learns it.
    std::string copyOut(const ModelOutput& output, const std::string& into, const Names& addresses) const {
        const Operand& operand = plan_.outputs.at(output.key);
        const TargetSchema& target = *output.target;
        if (!output.needsDoubles())
            return fmt::format("    for (long i = 0; i < {}; ++i) {}[i] = {}[i];\n",
                               elementCount(operand.shape), into, addresses[operand.buffer]);
        std::string lines;
        for (size_t index = 0; index < target.columns.size(); ++index)
            lines += fmt::format("    {4}[{0}] = (double){1}[{0}] * {2:#} + ({3:#});\n", index,
                                 addresses[operand.buffer], target.columns[index].scale,
                                 target.columns[index].origin, into);
        return lines;
    }

    /// The further outputs are still in the static memory when the first has been copied out.
    std::string predictAll(const Names& addresses) const {
        if (results_.size() == 1) return {};
        std::string copies;
        for (size_t index = 1; index < results_.size(); ++index)
            copies += copyOut(results_[index], "outputs->" + members_[index], addresses);
        return fmt::format("\nvoid {0}_predict_all(const {0}_input *input, {0}_outputs *outputs) {{\n    "
                           "{0}_predict(input, outputs->{1});\n{2}}}\n",
                           prefix_, members_.front(), copies);
    }

    std::string declarationsOfAll() const {
        std::string text;
        for (const TargetSchema* target : namedTargets())
            text += fmt::format("\nextern const char *const {}[{}];", arrayOfNames(*target),
                                target->valueNames().size());
        if (results_.size() == 1) return text.empty() ? text : text + '\n';
        text += "\ntypedef struct {\n";
        for (size_t index = 0; index < results_.size(); ++index)
            text += fmt::format("    /* {3}. */ {0} {1}[{2}];\n",
                                results_[index].needsDoubles() ? "double" : "float", members_[index],
                                elementCount(plan_.outputs.at(results_[index].key).shape),
                                capitalised(results_[index].help));
        return text +
               fmt::format(
                   "}} {0}_outputs;\nvoid {0}_predict_all(const {0}_input *input, {0}_outputs *outputs);\n",
                   prefix_);
    }

    /// Those with labels, masks or boxes, and further ones with classes.
    std::vector<const TargetSchema*> namedTargets() const {
        std::vector<const TargetSchema*> targets = model_.schema.targets();
        std::erase_if(targets, [&](const TargetSchema* target) {
            return target->labels.empty() &&
                   (target->classNames().empty() || (target == &model_.schema.target && !target->scene));
        });
        return targets;
    }

    std::string arrayOfNames(const TargetSchema& target) const {
        return prefix_ + (target.scene ? "_classes"
                          : target.labels.empty()
                              ? fmt::format("_classes{}", &target - model_.schema.furtherTargets.data() + 2)
                              : "_labels");
    }

    std::vector<std::string> addressesOfBuffers() {
        Identifiers names("");
        std::vector<std::string> addresses;
        for (const Buffer& buffer : plan_.buffers) {
            if (buffer.kind == Buffer::Kind::Temporary || buffer.kind == Buffer::Kind::Input) {
                addresses.push_back(buffer.kind == Buffer::Kind::Input ? inputs_.addresses.at(buffer.name)
                                    : buffer.offset == 0               ? "arena"
                                                         : fmt::format("(arena + {})", buffer.offset / 4));
                continue;
            }
            Names values;
            for (int64_t index = 0; index < buffer.elements; ++index)
                values.push_back(cNumber(buffer.kind == Buffer::Kind::State
                                             ? weights_.at(buffer.name).values[index]
                                             : buffer.values[index % buffer.values.size()]));
            addresses.push_back("k_" + names.claim(buffer.name.empty() ? "constant" : buffer.name));
            arrays_ += fmt::format("static const float {}[{}] = {{{}}};\n", addresses.back(), buffer.elements,
                                   wrapped(values, "    "));
            flashBytes_ += 4 * buffer.elements;
        }
        return addresses;
    }

    std::string texts() const {
        descriptionOf(model_, request_.metadata);
        Names classes, entries;
        std::ranges::transform(model_.schema.target.classes, std::back_inserter(classes), cText);
        for (const auto& [key, value] : request_.metadata)
            entries.push_back(fmt::format("{{{}, {}}}", cText(key), cText(value)));
        entries.emplace_back("{0, 0}");
        std::string others;
        for (const TargetSchema* target : namedTargets()) {
            Names names = target->valueNames();
            std::ranges::transform(names, names.begin(), cText);
            others += fmt::format("const char *const {}[{}] = {{{}}};\n", arrayOfNames(*target), names.size(),
                                  wrapped(names, "    "));
        }
        return others +
               fmt::format("const char *const {}_metadata[][2] = {{{}}};\n", prefix_,
                           wrapped(entries, "    ")) +
               (!model_.schema.target.classes.empty()
                    ? fmt::format("const char *const {}_classes[{}_OUTPUTS] = {{{}}};\n", prefix_, macro_,
                                  wrapped(classes, "    "))
                    : "");
    }

    std::string chooser() const {
        if (model_.schema.target.classes.empty()) return {};
        return fmt::format(
            "\nlong {}_choose(const float *output) {{\n{}}}\n", prefix_,
            model_.threshold
                ? fmt::format("    return output[1] > {};\n", cNumber(*model_.threshold))
                : fmt::format("    long best = 0;\n    for (long i = 1; i < {}_OUTPUTS; ++i)\n        if "
                              "(output[i] > output[best]) best = i;\n    return best;\n",
                              macro_));
    }

    std::string selfTest() const {
        constexpr size_t kMostCompared = 64;
        const Predictions answers = predictExactly(model_, inputs_.sample, {DeviceType::Cpu});
        const Numbers& values = answers.values;
        const size_t stride = divideUp(std::ssize(values), kMostCompared);
        Names expected;
        for (size_t index = 0; index < values.size(); index += stride)
            expected.push_back(answers.needDoubles ? fmt::format("{:#}", values[index])
                                                   : cNumber(values[index]));
        const std::vector<ColumnSchema>& targets = model_.schema.target.columns;
        const std::string isClose =
            answers.needDoubles
                ? fmt::format("fabs(found - expected[i]) <= {:#}",
                              1e-3 * std::ranges::max(targets, {}, &ColumnSchema::scale).scale)
                : "fabsf(found - expected[i]) <= 1e-3f * (1 + fabsf(expected[i]))";
        return fmt::format(R"(int {0}_self_test(void) {{
    static const {6} expected[] = {{{2}}};
    static {0}_input input;
    static {6} output[{1}_OUTPUTS];
{3}    {0}_predict(&input, output);
    for (long i = 0; i < {4}; ++i) {{
        const {6} found = output[i * {5}];
        const int both_nan = found != found && expected[i] != expected[i];
        if (found != expected[i] && !both_nan && !({7})) return 0;
    }}
    return 1;
}}
)",
                           prefix_, macro_, wrapped(expected, "        "), inputs_.madeUp, expected.size(),
                           stride, outputType(), isClose);
    }

    std::string header() const {
        const bool classes = !model_.schema.target.classes.empty();
        return fmt::format(
            R"(/* A trained network, written by Espalier as C99. It needs only libm, and no heap.
 * Compile it without -ffast-math, as NAN stands for a missing value. */
#ifndef {1}_H
#define {1}_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

/* In bytes: its weights, less its code and names; and its static memory, less your input and output. */
#define {1}_FLASH {2}L
#define {1}_RAM {3}L
/* {4} */
#define {1}_OUTPUTS {5}
/* By this, the source knows that this header is its own. */
#define {1}_STAMP 0x{11}ULL

/* One sample, as raw values. */
typedef struct {{
{6}}} {0}_input;

{7}/* Pairs of a key and its value, and then a pair of null pointers. */
extern const char *const {0}_metadata[][2];

/* It works in static memory, so let one call end before the next begins. */
void {0}_predict(const {0}_input *input, {10} *output);
{8}
/* 1 if a made-up sample gives the answers that it gave in Espalier. If linked, it takes {9} more bytes of RAM. */
int {0}_self_test(void);

#ifdef __cplusplus
}}
#endif
#endif
)",
            prefix_, macro_, flashBytes_, ramBytes_, capitalised(model_.schema.task().outputHelp()) + '.',
            outputs(), inputs_.members, inputs_.declarations,
            (classes
                 ? fmt::format("\nextern const char *const {0}_classes[{1}_OUTPUTS];\n/* The place of the "
                               "class that is predicted. */\nlong {0}_choose(const float *output);\n",
                               prefix_, macro_)
                 : "") +
                declarationsOfAll(),
            inputs_.structBytes + (model_.schema.target.needsDoubles() ? 8 : 4) * outputs(), outputType(),
            stampOf(model_));
    }

    const ExportRequest& request_;
    const Model& model_;
    std::string stem_, prefix_, macro_;
    CInputs inputs_;
    NamedArrays weights_;
    Plan plan_;
    const Operand& output_;
    std::vector<ModelOutput> results_;
    /// Their names in the struct of all outputs.
    Names members_;
    std::string arrays_;
    int64_t flashBytes_ = 0, ramBytes_ = 0;
};

}  // namespace

Encoded encodeC(const ExportRequest& request, const std::string& stem) {
    return CWriter(request, stem).run();
}

}  // namespace espalier
