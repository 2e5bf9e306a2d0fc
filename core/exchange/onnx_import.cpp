// Decides how an ONNX model's inputs become samples, and checks that against the graph itself.
#include <algorithm>

#include "core/base/memory.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/exchange/description.h"
#include "core/exchange/discrepancy.h"
#include "core/exchange/import.h"
#include "core/exchange/onnx_in/labels.h"
#include "core/exchange/onnx_in/mixing.h"
#include "core/exchange/self_check.h"
#include "core/project/network/programs.h"

namespace espalier {
namespace {

using namespace onnx_in;

/// The layers that it was exported from, if it says so and its graph still agrees with them.
std::optional<Model> originalOf(const OnnxFile& file) {
    if (!describesModel(file.metadata)) return {};
    try {
        Model model = describedModel(file.metadata);
        for (const auto& [name, spec] : predictionProgram(model.project, model.schema).states) {
            // The graph holds only the weights that the prediction needs.
            const auto found = file.initializers.find(name);
            model.weights[name] = found == file.initializers.end()
                                      ? initialValue(name, spec, 1)
                                      : Array{found->second->shape,
                                              {found->second->values.begin(), found->second->values.end()}};
        }
        checkOnnx(model, file);
        return model;
    } catch (const Error&) {
        return {};
    }
}

/// With every length but the first fixed.
std::vector<Port> portsOf(const OnnxFile& file, const Shape& sample, Names& notes) {
    std::vector<Port> ports = file.inputs;
    if (ports.empty()) throw Error("it has no inputs.");
    if (!sample.empty() && (ports.size() != 1 || ports[0].shape.size() != sample.size() + 1))
        throw Error("a shape can be given only for a model of one input, with a length for each axis after "
                    "the first.");
    for (Port& port : ports) {
        if (port.type == Type::Text || port.type == Type::Truth)
            throw Error("its input {} is text or truth values, which cannot be imported.",
                        inQuotes(port.name));
        if (port.shape.size() > 6) throw Error("its input {} has over 6 axes.", inQuotes(port.name));
        if (!sample.empty()) std::ranges::copy(sample, port.shape.begin() + 1);
        if (port.shape.size() == 4 && port.shape[1] != Port::kFree && port.shape[2] == Port::kFree &&
            port.shape[3] == Port::kFree) {
            port.shape[2] = port.shape[3] = 224;
            notes.emplace_back("It takes images of any size, and was imported for 224 × 224. Another size "
                               "can be given on the command line (--shape).");
        }
        if (port.shape.size() > 1 && std::count(port.shape.begin() + 1, port.shape.end(), Port::kFree) > 0)
            throw Error("its input {} has lengths that are left free. Import it on the command line, and "
                        "give those of one sample (--shape 3,224,224).",
                        inQuotes(port.name));
    }
    return ports;
}

std::vector<Port> withBatchOf(std::vector<Port> ports, int64_t batch) {
    for (Port& port : ports) port.shape[0] = batch;
    return ports;
}

/// Whether each output is the same for samples one by one as for all at once. With `mayBeFlat`, the samples'
/// results may lie end to end in one column, as scikit-learn's regressors give several targets.
std::vector<bool> agreeing(const Translated& single, const Translated& whole, const std::vector<Port>& ports,
                           bool mayBeFlat = false) {
    Feeds feeds;
    RandomSequence random(1);
    for (const Port& port : ports) {
        requireMemory(4.0 * sizeof(double) * static_cast<double>(elementCount(port.shape)), "Its input",
                      "Export it with a batch of 1.");
        Numbers& values = feeds[port.name].values;
        values.resize(elementCount(port.shape));
        for (double& value : values)
            value =
                port.type == Type::Real ? 0.1 + 2 * random.uniform() : static_cast<double>(random.below(2));
    }
    const std::vector<Array> apart = single.run(feeds, static_cast<int32_t>(ports[0].shape[0])),
                             together = whole.run(feeds, 1);
    const std::vector<bool> mixes = mixesSamples(whole, ports[0].shape[0]);
    // A network that amplifies rounding, as a deep untrained one does, answers a nudge with as large a
    // change.
    const auto differsByRounding = [&](size_t index) {
        const Discrepancy found(together[index].values, apart[index].values);
        if (found.isWithin(1e-3)) return true;
        Feeds nudged = feeds;
        for (const Port& port : ports) {
            for (double& value : nudged[port.name].values)
                value *= port.type == Type::Real ? 1 + 1e-6 * random.uniform() : 1;
        }
        return found.isWithin(0.1) &&
               found.largest <=
                   10 * Discrepancy(together[index].values, whole.run(nudged, 1)[index].values).largest;
    };
    std::vector<bool> agree;
    agree.reserve(apart.size());
    for (size_t index = 0; index < apart.size(); ++index) {
        Shape stacked = bindBatch(withBatch(single.shapes[index]), ports[0].shape[0]),
              wanted = whole.shapes[index];
        for (Shape* shape : {&stacked, &wanted}) std::erase(*shape, 1);
        agree.push_back(!mixes[index] && (stacked == wanted || (mayBeFlat && wanted.size() == 1)) &&
                        differsByRounding(index));
    }
    return agree;
}

/// None unless it gives the answers of `whole`.
std::optional<Translated> forOneSample(const OnnxFile& file, const std::vector<Port>& ports,
                                       const Translated& whole, const FixedBatch& batch) {
    try {
        Translated single = translate(file, withBatchOf(ports, 1), batch);
        return std::ranges::all_of(agreeing(single, whole, ports), std::identity())
                   ? std::optional(std::move(single))
                   : std::nullopt;
    } catch (const Error&) {
        return {};
    }
}

Imported importedFrom(Translated translated, const OnnxFile& file, Names notes) {
    Imported imported{std::move(translated.model), std::move(notes)};
    for (size_t index = 0; index < file.outputs.size(); ++index) {
        if (!translated.outputs[index].empty())
            imported.outputs[file.outputs[index]] = translated.outputs[index];
    }
    for (const InputSchema& input : imported.model.schema.inputs)
        imported.inputs[translated.ports.at(input.name)] = input.name;
    return imported;
}

Imported importGraph(const OnnxFile& file, const Shape& sample) {
    Names notes;
    std::vector<Port> ports = portsOf(file, sample, notes);
    const int64_t batch = ports[0].shape.empty() ? 0 : ports[0].shape[0];
    const bool hasOneBatch = std::ranges::all_of(
        ports, [&](const Port& port) { return !port.shape.empty() && port.shape[0] == batch; });
    if (!hasOneBatch && std::ranges::any_of(ports, [](const Port& port) { return hasBatch(port.shape); }))
        throw Error("the first axis of some inputs is free, and that of others is fixed. Export it with one "
                    "batch axis for all.");
    if (hasOneBatch && batch == 1) return importedFrom(translate(file, ports), file, notes);

    if (batch == Port::kFree) {
        Translated single = translate(file, withBatchOf(ports, 1));
        const std::vector<bool> agree =
            agreeing(single, translate(file, withBatchOf(ports, 2)), withBatchOf(ports, 2), true);
        if (!agree.front())
            throw Error(
                "its first output mixes the samples of a batch, or does not have them as its first axis. "
                "Export it so that each sample's result follows from that sample alone.");
        for (size_t index = 0; index < agree.size(); ++index) {
            if (!agree[index]) single.outputs[index].clear();
        }
        return importedFrom(std::move(single), file, notes);
    }
    // A fixed first axis may be a batch, or may be part of the one sample. The graph's own answers tell.
    Translated whole = translate(file, ports);
    for (const bool standsAlone : {true, false}) {
        std::optional<Translated> single =
            hasOneBatch ? forOneSample(file, ports, whole, {batch, standsAlone}) : std::nullopt;
        if (single) return importedFrom(std::move(*single), file, notes);
    }
    notes.emplace_back("Its first axis is not a free batch, so each whole input counts as one sample.");
    return importedFrom(std::move(whole), file, notes);
}

}  // namespace

Imported importOnnx(std::string_view bytes, const Path& path, const Shape& sample) {
    OnnxFile file = parseOnnx(bytes, path);
    if (std::optional<Model> original = originalOf(file)) return {std::move(*original)};
    const Names outputs = file.outputs, classes = removeLabels(file);
    requireKnownOperators(file);
    Imported imported = importGraph(file, sample);
    setClasses(imported.model, classes);
    if (imported.model.schema.target.classes.empty() && file.outputs.front() != outputs.front())
        imported.notes.push_back(fmt::format("Its output {} holds labels, so it predicts {} instead.",
                                             inQuotes(outputs.front()), inQuotes(file.outputs.front())));
    return imported;
}

}  // namespace espalier
