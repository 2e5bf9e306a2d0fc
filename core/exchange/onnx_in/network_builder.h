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
struct LayerSpec {
    std::string type;
    Names from;
    SettingValues settings;
    /// By their names less the layer's.
    NamedArrays weights;
};

Array arrayOf(const ConstantTensor& values, const Shape& shape);

/// A guess at where a graph has its fixed batch size written into shapes. What comes of it must be checked.
struct FixedBatch {
    int64_t size = 1;
    /// The batch is in the first length that equals it, and not in the first multiple of it.
    bool standsAlone = true;
};

class NetworkBuilder {
public:
    /// For a graph that is translated for one sample though it was written for several.
    FixedBatch fixedBatch;

    /// The layers that follow are named after it.
    void setName(std::string stem) { stem_ = std::move(stem); }

    OnnxValue addInput(const Port& port);
    /// `held` is the shape of the layer's sample, if that is not sampleOf(shape).
    OnnxValue add(LayerSpec spec, const Shape& shape, const Shape& held = {});
    /// The name of a layer that gives these values as a sample of this shape.
    std::string layerOf(const OnnxValue& x, const Shape& sample);
    std::string layerOf(const OnnxValue& x) { return layerOf(x, sampleOf(x.shape)); }

    // Each of these makes no layer from what is known.
    OnnxValue slice(const OnnxValue& x, int64_t axis, const Integers& positions);
    OnnxValue concat(const OnnxValues& parts, int64_t axis);
    OnnxValue transpose(const OnnxValue& x, const Integers& order);
    OnnxValue expand(const OnnxValue& x, const Shape& shape);

    OnnxValue unary(const std::string& type, const OnnxValue& x, SettingValues settings = {});
    OnnxValue binary(const std::string& type, const OnnxValue& a, const OnnxValue& b);
    /// Element by element, with broadcasting.
    OnnxValue combine(const std::string& type, const OnnxValues& operands);
    /// The axes stay, with length 1.
    OnnxValue reduce(const std::string& type, const OnnxValue& x, Integers axes);
    /// A layer that keeps the shape, and whose setting "axis" is that one.
    OnnxValue along(LayerSpec spec, const OnnxValue& x, int64_t axis);
    /// Builds on each index of the first axis in turn, with the weights of the first shared by the rest.
    OnnxValue eachSample(const OnnxValue& x, const std::function<OnnxValue(const OnnxValue&)>& build);

    /// Gives `x` a bias, if it is the output of a dense layer that has none. Says whether it did.
    bool takeBias(const OnnxValue& x, const OnnxValue& bias);
    /// Declares how many rows the table has that an input of whole numbers looks up.
    void setFeatures(const OnnxValue& indices, int64_t features);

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
