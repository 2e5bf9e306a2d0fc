// A model as an ONNX file that takes raw values: its inputs, its nodes, its outputs and its metadata.
#include <algorithm>
#include <cmath>

#include <onnx/checker.h>

#include "core/base/json.h"
#include "core/base/text.h"
#include "core/exchange/export.h"
#include "core/exchange/onnx_out/onnx_nodes.h"
#include "core/exchange/onnx_out/onnx_ports.h"
#include "core/exchange/source/scene_lines.h"
#include "core/project/network/programs.h"

namespace espalier {
namespace {

using FeedNames = std::map<std::string, std::string>;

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

/// Finishes in doubles what prediction() leaves as the network learns it.
std::string unscale(OnnxBuilder& builder, const std::string& learnt, const TargetSchema& target) {
    Numbers scales, origins;
    for (const ColumnSchema& column : target.columns) {
        scales.push_back(column.scale);
        origins.push_back(column.origin);
    }
    builder.setScope("unit");
    const std::string scaled =
        builder.node("Mul", {builder.cast(learnt, onnx::TensorProto::DOUBLE), builder.doubles(scales)});
    return builder.node("Add", {scaled, builder.doubles(origins)});
}

void addDecision(OnnxBuilder& builder, const std::string& probabilities, double threshold) {
    const std::string port = builder.claim("class_index");
    builder.setScope("decision");
    const std::string second =
        builder.node("Gather", {probabilities, builder.integers({1})}, {{"axis", int64_t{1}}});
    const std::string above =
        builder.node("Greater", {second, builder.scalar(static_cast<float>(threshold))});
    builder.addOutput(port, builder.cast(above, onnx::TensorProto::INT64), {kBatch, 1},
                      onnx::TensorProto::INT64);
}

void fixBatch(onnx::GraphProto& graph, int64_t batch) {
    for (auto* ports : {graph.mutable_input(), graph.mutable_output()}) {
        for (onnx::ValueInfoProto& port : *ports)
            port.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim(0)->set_dim_value(batch);
    }
}

void describeData(onnx::ModelProto& proto, const Schema& schema) {
    for (const auto& [key, value] : schema.inputs.front().kind().metadata(schema.inputs.front()))
        addMetadata(proto, key, key == "resize" ? value + tilingText(schema) : value);
    if (!schema.target.units().empty()) {
        Json targets = Json::array();
        for (const ColumnSchema& column : schema.target.columns) targets.push_back(column.name);
        addMetadata(proto, "targets", compactJson(targets));
    }
}

}  // namespace

std::string onnxBytes(const ExportRequest& request) {
    const Model& model = request.model;
    const Program program = model.rewritten(predictionProgram(model.project, model.schema));
    const std::vector<InputSchema>& inputs = model.schema.inputs;

    onnx::ModelProto proto;
    proto.set_ir_version(kIrVersion);
    proto.set_producer_name("Espalier");
    proto.set_producer_version(ESPALIER_VERSION);
    addOpset(proto, "", kOpset);
    if (std::ranges::any_of(
            inputs, [](const InputSchema& input) { return input.needs(InputPort::Conversion::LookUp); }))
        addOpset(proto, "ai.onnx.ml", kMlOpset);
    describeData(proto, model.schema);
    for (const auto& [key, value] : descriptionOf(model, request.metadata)) addMetadata(proto, key, value);
    proto.mutable_graph()->set_name("model");

    OnnxBuilder builder(*proto.mutable_graph());
    std::vector<OnnxBuilder::Names> ports;
    ports.reserve(inputs.size());
    for (const InputSchema& input : inputs)
        ports.push_back(claimOnnxInputs(builder, input, inputs.size() == 1));
    const std::vector<ModelOutput> outputs = outputsOf(model.schema);
    Names outputPorts;
    std::vector<Tensor> tensors;
    for (const ModelOutput& output : outputs) {
        outputPorts.push_back(builder.claim(output.port));
        tensors.push_back(program.outputs.at(output.key));
    }
    builder.setScope("encoding");
    FeedNames feeds;
    for (size_t index = 0; index < inputs.size(); ++index)
        feeds.merge(addOnnxInputs(builder, inputs[index], ports[index]));
    const Names results = writeOnnxNodes(builder, model, tensors, feeds);
    for (size_t index = 0; index < outputs.size(); ++index) {
        if (outputs[index].needsDoubles()) {
            builder.addOutput(outputPorts[index], unscale(builder, results[index], *outputs[index].target),
                              tensors[index].shape(), onnx::TensorProto::DOUBLE);
        } else {
            // An output takes over the name of the last node, which others may still need.
            builder.addOutput(
                outputPorts[index],
                outputs.size() > 1 ? builder.node("Identity", {results[index]}) : results[index],
                tensors[index].shape());
        }
        if (index == 0 && model.threshold) addDecision(builder, outputPorts[0], *model.threshold);
    }
    if (request.batch > 0) fixBatch(*proto.mutable_graph(), request.batch);

    if (proto.ByteSizeLong() > INT32_MAX)
        throw Error("this model is over ONNX's limit of 2 GB. Export to safetensors instead.");
    onnx::checker::check_model(proto);
    return proto.SerializeAsString();
}

}  // namespace espalier
