// A model as an ONNX file that takes raw values: its ports, the encoding of tables, and metadata.
#include <algorithm>
#include <cmath>

#include <onnx/checker.h>

#include "core/data/table/raw_values.h"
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

/// ONNX compares text exactly, so the other spellings of each category are listed too.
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

std::string castTo(OnnxBuilder& builder, const std::string& value, onnx::TensorProto::DataType type) {
    return builder.node("Cast", {value}, {{"to", int64_t{type}}});
}

/// Takes off each column's origin, and makes NaN of its codes for a missing value. The result is in floats.
std::string centre(OnnxBuilder& builder, const std::string& raw, const std::vector<ColumnSchema>& columns,
                   bool inDoubles) {
    const auto perColumn = [&](const std::function<double(const ColumnSchema&)>& of) {
        Numbers values;
        std::ranges::transform(columns, std::back_inserter(values), of);
        return inDoubles ? builder.doubles(values)
                         : builder.floats({{std::ssize(values)}, {values.begin(), values.end()}});
    };
    std::string centred = builder.node("Sub", {raw, perColumn(&ColumnSchema::origin)});
    // What a float cannot hold of an origin that is far from zero.
    const auto remainder = [](const ColumnSchema& column) {
        return column.origin - static_cast<float>(column.origin);
    };
    if (inDoubles) {
        centred = castTo(builder, centred, onnx::TensorProto::FLOAT);
    } else if (std::ranges::any_of(columns, [&](const ColumnSchema& column) {
                   return std::abs(remainder(column)) * column.scale > 1e-6;
               })) {
        centred = builder.node("Sub", {centred, perColumn(remainder)});
    }
    size_t mostCodes = 0;
    for (const ColumnSchema& column : columns) mostCodes = std::max(mostCodes, column.missing.codes.size());
    for (size_t index = 0; index < mostCodes; ++index) {
        const std::string codes = perColumn([&](const ColumnSchema& column) {
            return index < column.missing.codes.size() ? column.missing.codes[index] : NAN;
        });
        centred = builder.node("Where", {builder.node("Equal", {raw, codes}), builder.scalar(NAN), centred});
    }
    return centred;
}

/// Does for raw columns what the table reader does.
void encodeTable(OnnxBuilder& builder, const InputSchema& input, const OnnxBuilder::Names& ports,
                 Feeds& feeds) {
    const bool separate = input.hasCategories(),
               inDoubles = std::ranges::any_of(input.columns, &ColumnSchema::needsDoubles);
    const auto addPort = [&](const std::string& name, onnx::TensorProto::DataType type, int64_t width) {
        builder.addInput(name, type,
                         input.window > 0 ? Shape{kBatch, input.window, width} : Shape{kBatch, width});
    };
    const auto realType = [](bool doubles) {
        return doubles ? onnx::TensorProto::DOUBLE : onnx::TensorProto::FLOAT;
    };
    OnnxBuilder::Names raw;
    std::vector<ColumnSchema> numbers;
    for (size_t index = 0; index < input.columns.size(); ++index) {
        const ColumnSchema& column = input.columns[index];
        if (column.categorical) {
            addPort(ports[index], onnx::TensorProto::STRING, 1);
            feeds[input.categoryFeed(index)] = lookUp(builder, ports[index], column, input.window);
            continue;
        }
        numbers.push_back(column);
        if (!separate) continue;
        addPort(ports[index], realType(column.needsDoubles()), 1);
        raw.push_back(inDoubles && !column.needsDoubles()
                          ? castTo(builder, ports[index], onnx::TensorProto::DOUBLE)
                          : ports[index]);
        // A code such as -99.9 arrives as the nearest float.
        for (double& code : numbers.back().missing.codes)
            code = column.needsDoubles() ? code : static_cast<float>(code);
    }
    if (numbers.empty()) return;
    if (!separate) addPort(ports[0], realType(inDoubles), std::ssize(numbers));
    feeds[input.name] =
        centre(builder, separate ? builder.node("Concat", raw, {{"axis", int64_t{-1}}}) : ports[0], numbers,
               inDoubles);
}

/// Finishes in doubles what prediction() leaves as the network learns it.
std::string unscale(OnnxBuilder& builder, const std::string& learnt, const TargetSchema& target) {
    Numbers scales, origins;
    for (const ColumnSchema& column : target.columns) {
        scales.push_back(column.scale);
        origins.push_back(column.origin);
    }
    builder.setScope("unit");
    const std::string scaled =
        builder.node("Mul", {castTo(builder, learnt, onnx::TensorProto::DOUBLE), builder.doubles(scales)});
    return builder.node("Add", {scaled, builder.doubles(origins)});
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
    builder.addOutput(port, castTo(builder, above, onnx::TensorProto::INT64), {kBatch, 1},
                      onnx::TensorProto::INT64);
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
            fmt::format(
                "apply the EXIF orientation, put the picture over white, make it {}, stretch it to "
                "{} rows and {} columns "
                "with an antialiased bilinear filter (Pillow's BILINEAR), and scale unsigned levels to 0..1",
                input.shape[0] == 1   ? "grey (0.299 R + 0.587 G + 0.114 B)"
                : input.shape[0] == 3 ? "RGB"
                                      : "one channel for each band",
                input.shape[1], input.shape[2]));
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
    const std::string result = writeOnnxNodes(builder, model, output, feeds);
    if (model.schema.target.needsDoubles()) {
        builder.addOutput(outputPort, unscale(builder, result, model.schema.target), output.shape(),
                          onnx::TensorProto::DOUBLE);
    } else {
        builder.addOutput(outputPort, result, output.shape());
    }
    if (model.threshold) addDecision(builder, outputPort, *model.threshold);
    if (request.batch > 0) fixBatch(*proto.mutable_graph(), request.batch);

    if (proto.ByteSizeLong() > INT32_MAX)
        throw Error("this model is over ONNX's limit of 2 GB. Export to safetensors instead.");
    onnx::checker::check_model(proto);
    return proto.SerializeAsString();
}

}  // namespace espalier
