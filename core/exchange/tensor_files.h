// A model as named tensors with metadata, and their form as HDF5.
#pragma once

#include "core/exchange/description.h"
#include "core/model/safetensors.h"

namespace espalier {

/// Throws unless it describes a network and holds all its weights.
Model modelIn(TensorFile file);

std::string hdf5Bytes(const TensorFile& file);
/// None if it is HDF5 but not one of our exports.
std::optional<TensorFile> readHdf5Export(const Path& path);

}  // namespace espalier
