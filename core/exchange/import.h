// Reads models that Espalier or other programs have written.
#pragma once

#include "core/train/fork.h"

namespace espalier {

struct Imported {
    Model model;
    Names notes;
    /// For another program's ONNX: the layer of each input and output, by its name there.
    std::map<std::string, std::string> inputs, outputs;
};

/// An .onnx or .safetensors file, an HDF5 export, or a Keras model, which importModel() refuses.
bool isModelFile(const Path& path);

/// `sample` is empty, or the shape of one sample where an ONNX file leaves it free.
Imported importModel(const Path& path, const Shape& sample = {});
Imported importOnnx(std::string_view bytes, const Path& path, const Shape& sample = {});

/// Writes a run with no steps, from which the model predicts, exports or is fine-tuned.
void saveAsRun(const Model& model, const std::string& origin, const Path& folder);

/// The tensors of a safetensors file for a project's network, matched by name and shape.
Inheritance loadWeights(const Path& path, const Project& project, const Dataset& dataset);

}  // namespace espalier
