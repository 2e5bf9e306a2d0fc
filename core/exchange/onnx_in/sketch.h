// The layers that an ONNX graph is turned into. A whole ONNX tensor is one sample of a layer; a first axis of
// length 1 is left out, and so stands for the batch.
#pragma once

#include <functional>

#include "core/exchange/onnx_in/call.h"
#include "core/model/model.h"
#include "core/project/edits/scope.h"

namespace espalier::onnx_in {

/// Less a first axis of length 1, and never empty.
Shape sampleOf(const Shape& shape);

/// A layer that is to be added.
struct Draft {
    std::string type;
    Names from;
    SettingValues settings;
    /// By their names less the layer's.
    NamedArrays weights;
};

Array arrayOf(const Known& values, const Shape& shape);

/// A guess at where a graph has its fixed batch size written into shapes. What comes of it must be checked.
struct FixedBatch {
    int64_t size = 1;
    /// The batch is in the first length that equals it, and not in the first multiple of it.
    bool standsAlone = true;
};

class Sketch {
public:
    /// For a graph that is translated for one sample though it was written for several.
    FixedBatch fixedBatch;

    /// The layers that follow are named after it.
    void setName(std::string stem) { stem_ = std::move(stem); }

    Operand addInput(const Port& port);
    /// `held` is the shape of the layer's sample, if that is not sampleOf(shape).
    Operand add(Draft draft, const Shape& shape, const Shape& held = {});
    /// The name of a layer that gives these values as a sample of this shape.
    std::string layerOf(const Operand& x, const Shape& sample);
    std::string layerOf(const Operand& x) { return layerOf(x, sampleOf(x.shape)); }

    // Each of these makes no layer from what is known.
    Operand slice(const Operand& x, int64_t axis, const Integers& places);
    Operand concat(const Operands& parts, int64_t axis);
    Operand transpose(const Operand& x, const Integers& order);
    Operand expand(const Operand& x, const Shape& shape);

    Operand unary(const std::string& type, const Operand& x, SettingValues settings = {});
    Operand binary(const std::string& type, const Operand& a, const Operand& b);
    /// Element by element, with broadcasting.
    Operand combine(const std::string& type, const Operands& operands);
    /// The axes stay, with length 1.
    Operand reduce(const std::string& type, const Operand& x, Integers axes);
    /// A layer that keeps the shape, and whose setting "axis" is that one.
    Operand along(Draft draft, const Operand& x, int64_t axis);
    /// Builds on each place of the first axis in turn, with the weights of the first shared by the rest.
    Operand eachSample(const Operand& x, const std::function<Operand(const Operand&)>& build);

    /// Gives `x` a bias, if it is the output of a dense layer that has none. Says whether it did.
    bool takeBias(const Operand& x, const Operand& bias);
    /// Declares how many rows the table has that an input of whole numbers looks up.
    void setFeatures(const Operand& indices, int64_t features);

    /// The first output is the prediction. Layers that lead to none are left out.
    Model finish(const Names& outputs);
    /// The ONNX input that each input layer stands for.
    const std::map<std::string, std::string>& ports() const { return ports_; }

private:
    std::string freeName();

    std::string stem_;
    Namer namer_{NameSet{std::string(kTargetField)}};
    Project project_{.data = {.kind = "random"}};
    NamedArrays weights_;
    std::map<std::string, Shape> shapes_;
    std::map<std::string, std::string> ports_;
    std::map<std::pair<std::string, Shape>, std::string> views_;
    /// Within eachSample(): the layer whose weights are shared, once there is one.
    std::optional<std::string> owner_;
};

}  // namespace espalier::onnx_in
