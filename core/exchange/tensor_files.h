// Named tensors with metadata, as safetensors or as HDF5.
#pragma once

#include "core/exchange/description.h"

namespace espalier {

struct TensorFile {
    NamedArrays tensors;
    Metadata metadata;

    /// Throws unless it describes a network and holds all its weights.
    Model model() &&;
};

/// Throws if a value is too large for the precision, which is F32, F16 or Bf16.
std::string safetensorsBytes(const TensorFile& file, Precision precision);
/// Tensors of whole numbers, such as PyTorch's counts of batches, are passed over.
TensorFile parseSafetensors(std::string_view bytes);

std::string hdf5Bytes(const TensorFile& file);
/// None if it is HDF5 but not one of our exports.
std::optional<TensorFile> readHdf5Export(const Path& path);

}  // namespace espalier
