// Compares what an export computes with what the trained model does, on made-up samples.
#pragma once

#include "core/exchange/onnx_in/onnx_file.h"
#include "core/model/model.h"

namespace espalier {

struct Difference {
    /// Infinite if the two differ in number, or in where they are NaN.
    double largest = 0;
    /// The largest size among the expected values, or else 1.
    double scale = 1;

    Difference(std::span<const float> expected, std::span<const float> found);
    bool isWithin(double share) const { return largest <= share * scale; }
    /// Returns the largest difference, or throws if that is not within `share`.
    double required(double share) const;
};

/// They lie where training's did. A table's have a missing number and an unknown category too.
Samples madeUpSamples(const Schema& schema);

/// Runs the graph on raw values, text included. Returns the largest difference, or throws if it is too large.
double checkOnnx(const Model& model, const onnx_in::OnnxFile& file);

}  // namespace espalier
