// A few lines on how to load each kind of export. `stem` is the file's name, less its ending.
#pragma once

#include "core/model/model.h"

namespace espalier {

std::string usageOfOnnx(const Model& model, const std::string& stem);
std::string usageOfSafetensors(const Model& model, const std::string& stem);
std::string usageOfHdf5(const Model& model, const std::string& stem);
std::string usageOfPytorch(const Model& model, const std::string& stem);
std::string usageOfC(const Model& model, const std::string& stem);
/// The statements in that which make one prediction: `output`, and for classes `name`.
std::string predictionInC(const Model& model, const std::string& stem);
std::string usageOfNnue(const Model& model, const std::string& stem);
std::string usageOfReport(const Model& model, const std::string& stem);

}  // namespace espalier
