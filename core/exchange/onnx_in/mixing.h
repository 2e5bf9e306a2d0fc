// Finds whether a sample's result can depend on the other samples of its batch. Trying values cannot tell: a
// maximum over the batch, or a clamp, may hide the dependence for all values that are tried.
#pragma once

#include "core/exchange/onnx_in/translation.h"

namespace espalier::onnx_in {

/// For each output of a graph that was translated for this many samples at once.
std::vector<bool> mixesSamples(const Translated& whole, int64_t samples);

}  // namespace espalier::onnx_in
