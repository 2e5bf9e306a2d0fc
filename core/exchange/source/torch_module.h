// A model's prediction as the two methods of an nn.Module, with a statement for each layer.
#pragma once

#include "core/model/model.h"

namespace espalier {

struct TorchModule {
    /// The bodies of __init__ and of forward.
    std::string setUp, forward;
    /// If the model has several outputs, this body gives all by name, and forward only picks the first.
    std::string outputs;
    /// Those of forward: for each input of the schema, its values and then its categories or its factors.
    Names arguments;
    /// By each tensor's name in the safetensors file, its key in the module's state.
    std::map<std::string, std::string> keys;
};

TorchModule torchModuleOf(const Model& model);

}  // namespace espalier
