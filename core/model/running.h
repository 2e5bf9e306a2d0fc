// Runs a program over samples with a model's weights.
#pragma once

#include "core/model/model.h"

namespace espalier {

using MakeProgram = std::function<Program(const Project&, const Schema&)>;

/// Calls `after` with each batch's executable and the rows done so far.
void runModel(const Model& model, const MakeProgram& makeProgram, const Samples& samples, const Rows& rows,
              const Device& device, const std::function<void(Executable&, size_t)>& after);

}  // namespace espalier
