#include "core/exchange/onnx_in/translation.h"

#include <QRegularExpression>
#include <algorithm>

#include <fmt/ranges.h>

#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/exchange/onnx_in/folding.h"
#include "core/exchange/onnx_in/operators.h"
#include "core/model/running.h"
#include "core/project/network/lowering.h"

namespace espalier::onnx_in {
namespace {

const Translations& translations() {
    static const Translations kAll = [] {
        Translations all = arithmeticOperators();
        for (Translations more :
             {shapeOperators(), slidingOperators(), learnedOperators(), preprocessingOperators()})
            all.merge(more);
        return all;
    }();
    return kAll;
}

std::string layerNameFrom(const QString& words, const std::string& otherwise) {
    static const QRegularExpression kApart("[^\\p{L}\\p{N}]+"), kEnds("^_|_$");
    const QString name = QString(words).replace(kApart, "_").right(40).remove(kEnds);
    return name.isEmpty() ? otherwise : name.toStdString();
}

/// After its weight if that is named as in PyTorch, or else after the module in "/layer1/layer1.0/relu/Relu".
std::string layerNameOf(const Operator& op) {
    const QString type = QString::fromStdString(op.type);
    for (const std::string& input : op.inputs) {
        if (input.ends_with(".weight") && op.type != "Mul")
            return layerNameFrom(QString::fromStdString(input).chopped(7), "layer");
    }
    QStringList steps;
    for (const QString& step : QString::fromStdString(op.name).split('/', Qt::SkipEmptyParts)) {
        if (!steps.empty() && step.startsWith(steps.back() + '.')) steps.removeLast();
        steps << step;
    }
    const bool isModule = steps.size() > 1 && steps.back() == type &&
                          (op.type == "Conv" || steps[steps.size() - 2].contains(type, Qt::CaseInsensitive));
    if (isModule) steps.removeLast();
    return layerNameFrom(steps.join('_').toLower().remove("node_"), type.toLower().toStdString());
}

class Translator {
public:
    Translator(const OnnxFile& file, const FixedBatch& batch) : file_(file) {
        builder_.fixedBatch = batch;
        for (const auto& [name, known] : file.initializers) values_.emplace(name, OnnxValue(known));
        for (const Operator& op : file.operators) {
            for (const std::string& input : op.inputs) ++readers_[input];
        }
        for (const std::string& output : file.outputs) ++readers_[output];
    }

    /// Inputs among `bound` become constants. If `anchored`, an input of zero is added to each output, since
    /// even a model of constants needs one.
    Translated run(const std::vector<Port>& inputs, const Feeds& bound, bool anchored) {
        for (const Port& port : inputs) {
            builder_.setName(layerNameFrom(QString::fromStdString(port.name), "input"));
            values_[port.name] =
                bound.contains(port.name) ? OnnxValue(bound.at(port.name)) : builder_.addInput(port);
        }
        if (anchored) anchor_ = builder_.addInput({{}, Type::Real, {1}});
        for (const Operator& op : file_.operators)
            at(op.name.empty() ? op.type : op.type + ' ' + inQuotes(op.name), [&] { apply(op); });
        Names outputs;
        std::vector<Shape> shapes;
        for (const std::string& name : file_.outputs) {
            builder_.setName(layerNameFrom(QString::fromStdString(name), "output"));
            outputs.push_back(at("the output " + inQuotes(name), [&] {
                OnnxValue value = valueOf(name);
                shapes.push_back(value.shape);
                if (value.type == Type::Integer && counts_.contains(value.layer)) value.type = Type::Real;
                return builder_.layerOf(anchor_ ? builder_.combine("add", {value, *anchor_}) : value);
            }));
        }
        return {builder_.finish(outputs), outputs, builder_.ports(), shapes};
    }

private:
    const OnnxValue& valueOf(const std::string& name) const {
        if (const auto found = values_.find(name); found != values_.end()) return found->second;
        if (const auto missing = unmade_.find(name); missing != unmade_.end())
            throw Error("{} cannot be imported.", missing->second);
        throw Error("nothing before it makes {}. The file is damaged.", inQuotes(name));
    }

    void apply(const Operator& op) {
        std::vector<const OnnxValue*> operands;
        operands.reserve(op.inputs.size());
        for (const std::string& input : op.inputs)
            operands.push_back(input.empty() ? nullptr : &valueOf(input));
        const Call call(op, std::move(operands), file_.opset);
        builder_.setName(layerNameOf(op));
        const OnnxValues results = resultsOf(op, call);
        call.finish();
        for (size_t index = 0; index < op.outputs.size(); ++index) {
            if (index >= results.size()) {
                unmade_[op.outputs[index]] = fmt::format("output {} of {}", index + 1, op.type);
                continue;
            }
            if (results[index].known)
                requireMemory(constants_ +=
                              2.0 * sizeof(double) * static_cast<double>(results[index].known->values.size()),
                              "Its constants", "It is too large to import here.");
            if (op.type == "Cast" && !results[index].known && call[0].type == Type::Truth)
                counts_.insert(results[index].layer);
            OnnxValue& result = values_[op.outputs[index]] = results[index];
            result.format = result.type == Type::Real ? call.format() : Format();
        }
    }

    OnnxValues resultsOf(const Operator& op, const Call& call) {
        if (const std::optional<OnnxValue> result = folded(call)) return {*result};
        // PyTorch writes a dense layer on a sequence as a product and a sum.
        for (size_t side = 0; op.type == "Add" && call.count() == 2 && side < 2; ++side) {
            if (products_.contains(op.inputs[side]) && readers_[op.inputs[side]] == 1 &&
                builder_.takeBias(call[side], call[1 - side]))
                return {call[side]};
        }
        if (op.type == "MatMul" && call.wants(0)) products_.insert(op.outputs.front());
        if (!translations().contains(op.type))
            throw Error("it can be imported only where its inputs are constant.");
        return translations().at(op.type)(call, builder_);
    }

    const OnnxFile& file_;
    NetworkBuilder builder_;
    std::map<std::string, OnnxValue> values_;
    std::map<std::string, std::string> unmade_;
    std::map<std::string, int> readers_;
    /// Results of MatMul; and layers whose whole numbers were truths, and so are held as floats.
    std::set<std::string> products_, counts_;
    std::optional<OnnxValue> anchor_;
    double constants_ = 0;
};

}  // namespace

void requireKnownOperators(const OnnxFile& file) {
    std::set<std::string> unknown;
    for (const Operator& op : file.operators) {
        if (!translations().contains(op.type) && !canFold(op.type)) unknown.insert(inQuotes(op.type));
    }
    if (!unknown.empty())
        throw Error("it has operators that cannot be imported: {}.", fmt::join(unknown, ", "));
}

Translated translate(const OnnxFile& file, const std::vector<Port>& inputs, const FixedBatch& batch) {
    requireKnownOperators(file);
    return Translator(file, batch).run(inputs, {}, false);
}

std::vector<Array> Translated::run(const Feeds& feeds, int32_t samples) const {
    Samples fed{samples};
    for (const InputSchema& input : model.schema.inputs) {
        const int64_t width = elementCount(input.shape);
        const auto feed = feeds.find(ports.at(input.name));
        const Numbers values = feed != feeds.end() ? feed->second.values : Numbers(samples * width);
        fed.fields.push_back(input.traits().vocabulary > 0
                                 ? Field{input.name, width, Field::Indices(values.begin(), values.end())}
                                 : Field{input.name, width, Field::Reals(values.begin(), values.end())});
    }
    std::vector<Array> results(outputs.size());
    const auto makeProgram = [&](const Project& project, const Schema& schema) {
        LoweredNetwork network = lowerNetwork(project, schema, Mode::Inference);
        for (const std::string& output : outputs)
            network.program.outputs[output] = network.find(output)->output;
        return std::move(network.program);
    };
    runModel(model, makeProgram, fed, allRows(samples), {DeviceType::Cpu},
             [&](Executable& executable, size_t) {
                 for (size_t index = 0; index < outputs.size(); ++index)
                     std::ranges::copy(executable.output(outputs[index]).values,
                                       std::back_inserter(results[index].values));
             });
    return results;
}

std::vector<Array> runOnnx(const OnnxFile& file, const Feeds& feeds) {
    std::vector<Port> inputs = file.inputs;
    Feeds bound;
    for (Port& port : inputs) {
        const auto feed = feeds.find(port.name);
        if (feed == feeds.end() || feed->second.type != port.type)
            throw Error("it has an input {} that is not expected.", inQuotes(port.name));
        port.shape = feed->second.shape;
        if (port.type != Type::Real) bound.insert(*feed);
    }
    requireKnownOperators(file);
    return Translator(file, {}).run(inputs, bound, true).run(feeds, 1);
}

}  // namespace espalier::onnx_in
