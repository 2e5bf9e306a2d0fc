// An ONNX file as plain values, with every size checked against what the file holds.
#pragma once

#include <set>

#include "core/graph/precision.h"
#include "core/project/project.h"

namespace espalier::onnx_in {

enum class Type { Real, Integer, Truth, Text };

/// How real numbers are stored. None for doubles, and for values of other types.
using Format = std::optional<Precision>;

/// The nearest value that the format holds.
double storedAs(double value, Format format);

/// A tensor, or an attribute, whose values are known before the model runs.
struct ConstantTensor {
    Type type = Type::Real;
    Shape shape;
    Numbers values;
    Names texts;
    Format format;

    /// Those beyond ±2⁶² become that.
    Integers integers() const;
};

using ConstantPointer = std::shared_ptr<const ConstantTensor>;

struct Operator {
    /// With its domain in front, unless that is one of ONNX's own.
    std::string type;
    std::string name;
    /// One that is left out is empty.
    Names inputs, outputs;
    /// Null for a kind of attribute that is not read, such as a graph.
    std::map<std::string, ConstantPointer> attributes;
};

struct Port {
    static constexpr int64_t kFree = -1;

    std::string name;
    Type type;
    Shape shape;
    Format format;
};

struct OnnxFile {
    int64_t opset = 0;
    std::vector<Port> inputs;
    Names outputs;
    /// The outputs that are declared as whole numbers or text.
    std::set<std::string> discreteOutputs;
    std::map<std::string, ConstantPointer> initializers;
    std::vector<Operator> operators;
    std::map<std::string, std::string> metadata;
};

/// One of TensorProto's codes. Throws for a type that cannot be read.
Type typeWithCode(int64_t code);
Format formatWithCode(int64_t code);

/// Tensors that are stored apart are read only from beside `path`, which may be empty.
OnnxFile parseOnnx(std::string_view bytes, const Path& path);

}  // namespace espalier::onnx_in
