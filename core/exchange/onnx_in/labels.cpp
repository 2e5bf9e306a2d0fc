#include "core/exchange/onnx_in/labels.h"

#include <algorithm>
#include <ranges>

#include "core/project/edits/scope.h"
#include "core/project/network/lowering.h"

namespace espalier::onnx_in {
namespace {

/// Null for an input or an initializer.
const Operator* makerOf(const OnnxFile& file, const std::string& value) {
    const auto found = std::ranges::find_if(
        file.operators, [&](const Operator& op) { return std::ranges::count(op.outputs, value) > 0; });
    return found == file.operators.end() ? nullptr : &*found;
}

/// The value that this one only renames.
std::string sourceOf(const OnnxFile& file, std::string value) {
    for (const Operator& op : std::views::reverse(file.operators)) {
        const bool renames = op.type == "Identity" || op.type == "ZipMap" || op.type == "Cast";
        if (renames && op.outputs == Names{value} && !op.inputs.empty()) value = op.inputs.front();
    }
    return value;
}

/// A softmax, or 1 - p beside p.
bool isDistribution(const OnnxFile& file, const std::string& value) {
    const Operator* op = makerOf(file, value);
    if (op == nullptr || op->type != "Concat" || op->inputs.size() != 2)
        return op != nullptr && op->type == "Softmax";
    const Operator *rest = makerOf(file, op->inputs[0]), *chance = makerOf(file, op->inputs[1]);
    if (rest == nullptr || chance == nullptr || rest->type != "Sub" || chance->type != "Sigmoid" ||
        rest->inputs.size() != 2 || rest->inputs[1] != op->inputs[1])
        return false;
    const auto whole = file.initializers.find(rest->inputs[0]);
    return whole != file.initializers.end() && whole->second->values == Numbers{1};
}

Names namesIn(const ConstantTensor& labels) {
    Names names = labels.texts;
    for (const double value : labels.values) names.push_back(fmt::format("{}", value));
    return names;
}

/// From the list in which the graph looks up the likeliest class.
Names classesOf(const OnnxFile& file, const std::string& output) {
    const std::string probabilities = sourceOf(file, output);
    if (!isDistribution(file, probabilities)) return {};
    for (const Operator& op : file.operators) {
        if (op.type != "ArrayFeatureExtractor" || op.inputs.size() != 2) continue;
        const auto labels = file.initializers.find(op.inputs[0]);
        const Operator* choice = makerOf(file, op.inputs[1]);
        if (labels != file.initializers.end() && choice != nullptr && choice->type == "ArgMax" &&
            choice->inputs.size() == 1 && sourceOf(file, choice->inputs[0]) == probabilities)
            return namesIn(*labels->second);
    }
    return {};
}

void removeUnusedOperators(OnnxFile& file) {
    std::set<std::string> needed(file.outputs.begin(), file.outputs.end());
    std::vector<Operator> kept;
    for (const Operator& op : std::views::reverse(file.operators)) {
        if (std::ranges::none_of(op.outputs, [&](const std::string& name) { return needed.contains(name); }))
            continue;
        needed.insert(op.inputs.begin(), op.inputs.end());
        needed.erase("");
        kept.push_back(op);
    }
    file.operators.assign(kept.rbegin(), kept.rend());
}

}  // namespace

Names removeLabels(OnnxFile& file) {
    std::set<std::string> varying, decided;
    for (const Port& port : file.inputs) varying.insert(port.name);
    for (const Operator& op : file.operators) {
        const auto reads = [&](const std::set<std::string>& values) {
            return std::ranges::any_of(op.inputs,
                                       [&](const std::string& name) { return values.contains(name); });
        };
        if (reads(varying)) varying.insert(op.outputs.begin(), op.outputs.end());
        if (op.type == "ArgMax" || op.type == "Binarizer" || reads(decided))
            decided.insert(op.outputs.begin(), op.outputs.end());
    }
    Names kept = file.outputs;
    // One that does not vary is the list of all classes.
    std::erase_if(kept, [&](const std::string& name) {
        return file.discreteOutputs.contains(name) && (decided.contains(name) || !varying.contains(name));
    });
    if (kept.empty() || kept == file.outputs) return {};
    file.outputs = std::move(kept);
    Names classes = classesOf(file, file.outputs.front());
    removeUnusedOperators(file);
    return classes;
}

void setClasses(Model& model, const Names& classes) {
    Project& project = model.project;
    const Shape shape{std::ssize(classes)};
    if (classes.size() < 2) return;
    const LoweredNetwork network = lowerNetwork(project, model.schema, Mode::Inference);
    if (network.heads.empty() || network.head().output.shape() != withBatch(shape)) return;
    // A classifier's output is scores, whose softmax it predicts. Logarithms of probabilities serve.
    Layer loss = project.network.back();
    const Layer last = *project.find(project.output);
    loss.type = classificationTask().defaultLoss();
    project.network.pop_back();
    if (last.type == "softmax") {
        loss.from = last.from;
    } else {
        project.output = Namer(project).uniqueName("scores");
        project.network.push_back({project.output, "log", {last.name}});
        loss.from = {project.output};
    }
    project.network.push_back(std::move(loss));
    project.data.randomTarget = {.classes = shape[0]};
    model.schema.target = TargetSchema::ofClasses(classes);
}

}  // namespace espalier::onnx_in
