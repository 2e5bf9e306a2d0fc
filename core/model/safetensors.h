// The safetensors format: the length of a JSON header, that header, and the tensors end to end.
#pragma once

#include "core/graph/program.h"

namespace espalier {

struct TensorFile {
    NamedArrays tensors;
    std::map<std::string, std::string> metadata;
};

/// Throws if a value is too large for the precision, which is F32, F16 or Bf16.
std::string safetensorsBytes(const TensorFile& file, Precision precision);
/// Tensors of whole numbers, such as PyTorch's counts of batches, are passed over.
TensorFile parseSafetensors(std::string_view bytes);

}  // namespace espalier
