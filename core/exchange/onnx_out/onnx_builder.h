// Adds nodes, constants and ports to an ONNX graph, and keeps their names apart.
#pragma once

#include <set>

#include <onnx/onnx_pb.h>

#include "core/graph/program.h"

namespace espalier {

class OnnxBuilder {
public:
    using Names = std::vector<std::string>;
    using Integers = std::vector<int64_t>;
    using Attribute = std::variant<int64_t, float, std::string, Integers, Names>;
    using Attributes = std::vector<std::pair<std::string, Attribute>>;

    explicit OnnxBuilder(onnx::GraphProto& graph) : graph_(graph) {}

    /// Takes `wanted`, or the nearest name that is free.
    std::string claim(const std::string& wanted);
    /// What follows is named after this layer.
    void setScope(std::string scope) { scope_ = std::move(scope); }

    /// Returns the name of its output.
    std::string node(const std::string& type, const Names& inputs, const Attributes& attributes = {});
    std::string cast(const std::string& value, onnx::TensorProto::DataType type) {
        return node("Cast", {value}, {{"to", int64_t{type}}});
    }
    std::string floats(const Array& array, const std::string& name = {});
    std::string scalar(float value) { return floats({{}, {value}}); }
    std::string doubles(const std::vector<double>& values);
    std::string integers(const Integers& values);
    /// As UINT8 or INT32.
    std::string wholeNumbers(const std::vector<double>& values, const Shape& shape,
                             onnx::TensorProto::DataType type);

    /// The length of a list that the caller may pad as they like.
    static constexpr int64_t kAnyLength = 0;
    /// The port's name must have been claimed.
    void addInput(const std::string& name, onnx::TensorProto::DataType type, const Shape& shape);
    void addOutput(const std::string& name, const std::string& value, const Shape& shape,
                   onnx::TensorProto::DataType type = onnx::TensorProto::FLOAT);

private:
    onnx::GraphProto& graph_;
    std::string scope_;
    std::set<std::string> taken_;
    std::map<std::string, int> nextSuffix_;
};

}  // namespace espalier
