// A model as an ONNX file that takes raw values: its ports, the encoding of tables, and metadata.
#include <algorithm>
#include <cmath>

#include <onnx/checker.h>

#include "core/exchange/export.h"
#include "core/exchange/onnx_out/onnx_nodes.h"
#include "core/layers/wording.h"
#include "core/project/json.h"
#include "core/project/programs.h"

namespace espalier {
namespace {

using Feeds = std::map<std::string, std::string>;

constexpr int kIrVersion = 8;
constexpr int kOpset = 17;
constexpr int kMlOpset = 2;

void addMetadata(onnx::ModelProto& proto, const std::string& key, const std::string& value) {
    onnx::StringStringEntryProto& entry = *proto.add_metadata_props();
    entry.set_key(key);
    entry.set_value(value);
}

void addOpset(onnx::ModelProto& proto, const std::string& domain, int version) {
    onnx::OperatorSetIdProto& opset = *proto.add_opset_import();
    opset.set_domain(domain);
    opset.set_version(version);
}

/// ONNX compares text exactly, so the usual other spellings of each category are listed too.
std::string lookUp(OnnxBuilder& builder, const std::string& port, const ColumnSchema& column,
                   int64_t window) {
    OnnxBuilder::Names keys{""};
    Integers values{kNoCategory};
    for (const auto& [key, code] : spellingsOf(column)) {
        keys.push_back(key);
        values.push_back(code);
    }
    const std::string found = builder.node(
        "LabelEncoder", {port},
        {{"keys_strings", keys}, {"values_int64s", values}, {"default_int64", int64_t{kNoCategory}}});
    return builder.node("Reshape",
                        {found, builder.integers(window > 0 ? Integers{-1, window} : Integers{-1})});
}

/// Does for raw columns what the table reader does.
void encodeTable(OnnxBuilder& builder, const InputSchema& input, const OnnxBuilder::Names& ports,
                 Feeds& feeds) {
    const bool separate = input.hasCategories();
    const auto rowsOf = [&](int64_t width) {
        return input.window > 0 ? Shape{kBatch, input.window, width} : Shape{kBatch, width};
    };
    OnnxBuilder::Names numbers;
    std::vector<float> origins, remainders;
    bool needsRemainders = false;
    for (size_t place = 0; place < input.columns.size(); ++place) {
        const ColumnSchema& column = input.columns[place];
        if (separate) {
            builder.addInput(ports[place],
                             column.categorical ? onnx::TensorProto::STRING : onnx::TensorProto::FLOAT,
                             rowsOf(1));
        }
        if (column.categorical) {
            feeds[input.categoryFeed(place)] = lookUp(builder, ports[place], column, input.window);
        } else {
            if (separate) numbers.push_back(ports[place]);
            origins.push_back(static_cast<float>(column.origin));
            remainders.push_back(static_cast<float>(column.origin - origins.back()));
            needsRemainders |= std::abs(remainders.back()) * column.scale > 1e-6;
        }
    }
    if (origins.empty()) return;
    const Shape shape{std::ssize(origins)};
    if (!separate) builder.addInput(ports[0], onnx::TensorProto::FLOAT, rowsOf(shape[0]));
    const std::string joined = separate ? builder.node("Concat", numbers, {{"axis", int64_t{-1}}}) : ports[0];
    feeds[input.name] = builder.node("Sub", {joined, builder.floats({shape, origins})});
    // A float cannot hold an origin that is far from zero, such as a timestamp.
    if (needsRemainders)
        feeds[input.name] = builder.node("Sub", {feeds[input.name], builder.floats({shape, remainders})});
}

void addLists(OnnxBuilder& builder, const InputSchema& input, const OnnxBuilder::Names& ports, Feeds& feeds) {
    const Shape shape{kBatch, input.valued ? OnnxBuilder::kAnyLength : input.shape[0]};
    builder.addInput(feeds[input.name] = ports[0], onnx::TensorProto::INT64, shape);
    if (input.valued) builder.addInput(feeds[input.valuesFeed()] = ports[1], onnx::TensorProto::FLOAT, shape);
}

/// Ports keep their promised names, so they are claimed before any node takes one.
OnnxBuilder::Names claimPorts(OnnxBuilder& builder, const InputSchema& input, bool onlyInput) {
    if (input.valued) return {builder.claim("input"), builder.claim("values")};
    if (!input.hasCategories()) return {builder.claim(onlyInput ? "input" : input.name)};
    OnnxBuilder::Names ports;
    for (const ColumnSchema& column : input.columns) ports.push_back(builder.claim(column.name));
    return ports;
}

void addDecision(OnnxBuilder& builder, const std::string& probabilities, double threshold) {
    const std::string port = builder.claim("class_index");
    builder.setScope("decision");
    const std::string second =
        builder.node("Gather", {probabilities, builder.integers({1})}, {{"axis", int64_t{1}}});
    const std::string above =
        builder.node("Greater", {second, builder.scalar(static_cast<float>(threshold))});
    builder.addOutput(port, builder.node("Cast", {above}, {{"to", int64_t{onnx::TensorProto::INT64}}}),
                      {kBatch, 1}, onnx::TensorProto::INT64);
}

void fixBatch(onnx::GraphProto& graph, int64_t batch) {
    for (auto* ports : {graph.mutable_input(), graph.mutable_output()}) {
        for (onnx::ValueInfoProto& port : *ports)
            port.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim(0)->set_dim_value(batch);
    }
}

void describeData(onnx::ModelProto& proto, const Schema& schema) {
    const InputSchema& input = schema.inputs.front();
    if (input.resized) {
        addMetadata(
            proto, "resize",
            fmt::format("apply the EXIF orientation, put the picture over white, make it {}, stretch it to "
                        "{} rows and {} columns "
                        "with an antialiased bilinear filter (Pillow's BILINEAR), and scale it to 0..1",
                        input.shape[0] == 1 ? "grey (0.299 R + 0.587 G + 0.114 B)" : "RGB", input.shape[1],
                        input.shape[2]));
    } else if (input.kind == InputSchema::Kind::Image) {
        addMetadata(proto, "resize",
                    fmt::format("none: give images of {} rows and {} columns, with values in 0..1",
                                input.shape[1], input.shape[2]));
    } else if (input.kind == InputSchema::Kind::Table) {
        Json columns = Json::array();
        for (const ColumnSchema& column : input.columns) columns.push_back(column.name);
        addMetadata(proto, "columns", compactJson(columns));
        if (input.window > 0) addMetadata(proto, "horizon", std::to_string(input.horizon));
    }
    if (!schema.target.isClass() && schema.target.used && !schema.target.columns.empty()) {
        Json targets = Json::array();
        for (const ColumnSchema& column : schema.target.columns) targets.push_back(column.name);
        addMetadata(proto, "targets", compactJson(targets));
    }
}

}  // namespace

std::string onnxBytes(const ExportRequest& request) {
    const Model& model = request.model;
    const Program program = predictionProgram(model.project, model.schema);
    const std::vector<InputSchema>& inputs = model.schema.inputs;

    onnx::ModelProto proto;
    proto.set_ir_version(kIrVersion);
    proto.set_producer_name("Espalier");
    proto.set_producer_version(ESPALIER_VERSION);
    addOpset(proto, "", kOpset);
    if (std::ranges::any_of(inputs, &InputSchema::hasCategories)) addOpset(proto, "ai.onnx.ml", kMlOpset);
    describeData(proto, model.schema);
    for (const auto& [key, value] : descriptionOf(model, request.metadata)) addMetadata(proto, key, value);
    proto.mutable_graph()->set_name("model");

    OnnxBuilder builder(*proto.mutable_graph());
    std::vector<OnnxBuilder::Names> ports;
    ports.reserve(inputs.size());
    for (const InputSchema& input : inputs) ports.push_back(claimPorts(builder, input, inputs.size() == 1));
    const std::string outputPort = builder.claim(model.schema.target.isClass() ? "probabilities" : "value");
    builder.setScope("encoding");
    Feeds feeds;
    for (size_t place = 0; place < inputs.size(); ++place) {
        if (inputs[place].kind == InputSchema::Kind::Table) {
            encodeTable(builder, inputs[place], ports[place], feeds);
        } else if (inputs[place].kind == InputSchema::Kind::Indices) {
            addLists(builder, inputs[place], ports[place], feeds);
        } else {
            builder.addInput(feeds[inputs[place].name] = ports[place][0], onnx::TensorProto::FLOAT,
                             withBatch(inputs[place].shape));
        }
    }
    const Tensor output = program.outputs.at(kPredictionOutput);
    builder.addOutput(outputPort, writeOnnxNodes(builder, model, output, feeds), output.shape());
    if (model.threshold) addDecision(builder, outputPort, *model.threshold);
    if (request.batch > 0) fixBatch(*proto.mutable_graph(), request.batch);

    if (proto.ByteSizeLong() > INT32_MAX)
        throw Error("this model is over ONNX's limit of 2 GB. Export to safetensors instead.");
    onnx::checker::check_model(proto);
    return proto.SerializeAsString();
}

}  // namespace espalier
