// Runs a program over samples with a model's weights.
#pragma once

#include "core/model/model.h"

namespace espalier {

using MakeProgram = std::function<Program(const Project&, const Schema&)>;

using AfterBatch = std::function<void(Executable&, size_t done)>;

/// Calls `after` with each batch's executable and the rows done so far. The outputs of a frozen prefix come
/// from the cache, and `onProgress` is told of those that are not there yet.
void runModel(const Model& model, const MakeProgram& makeProgram, const Samples& samples, const Rows& rows,
              const Device& device, const AfterBatch& after, const OnProgress& onProgress = {});
/// The same with every layer run, for a program that looks into the frozen ones.
void runWholeModel(const Model& model, const MakeProgram& makeProgram, const Samples& samples,
                   const Rows& rows, const Device& device, const AfterBatch& after);

/// It holds the weights that the program needs. A GPU is first checked on a batch of the rows.
std::unique_ptr<Backend> backendWith(const NamedArrays& weights, const std::function<Program()>& makeProgram,
                                     const Samples& samples, const Rows& rows, int64_t batch,
                                     const Device& device);
/// Throws unless they hold each parameter and statistic of `program`, in the right shape.
void requireWeights(const NamedArrays& weights, const Program& program);

}  // namespace espalier
