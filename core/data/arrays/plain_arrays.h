// Reads arrays for a model that has no preprocessing, such as one that was imported. Nothing is guessed.
#pragma once

#include "core/project/schema.h"
#include "core/samples/samples.h"

namespace espalier {

/// A .npy file for one input; for several, an .npz or HDF5 file with an array named after each. An array is a
/// list of samples, or one sample.
Samples readPlainArrays(const Schema& schema, const Path& path);

}  // namespace espalier
