#include "core/exchange/onnx_out/onnx_builder.h"

#include <fmt/format.h>

namespace espalier {
namespace {

using onnx::AttributeProto;

void fill(AttributeProto& attribute, int64_t value) {
    attribute.set_type(AttributeProto::INT);
    attribute.set_i(value);
}

void fill(AttributeProto& attribute, float value) {
    attribute.set_type(AttributeProto::FLOAT);
    attribute.set_f(value);
}

void fill(AttributeProto& attribute, const std::string& value) {
    attribute.set_type(AttributeProto::STRING);
    attribute.set_s(value);
}

void fill(AttributeProto& attribute, const OnnxBuilder::Integers& values) {
    attribute.set_type(AttributeProto::INTS);
    attribute.mutable_ints()->Add(values.begin(), values.end());
}

void fill(AttributeProto& attribute, const OnnxBuilder::Names& values) {
    attribute.set_type(AttributeProto::STRINGS);
    for (const std::string& value : values) attribute.add_strings(value);
}

void describePort(onnx::ValueInfoProto& port, const std::string& name, onnx::TensorProto::DataType type,
                  const Shape& shape) {
    port.set_name(name);
    onnx::TypeProto::Tensor& tensor = *port.mutable_type()->mutable_tensor_type();
    tensor.set_elem_type(type);
    for (const int64_t length : shape) {
        auto& axis = *tensor.mutable_shape()->add_dim();
        if (length == kBatch) {
            axis.set_dim_param("N");
        } else if (length == OnnxBuilder::kAnyLength) {
            axis.set_dim_param(name + "_length");
        } else {
            axis.set_dim_value(length);
        }
    }
}

/// OpenCV 4 takes a named first axis of a matrix for a length that varies within a sample, and then gets the
/// shapes after a pooling or a slice wrong. An axis with no name is as free.
void unnameBatchOfMatrices(onnx::GraphProto& graph) {
    for (onnx::ValueInfoProto& port : *graph.mutable_input()) {
        onnx::TensorShapeProto& shape = *port.mutable_type()->mutable_tensor_type()->mutable_shape();
        if (shape.dim_size() == 2) shape.mutable_dim(0)->clear_dim_param();
    }
}

}  // namespace

std::string OnnxBuilder::claim(const std::string& wanted) {
    std::string name = wanted;
    while (!taken_.insert(name).second) name = fmt::format("{}_{}", wanted, ++nextSuffix_[wanted] + 1);
    return name;
}

std::string OnnxBuilder::node(const std::string& type, const Names& inputs, const Attributes& attributes) {
    onnx::NodeProto& node = *graph_.add_node();
    std::string name = claim(taken_.contains(scope_) ? scope_ + "/" + type : scope_);
    node.set_op_type(type);
    if (type == "LabelEncoder") node.set_domain("ai.onnx.ml");
    if (type == "MaxPool" || type == "Slice") unnameBatchOfMatrices(graph_);
    node.set_name(name);
    node.add_output(name);
    for (const std::string& input : inputs) node.add_input(input);
    for (const auto& [key, value] : attributes) {
        AttributeProto& attribute = *node.add_attribute();
        attribute.set_name(key);
        std::visit([&](const auto& held) { fill(attribute, held); }, value);
    }
    return name;
}

std::string OnnxBuilder::floats(const Array& array, const std::string& name) {
    onnx::TensorProto& tensor = *graph_.add_initializer();
    tensor.set_name(claim(name.empty() ? scope_ + "/constant" : name));
    tensor.set_data_type(onnx::TensorProto::FLOAT);
    tensor.mutable_dims()->Add(array.shape.begin(), array.shape.end());
    tensor.set_raw_data(array.values.data(), array.values.size() * sizeof(float));
    return tensor.name();
}

std::string OnnxBuilder::doubles(const std::vector<double>& values) {
    onnx::TensorProto& tensor = *graph_.add_initializer();
    tensor.set_name(claim(scope_ + "/doubles"));
    tensor.set_data_type(onnx::TensorProto::DOUBLE);
    tensor.add_dims(std::ssize(values));
    tensor.set_raw_data(values.data(), values.size() * sizeof(double));
    return tensor.name();
}

std::string OnnxBuilder::integers(const Integers& values) {
    onnx::TensorProto& tensor = *graph_.add_initializer();
    tensor.set_name(claim(scope_ + "/integers"));
    tensor.set_data_type(onnx::TensorProto::INT64);
    tensor.add_dims(std::ssize(values));
    tensor.mutable_int64_data()->Add(values.begin(), values.end());
    return tensor.name();
}

std::string OnnxBuilder::wholeNumbers(const std::vector<double>& values, const Shape& shape,
                                      onnx::TensorProto::DataType type) {
    onnx::TensorProto& tensor = *graph_.add_initializer();
    tensor.set_name(claim(scope_ + "/levels"));
    tensor.set_data_type(type);
    tensor.mutable_dims()->Add(shape.begin(), shape.end());
    const auto fill = [&]<class Whole>(const std::vector<Whole>& narrow) {
        tensor.set_raw_data(narrow.data(), narrow.size() * sizeof(Whole));
    };
    if (type == onnx::TensorProto::UINT8) {
        fill(std::vector<uint8_t>(values.begin(), values.end()));
    } else {
        fill(std::vector<int32_t>(values.begin(), values.end()));
    }
    return tensor.name();
}

void OnnxBuilder::addInput(const std::string& name, onnx::TensorProto::DataType type, const Shape& shape) {
    describePort(*graph_.add_input(), name, type, shape);
}

void OnnxBuilder::addOutput(const std::string& name, const std::string& value, const Shape& shape,
                            onnx::TensorProto::DataType type) {
    if (graph_.node().empty() || graph_.node().rbegin()->output(0) != value) node("Identity", {value});
    graph_.mutable_node()->rbegin()->set_output(0, name);
    describePort(*graph_.add_output(), name, type, shape);
}

}  // namespace espalier
