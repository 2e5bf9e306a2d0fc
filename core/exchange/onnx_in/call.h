// One operator with its operands. It notes which attributes are read, so that none is passed over in silence.
#pragma once

#include <set>

#include "core/base/error.h"
#include "core/exchange/onnx_in/onnx_file.h"

namespace espalier::onnx_in {

/// One of the model's tensors: known already, or the output of a layer.
struct OnnxValue {
    Type type = Type::Real;
    /// As ONNX has it, with the batch.
    Shape shape;
    ConstantPointer known;
    std::string layer;
    /// The shape of the layer's sample, which holds the same values in the same order.
    Shape held;
    /// Constants are folded in it. Unlike that of `known`, it is kept through every operator.
    Format format;

    OnnxValue() = default;
    explicit OnnxValue(ConstantPointer values)
        : type(values->type), shape(values->shape), known(std::move(values)), format(known->format) {}
    explicit OnnxValue(ConstantTensor values)
        : OnnxValue(std::make_shared<const ConstantTensor>(std::move(values))) {}

    int64_t rank() const { return std::ssize(shape); }
    /// Its value, if it is known and the same everywhere.
    std::optional<double> uniform() const;
    /// The same values in the same order. Throws unless they fit.
    OnnxValue reshaped(Shape other) const;
};

using OnnxValues = std::vector<OnnxValue>;

OnnxValue number(double value);

class Call {
public:
    /// An operand that is left out is null.
    Call(const Operator& op, std::vector<const OnnxValue*> operands, int64_t opset)
        : op_(op), operands_(std::move(operands)), opset_(opset) {}

    const std::string& type() const { return op_.type; }
    int64_t opset() const { return opset_; }
    size_t count() const { return operands_.size(); }
    size_t outputs() const { return op_.outputs.size(); }
    bool wants(size_t output) const { return output < outputs() && !op_.outputs[output].empty(); }

    bool has(size_t index) const { return index < count() && operands_[index] != nullptr; }
    const OnnxValue& operator[](size_t index) const;
    /// Throws if it depends on the model's inputs.
    const ConstantTensor& known(size_t index) const;
    bool isAllKnown() const;
    /// That of its real results.
    Format format() const;

    /// Null if it is not given.
    ConstantPointer attribute(const std::string& name) const;
    double real(const std::string& name, double defaultValue) const;
    int64_t integer(const std::string& name, int64_t defaultValue) const;
    std::string word(const std::string& name, const std::string& defaultValue) const;
    Integers integers(const std::string& name, const Integers& defaultValue) const;
    /// From that operand or, as in older opsets, from that attribute.
    std::optional<Integers> list(size_t index, const std::string& name) const;
    /// Throws unless it is absent or has this value.
    void require(const std::string& name, int64_t usual) const;
    /// Throws for an attribute that nobody has asked for.
    void finish() const;

private:
    const Operator& op_;
    std::vector<const OnnxValue*> operands_;
    int64_t opset_;
    mutable std::set<std::string> asked_;
};

/// Counts a negative one from the end. Throws if it is out of range.
int64_t axisAmong(int64_t axis, int64_t rank);

}  // namespace espalier::onnx_in
