// A model as C99: its network, the functions that a user calls, and a header.
#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/embedded/budget.h"
#include "core/embedded/c_block.h"
#include "core/embedded/c_network.h"
#include "core/exchange/export.h"
#include "core/exchange/source/c_inputs.h"
#include "core/exchange/source/c_raw_input.h"
#include "core/exchange/source/c_trial.h"
#include "core/project/network/expansion.h"
#include "core/project/network/programs.h"

namespace espalier {
namespace {

Model asExportedToC(const ExportRequest& request) {
    Model model = request.model;
    // It would outweigh a network that is made for a small board.
    if (request.int8) model.schema.target.calibration.familiarity.reset();
    return model;
}

std::map<std::string, CFeed> feedsFor(const std::optional<CRawInput>& raw) {
    if (!raw) return {};
    return {{raw->feed, {CRawInput::kReader, true}}};
}

class CWriter {
public:
    CWriter(const ExportRequest& request, const std::string& stem)
        : request_(request),
          model_(asExportedToC(request)),
          stem_(stem),
          prefix_(identifierOf(stem)),
          macro_(upperCase(prefix_)),
          inputs_(model_.schema, prefix_),
          raw_(CRawInput::of(model_.schema)),
          network_(model_.rewritten(predictionProgram(model_.project, model_.schema)), feedsFor(raw_)),
          results_(outputsOf(model_.schema)) {
        Identifiers names(reservedInC(prefix_));
        for (const ModelOutput& result : results_) members_.push_back(names.claim(result.port));
    }

    Encoded run() {
        if (cText(stem_) != '"' + stem_ + '"' || stem_.find('\'') != std::string::npos)
            throw Error("C cannot include a header of that name. Use plain letters and digits.");
        Names layers;
        for (const Layer& layer : expandBlocks(model_.project).layers)
            layers.push_back(identifierOf(layer.name));
        flashBytes_ = inputs_.flashBytes;
        for (const auto& [layer, bytes] : network_.flashBytes()) flashBytes_ += bytes;
        ramBytes_ = network_.ramBytes() + inputs_.staticBytes + (raw_ ? 4 : 0);
        const std::string source = fmt::format(
            R"(/* Written by Espalier. Its header says how to use it. */
#include "{}.h"

#include <math.h>

{}{}{}
{}
static void run_into({} *output) {{
    run_network();
{}}}
{}{}
{})",
            stem_, stampCheck() + texts(), inputs_.definitions, pointers(),
            network_.source(model_.weights, layers), outputType(), copyOut(results_.front(), "output"),
            entries(), chooser() + predictAll(), selfTest());
        Encoded encoded{.bytes = source, .companion = header(), .flash = flashBytes_, .ram = ramBytes_};
        encoded.remark = fmt::format("Its weights take {} of flash, and it needs {} of RAM. {}",
                                     counted(flashBytes_, "byte"), counted(ramBytes_, "byte"),
                                     tryC(stem_, source, encoded.companion));
        if (request_.int8 && hasBudget(model_.project)) {
            Footprint footprint = footprintOf(model_.project, model_.schema);
            std::tie(footprint.flash, footprint.ram) = std::pair(flashBytes_, ramBytes_);
            encoded.warnings = excessesOf(footprint, model_.project);
        }
        return encoded;
    }

private:
    int64_t valuesOf(const ModelOutput& output) const {
        return elementCount(network_.bound().outputs.at(output.key).shape());
    }
    int64_t outputs() const { return valuesOf(results_.front()); }

    std::string pointers() const {
        std::string text = raw_ ? raw_->definitions : "";
        for (const InputSchema& input : model_.schema.inputs) {
            std::set<std::string> declared;
            for (const InputPort& port : input.ports()) {
                const auto feed = network_.feeds().find(port.feed);
                if (feed != network_.feeds().end() && !feed->second.isFunction &&
                    declared.insert(port.feed).second)
                    text +=
                        fmt::format("static const {} *{};\n", traitsOf(port.type).cName, feed->second.name);
            }
        }
        return text;
    }

    /// Makes the network read the length of a raw sound.
    std::string pointToRawLength() const {
        const auto feed = network_.feeds().find(raw_.value().lengthFeed);
        return feed == network_.feeds().end() ? ""
                                              : fmt::format("    {} = &raw_length;\n", feed->second.name);
    }

    std::string entries() const {
        std::string taking = raw_ ? "    given_raw = 0;\n" : "";
        for (const auto& [name, feed] : network_.feeds())
            taking += fmt::format("    {} = {};\n", feed.isFunction ? "given_floats" : feed.name,
                                  inputs_.addresses.at(name));
        std::string text = fmt::format("\nvoid {0}_predict(const {0}_input *input, {1} *output) {{\n    "
                                       "(void)input;\n{2}{3}    run_into(output);\n}}\n",
                                       prefix_, outputType(), inputs_.preparation, taking);
        if (raw_)
            text += fmt::format("\n{} {{\n{}{}    run_into(output);\n}}\n", rawSignature(*raw_), raw_->taking,
                                pointToRawLength());
        return text;
    }

    std::string rawSignature(const CRawInput& raw) const {
        return fmt::format("void {}_{}({}, {} *output)", prefix_, raw.entry, raw.parameters, outputType());
    }

    const char* outputType() const { return model_.schema.target.needsDoubles() ? "double" : "float"; }

    std::string stampCheck() const {
        return fmt::format("#if {}_STAMP != 0x{}ULL\n#error \"This source and its header are of different "
                           "exports. Export again.\"\n#endif\n\n",
                           macro_, stampOf(model_));
    }

    /// In doubles, it finishes what prediction() leaves as the network learns it.
    std::string copyOut(const ModelOutput& output, const std::string& into) const {
        const std::string address = network_.addressOf(output.key);
        const TargetSchema& target = *output.target;
        if (!output.needsDoubles())
            return fmt::format("    for (long i = 0; i < {}; ++i) {}[i] = {}[i];\n", valuesOf(output), into,
                               address);
        std::string lines;
        for (size_t index = 0; index < target.columns.size(); ++index)
            lines += fmt::format("    {4}[{0}] = (double){1}[{0}] * {2:#} + ({3:#});\n", index, address,
                                 target.columns[index].scale, target.columns[index].origin, into);
        return lines;
    }

    /// The further outputs are still in the static memory when the first has been copied out.
    std::string predictAll() const {
        if (results_.size() == 1) return {};
        std::string copies;
        for (size_t index = 1; index < results_.size(); ++index)
            copies += copyOut(results_[index], "outputs->" + members_[index]);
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
                                valuesOf(results_[index]), capitalised(results_[index].help));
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
        // A last bit in the floats before an integer layer can move a level, and that others.
        const double share = request_.int8 ? 0.05 : 1e-3;
        const std::string isClose =
            answers.needDoubles
                ? fmt::format("fabs(found - expected[i]) <= {:#}",
                              share * std::ranges::max(targets, {}, &ColumnSchema::scale).scale)
                : fmt::format("fabsf(found - expected[i]) <= {} * (1 + fabsf(expected[i]))", cNumber(share));
        // A picture or a sound is made up as it is read, and so needs no memory.
        const std::string running =
            !raw_ ? fmt::format("    static {0}_input input;\n{1}    {0}_predict(&input, output);\n", prefix_,
                                inputs_.madeUp)
                  : fmt::format("    given_raw = 0;\n    given_floats = 0;\n{}{}    run_into(output);\n",
                                raw_->lengthFeed.empty() ? ""
                                                         : fmt::format("    raw_length = {};\n",
                                                                       model_.schema.inputs.front().shape[0]),
                                pointToRawLength());
        return fmt::format(R"(int {0}_self_test(void) {{
    static const {6} expected[] = {{{2}}};
    static {6} output[{1}_OUTPUTS];
{3}    for (long i = 0; i < {4}; ++i) {{
        const {6} found = output[i * {5}];
        const int both_nan = found != found && expected[i] != expected[i];
        if (found != expected[i] && !both_nan && !({7})) return 0;
    }}
    return 1;
}}
)",
                           prefix_, macro_, wrapped(expected, "        "), running, expected.size(), stride,
                           outputType(), isClose);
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
            (raw_ ? fmt::format("/* {} */\n{};\n", raw_->help, rawSignature(*raw_)) : "") +
                (classes ? fmt::format(
                               "\nextern const char *const {0}_classes[{1}_OUTPUTS];\n/* The place of the "
                               "class that is predicted. */\nlong {0}_choose(const float *output);\n",
                               prefix_, macro_)
                         : "") +
                declarationsOfAll(),
            (raw_ ? 0 : inputs_.structBytes) + (model_.schema.target.needsDoubles() ? 8 : 4) * outputs(),
            outputType(), stampOf(model_));
    }

    const ExportRequest& request_;
    Model model_;
    std::string stem_, prefix_, macro_;
    CInputs inputs_;
    std::optional<CRawInput> raw_;
    CNetwork network_;
    std::vector<ModelOutput> results_;
    /// Their names in the struct of all outputs.
    Names members_;

    int64_t flashBytes_ = 0, ramBytes_ = 0;
};

}  // namespace

Encoded encodeC(const ExportRequest& request, const std::string& stem) {
    return CWriter(request, stem).run();
}

}  // namespace espalier
