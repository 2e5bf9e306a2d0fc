// Compares what an export computes with what the trained model does.
#pragma once

#include "core/exchange/check_samples.h"

namespace espalier {

/// Runs the graph on raw values, text included. Returns the largest difference, or throws if it is too large.
double checkOnnx(const Model& model, const onnx_in::OnnxFile& file, const CheckSamples& given);
inline double checkOnnx(const Model& model, const onnx_in::OnnxFile& file) {
    return checkOnnx(model, file, madeUpCheckSamples(model.schema));
}

/// The largest difference, in the target's unit. Throws if it is over `share` of the answers' spread.
double requireAgreement(const TargetSchema& target, const Predictions& expected, const Numbers& found,
                        double share);

}  // namespace espalier
