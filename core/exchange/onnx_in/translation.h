// Turns a whole ONNX graph into a model, for inputs of fixed shapes, and runs it.
#pragma once

#include "core/exchange/onnx_in/network_builder.h"

namespace espalier::onnx_in {

using Feeds = std::map<std::string, ConstantTensor>;

struct Translated {
    Model model;
    /// The layer of each of the file's outputs.
    Names outputs;
    /// The file's input that each input layer stands for.
    std::map<std::string, std::string> ports;
    /// Of the outputs, as ONNX has them.
    std::vector<Shape> shapes;

    /// For each output, the values of all samples. A feed holds as many whole inputs as there are `samples`.
    std::vector<Array> run(const Feeds& feeds, int32_t samples) const;
};

/// Throws an Error that lists every operator that cannot be imported.
void requireKnownOperators(const OnnxFile& file);

/// `inputs` are the file's, with no length left free.
Translated translate(const OnnxFile& file, const std::vector<Port>& inputs, const FixedBatch& batch = {});

/// The file's outputs for these inputs, of any type.
std::vector<Array> runOnnx(const OnnxFile& file, const Feeds& feeds);

}  // namespace espalier::onnx_in
